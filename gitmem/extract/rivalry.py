"""Whether a later statement replaces an earlier one, or says it again."""

import re
from collections.abc import Iterator, Sequence, Set
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gitmem.core import clues, terms
from gitmem.extract import weights
from gitmem.extract.claims import Claim
from gitmem.extract.features import hashed, of_text

# The chances from which a pair is acted on. A wrong supersession is worse than a missed one.
REPLACES, RESTATES = 0.8, 0.85
CERTAIN = 0.95  # for a line that looks like junk to replace an entry all the same
SAME_KEY = 0.88  # the least for a key that comes again with another value
OVERRULES = 0.9  # to replace what a person labelled, wrote or edited
UNSURE = 0.35  # to be asked about in `review`
SUSPECT = 0.04  # for search to put the later one first
LEAST_OVERLAP = 0.14  # of the shorter one's words; below it the models would say no anyway
LIST_LINES = 8  # statements this close together are the items of one list
_FILLERS = {"a", "an", "the", "her", "his", "their", "our", "my", "still", "and"}


class Odds(NamedTuple):
    replaces: float
    restates: float


def odds(old: Claim, new: Claim, standing: Sequence[float]) -> Odds:
    """`standing` is how the one stood out among all that share words with the other: score, rarity and margin."""
    a, b = old.stems, new.stems
    overlap = len(a & b) / max(1, min(len(a), len(b)))
    if overlap < LEAST_OVERLAP and not new.former & a:
        return Odds(0.0, 0.0)
    if are_two_things(old, new) or are_under_two_headings(old, new):
        return Odds(0.0, 0.0)
    if _is_reordered(old, new):
        return Odds(0.0, 1.0)
    if old.words == new.words and old.denies == new.denies and old.former == new.former:  # only the heading differs
        return Odds(0.0, float(old.context <= new.context or new.context <= old.context))
    aligned = alignment(old, new)
    row = [
        *features(old, new),
        *standing,
        weights.linear("change").score(of_text(new.body)),
        *(weights.linear(name).score(aligned) for name in Odds._fields),
    ]
    restates = weights.forest("restates").chance(row) if overlap >= 3 * LEAST_OVERLAP else 0.0
    return Odds(weights.forest("replaces").chance(row), restates)


def in_a_log(found: Odds, busy: float) -> Odds:
    """Updates are far rarer in a day's log than in the notes that the models learned from."""
    rarer = 1 + 3 * busy**2
    return found._replace(replaces=found.replaces / (found.replaces + rarer * (1 - found.replaces)))


def is_thin(old: Claim, new: Claim) -> bool:
    """One word in common, such as a name, and not even under one heading."""
    return len(set(old.words) & set(new.words)) < 2 and not (old.context and old.context == new.context)


def is_telling(old: Claim, new: Claim) -> bool:
    """Whether the new one names what it ends, or differs only in a value and shares more than one word."""
    a, b = old.stems, new.stems
    lost = set(old.words) - b
    only_values = bool(lost) and lost <= old.values | old.names
    return names_what_it_ends(old, new) or (only_values and len(a & b) > 1)


def names_what_it_ends(old: Claim, new: Claim) -> bool:
    shared = new.former & old.stems
    return bool(shared & (old.values | old.names)) or 2 * len(shared) > len(new.former)


def _is_reordered(old: Claim, new: Claim) -> bool:
    """The same words, where their order cannot matter as it does in "tabs over spaces"."""
    if old.stems != new.stems or len(set(old.words)) < 3:
        return False
    small = [set(terms.words(claim.body)) - _FILLERS for claim in (old, new)]
    ordered = small[0] & {"over", "than", "instead", "not", "from", "to", "before", "after"}
    same_sense = {word for word in small[0] ^ small[1] if not clues.stems(word)} <= {"is", "are", "with", "for"}
    return same_sense and (old.words == new.words or not (ordered or len(old.names | old.values) > 2))


def are_two_things(old: Claim, new: Claim) -> bool:
    """Staging against production, one person against another, a rule against its exception, or a floor and a cap."""
    a, b = old.stems, new.stems
    others = bool(old.owners and new.owners) and old.owners.isdisjoint(b) and new.owners.isdisjoint(a)
    if others or clues.are_two_places(a, b):
        return True
    narrower = old.purpose - b or new.purpose - a
    opposite = old.bounds and new.bounds and old.bounds.isdisjoint(new.bounds)
    besides = re.search(r"(?i)\b(?:also|as well|in addition|тоже|также)\b|\btoo(?:$|[.,;])", new.body)
    return bool(narrower or opposite or besides) and not (new.former & a)


def are_under_two_headings(old: Claim, new: Claim) -> bool:
    """Lines like "Port: 80" and "Works from home" are about whatever they stand under."""
    dependent = all(claim.leans or len(set(claim.words) - claim.values - claim.names) <= 3 for claim in (old, new))
    return bool(dependent and old.context - new.stems and new.context - old.stems) and not (new.former & old.stems)


