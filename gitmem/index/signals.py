"""The default fusion: a weighted sum of what speaks for each candidate.

Scores say more than ranks do, so this finds more than reciprocal rank; docs/benchmarks.md has what each signal adds.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from heapq import nlargest

from gitmem.core import clues, passages
from gitmem.index import hops, keywords, query
from gitmem.index.evidence import Evidence
from gitmem.index.fulltext import POSITION_BITS

# In log odds: for notes, whose lines stand alone, and for conversations, where a turn leans on those around it.
WEIGHTS = {
    "words": (1.5, 2.2),  # BM25, in units of two words that only it has
    "words_around": (0.1, 0.8),  # of the two blocks on either side, and twice of the one above
    "words_in_file": (0.2, 2.6),  # of the best block in its file
    "exact": (4.0, 4.0),  # it has the identifiers, or the one word, that were asked for
    "meaning": (12.0, 5.5),  # the similarity of its vector
    "meaning_in_file": (0.0, 3.0),
    "reply": (2.0, 2.2),  # the similarity of a question just above it
    "speaker": (1.0, 2.6),  # it begins with a name that the question has
    "period": (4.0, 3.0),  # it was written in or near the days that the question names, or names them too
    "time": (0.7, 1.6),  # the question asks when, and it says
    "detail": (0.5, 0.8),  # it has a name, a number or a quotation
    "asking": (-0.6, -0.8),  # it is a question itself
    "hop": (1.8, 0.5),  # it is linked to one of the best, or shares a tag or a rare name with one
}
BY_MEANING = ("meaning", "meaning_in_file", "reply", "speaker", "period")  # for `vsearch`
LOOKED_AT = 0.4  # the share of the depth whose text is read
REPEATS = 12  # of one text, so that a line in every day's note does not crowd out the rest
SAMPLE = 20  # of the best candidates, which tell whether the answer lies in conversations
_SPEAKER = r"(@?[^\W\d][\w.-]*(?: \w+)?)[:：]"
_ASKS_WHEN = r"(?i)\b(?:when|how long|what (?:day|date|time|year|month))\b"
_SAYS_WHEN = (
    r"(?i)\b(?:yesterday|tomorrow|tonight|recently|ago|since|last|next|(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
    r"|\d\d?:\d\d|\d\d? ?[ap]m|\d{4})\b"
)


def measure(evidence: Evidence, depth: int, names: Iterable[str]) -> dict[int, dict[str, float]]:
    """The weighted signals of the candidates that are worth a closer look."""
    rough = _Scores(evidence)
    talk = _share_of_turns(evidence, nlargest(SAMPLE, evidence.places, key=rough.own))
    weights = {name: (1 - talk) * WEIGHTS[name][0] + talk * WEIGHTS[name][1] for name in names}
    totals = {document: sum(_weighted(rough.of(document), weights).values()) for document in evidence.places}
    seen: Counter[int] = Counter()
    best = []
    for document in sorted(totals, key=lambda n: (-totals[n], -evidence.places[n][1])):
        seen[key := evidence.places[document][0]] += 1
        best += [document] if seen[key] <= REPEATS else []
    del best[int(LOOKED_AT * depth) :]
    hopped = hops.follow(evidence, best) if "hop" in weights else {}
    wanted = dict.fromkeys([*best, *hopped, *(n + 1 for n in best[:30] if n % (1 << POSITION_BITS))])
    evidence.add([*wanted, *(n - 1 for n in wanted if n % (1 << POSITION_BITS) > 1)])
    chunks = evidence.catalog.chunks(list({*wanted, *(n - 1 for n in wanted)}))
    scores, found = _Scores(evidence), {}
    for document in (n for n in wanted if n in evidence.places):
        signals = scores.of(document) | {"hop": hopped.get(document, 0.0)}
        if (above := chunks.get(document - 1)) and re.search("[?？]", above.text):
            signals["reply"] = scores.meaning.get(document - 1, 0.0)
        if not (evidence.meaning or signals["words"] or signals["hop"] or signals["period"] or signals.get("reply")):
            continue
        text = chunks[document].text if document in chunks else evidence.catalog.entry_of_document(document).text
        found[document] = _weighted(signals | _of_text(passages.body(text), evidence), weights)
    return found


def _share_of_turns(evidence: Evidence, documents: list[int]) -> float:
    """A turn begins with a name and a colon, as does another turn close by under the same heading."""
    chunks = evidence.catalog.chunks(list({n + step for n in documents for step in range(-2, 3)}))
    said = {
        n: (who[1], c.headings) for n, c in chunks.items() if (who := re.match(_SPEAKER, passages.body(c.text[:80])))
    }
    turns = [n for n in documents if n in said and any(said.get(n + step) == said[n] for step in (-2, -1, 1, 2))]
    return len(turns) / max(1, len(documents))


def _weighted(signals: dict[str, float], weights: dict[str, float]) -> dict[str, float]:
    return {name: weights[name] * value for name, value in signals.items() if value and name in weights}


class _Scores:
    """The signals that need no text."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        most, full = max(evidence.bm25.values(), default=1.0), query.full_score(evidence.searcher, evidence.texts[0])
        unit = 2 * query.rarity(evidence.searcher, 1)
        self.words = {document: score / unit for document, score in evidence.bm25.items()}
        # Text without a vector is taken to be as near in meaning as it is in words.
        nearest = max([0.5, *evidence.similarity.values()])
        guessed = {
            document: nearest * min(1.0, score / math.sqrt(most * full)) for document, score in evidence.bm25.items()
        }
        self.meaning = guessed | {document: max(0.0, value) for document, value in evidence.similarity.items()}
        self.in_file = keywords.best_in_files(self.words), keywords.best_in_files(self.meaning)
        period, days = evidence.question.period, {day for _, day in evidence.places.values() if day}
        self.nearness = {day: period.nearness(date.fromordinal(day).isoformat()) for day in days} if period else {}

    def own(self, document: int) -> float:
        return self.words.get(document, 0.0) + 3 * self.meaning.get(document, 0.0)

    def of(self, document: int) -> dict[str, float]:
        words = self.words.get
        return {
            "words": words(document, 0.0),
            "words_around": sum(words(document + step, 0.0) for step in (-2, -1, -1, 1, 2)),
            "words_in_file": self.in_file[0][document >> POSITION_BITS],
            "meaning": self.meaning.get(document, 0.0),
            "meaning_in_file": self.in_file[1][document >> POSITION_BITS],
            "period": self.nearness.get(self.evidence.places[document][1], 0.0),
        }


def _of_text(text: str, evidence: Evidence) -> dict[str, float]:
    first = re.match(r"\W*(\w*)", text.lower())
    needed, period = evidence.question.needed, evidence.question.period
    spelled = set(clues.stems(period.written if period else ""))
    stems = set(clues.stems(text) if needed or spelled else ())
    return ({"period": 1.0} if spelled and spelled <= stems else {}) | {
        "exact": bool(needed) and needed <= stems,
        "speaker": bool(first and first[1] in evidence.question.names),
        "time": bool(re.search(_ASKS_WHEN, evidence.texts[0]) and re.search(_SAYS_WHEN, text)),
        "detail": bool(re.search(r'[a-zа-я] [A-ZА-Я]\w|\d|["“«]', text)),
        "asking": text.endswith(("?", "？")),
    }
