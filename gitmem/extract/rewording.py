"""Telling a line that was reworded from one that was replaced by something unrelated."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from gitmem.core import labels, terms
from gitmem.core.notes import Block
from gitmem.core.text import normalise

EDITED, OVERWRITTEN = 0.5, 0.75  # how alike two lines must be, in a note that is otherwise the same, or is not
MAX_COMPARISONS = 20_000


def pair(old: Mapping[str, Block], new: Mapping[str, Block], with_entries: set[str]) -> dict[str, Block]:
    """For each statement in `new` that is a new form of one with an entry in `old`, that one. All by key."""
    removed = {key: block for key, block in old.items() if key not in new}
    added = {key: block for key, block in new.items() if key not in old}
    if not (added and with_entries & removed.keys()):
        return {}
    pairs: dict[str, Block] = {}
    by_text = defaultdict(list)
    for key, block in removed.items():
        by_text[normalise(block.text)].append(key)
    for key, block in list(added.items()):  # only its heading or date has changed
        if same := by_text.get(normalise(block.text)):
            pairs[key] = removed.pop(same.pop(0))
            del added[key]

    wanted = [key for key in removed if key in with_entries]
    if len(wanted) * len(added) <= MAX_COMPARISONS:
        scored = sorted(((_likeness(removed[a], added[b]), a, b) for a in wanted for b in added), reverse=True)
        kept = len(old) - len(removed) + len({a for score, a, _ in scored if score >= EDITED})
        threshold = EDITED if kept > len(old) / 2 or len(removed) < len(old) else OVERWRITTEN
        for score, a, b in scored:
            if score >= threshold and a in removed and b not in pairs:
                pairs[b] = removed.pop(a)
    return {key: block for key, block in pairs.items() if block.key in with_entries}


def _likeness(old: Block, new: Block) -> float:
    first, second = labels.parse(old.text), labels.parse(new.text)
    a, b = _words(first.text if first else old.text), _words(second.text if second else new.text)
    shared = sum(word in b or any(_is_typo(word, other) for other in b if other[0] == word[0]) for word in a)
    score = 2 * min(shared, len(b)) / (len(a) + len(b)) if a and b else 0.0
    if a and shared == len(a) > 1:
        score = max(score, EDITED)  # the same words, and a reason added
    if first and second and first.subject and second.subject:
        if first.subject == second.subject:
            return max(score, EDITED) + 0.2
        return score if score == 1 else 0.0
    return score if old.headings[-1:] == new.headings[-1:] else score - 0.2


@lru_cache(maxsize=1_024)
def _words(text: str) -> list[str]:
    words = terms.words(text[:1000])
    return list(dict.fromkeys([word for word in words if word not in terms.STOP_WORDS] or words))


@lru_cache(maxsize=10_000)
def _is_typo(first: str, second: str) -> bool:
    """Of two words with the same first letter."""
    if len(first) <= 3 or abs(len(first) - len(second)) > 2:
        return False
    if 2 * sum(letter in second for letter in first) < 0.75 * (len(first) + len(second)):
        return False
    from difflib import SequenceMatcher

    return SequenceMatcher(None, first, second).ratio() >= 0.75