def features(old: Claim, new: Claim) -> list[float]:
    a, b = set(old.words) - old.former, set(new.words)
    lost, gained = a - b - new.context, b - a - old.context - old.former
    shared = a & b
    plain_a, plain_b = a - old.values - old.names, b - new.values - new.names
    marks = (old.values | old.names) - old.former
    edits = [op for op in SequenceMatcher(None, old.words, new.words, False).get_opcodes() if op[0] != "equal"]
    start = edits[0][1] if edits else len(old.words)
    tail = len(old.words) - edits[-1][2] if edits else len(old.words)
    return [
        # What they are about
        bool(old.context) + 2 * bool(new.context),
        old.context == new.context,
        bool(old.context & new.context) and bool(old.context - new.context - b) and bool(new.context - old.context - a),
        old.proper + 2 * new.proper,
        old.leans + 2 * new.leans,
        len(new.context - old.context - a),
        len(old.context - new.context - b),
        _frame(old) == _frame(new),
        not (lost - old.values or gained - new.values),
        not (lost - old.values - old.names or gained - new.values - new.names),
        len(lost),
        len(gained),
        _share(old.context & new.context, old.context | new.context),
        _share(old.context & (b | new.context), old.context),
        _share(new.context & (a | old.context), new.context),
        len(old.context & b),
        len(new.context & a),
        len(old.variants - new.variants),
        len(new.variants - old.variants),
        len(new.variants & old.variants),
        # How much they share
        len(a),
        len(b),
        len(shared),
        _share(shared, a),
        _share(shared, b),
        _share(shared, a | b),
        _share((a | old.context) & (b | new.context), a | b | old.context | new.context),
        len(plain_a & b),
        _share(plain_a & (b | new.context), plain_a),
        _share(plain_b & (a | old.context), plain_b),
        _share(a - old.values - lost, a - old.values),
        _share(b - new.values - gained, b - new.values),
        len(set(zip(old.words, old.words[1:], strict=False)) & set(zip(new.words, new.words[1:], strict=False))),
        # Where they differ: another subject comes first, and another value last
        start,
        start / max(1, len(old.words)),
        tail,
        len(edits),
        sum(op[0] == "replace" for op in edits),
        sum(op[0] == "insert" for op in edits),
        sum(op[0] == "delete" for op in edits),
        len(set(old.words[:2]) & (b | new.context)),
        len(set(new.words[:2]) & (a | old.context)),
        bool(set(old.words[:1]) & old.names & lost) + 2 * bool(set(new.words[:1]) & new.names & gained),
        bool(set(old.words[-1:]) & b),
        # In what they differ
        *(len(words & part) for words, claim in ((lost, old), (gained, new)) for part in (claim.values, claim.names)),
        len(lost & plain_a),
        len(gained & plain_b),
        len(shared & old.values),
        len(shared & old.names),
        # What the new one says is over
        len(new.former),
        len(new.former & a),
        len(new.former & marks),
        _share(new.former & a, new.former),
        len((b - new.former) & marks),
        len(shared - new.former),
        len(old.former & b),
        new.adds,
        old.denies + 2 * new.denies,
    ]


def alignment(old: Claim, new: Claim) -> list[int]:
    """Both statements with each word named for its part in the other, as in "SAME from GONE-value to NEW-value"."""

    def features() -> Iterator[str]:
        for side, claim, other in (("<", old, new), (">", new, old)):
            parts, words = ["^"], ["^"]
            for word, stem in _spelled(claim.body):
                sort = "value" if stem in claim.values else "name" if stem in claim.names else "word"
                where = "same" if stem in other.words else "above" if stem in other.context else "own"
                part = f"{where.upper()}-{sort}" if stem else word
                if stem and where == "own" and sort == "word":
                    yield f"{side}own {stem}"
                if part != parts[-1] or not stem:
                    parts.append(part)
                words.append(stem if part == "OWN-word" else part)
            parts.append("$")
            yield from (f"{side}{a} {b}" for a, b in pairwise(parts))
            yield from (f"{side}{a} {b} {c}" for a, b, c in zip(parts, parts[1:], parts[2:], strict=False))
            yield from (f"{side}:{a} {b}" for a, b in pairwise(words) if a[0].isupper() != b[0].isupper())
            yield side + " ".join(part for part in parts if part[0].isupper())[:60]
            yield from (f"{side}context {stem}" for stem in claim.context - other.context - set(other.words))

    return hashed(features())


@lru_cache(maxsize=1_024)
def _spelled(body: str) -> list[tuple[str, str]]:
    """Each word or mark with its stem, which is empty for those that only hold a sentence together."""
    found = []
    for word in re.findall(r"\w+|[,;:(→—]", re.sub(r"(?<=\d)[.:,](?=\d)", "x", body.lower()))[:50]:
        found += [(word, stem) for stem in clues.stems(word)] or [(word, "")]
    return found


def _frame(claim: Claim) -> list[str]:
    return [word for word in claim.words if word not in claim.values]


def _share(part: Set[str], whole: Set[str]) -> float:
    return len(part) / len(whole) if whole else -1.0
