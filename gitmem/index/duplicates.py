"""Hits that say the same collapse into one, which names the places of the others."""

import re
from collections import defaultdict
from typing import NamedTuple

from gitmem.core import clues, passages, terms
from gitmem.core.records import replace
from gitmem.index.ranked import Ranked

ALIKE = 0.85  # of two texts' words, the share that both must have
SHORT = 8  # words, below which a line means something else under another heading
MAX_NAMED = 20
_FILLERS = {"a", "an", "the", "again", "also", "still", "just"}
_TELLING = {"no", "not", "never", "t", "without", "before", "after", "over", "from", "to", "не", "不", "没"}


class _Wording(NamedTuple):
    exact: tuple[object, ...]  # what must be equal: numbers, signs, names and negations, in their order
    words: tuple[str, ...]
    heading: frozenset[str]
    is_named: bool  # its heading has several words with capitals, as "Project Apollo" does


def collapse(found: list[Ranked], query: str, *, newest: bool) -> list[Ranked]:
    """They come best first. An entry stands for its group; or else the `newest` line, or the best."""
    asked = set(clues.stems(query))
    groups: list[list[Ranked]] = []
    known: dict[tuple[object, ...], list[tuple[_Wording, list[Ranked]]]] = defaultdict(list)
    for item in found:
        wording = _wording(item)
        group = next((group for other, group in known[wording.exact][-50:] if _are_alike(wording, other, asked)), None)
        if group is None or (item.hit.entry and any(other.hit.entry for other in group)):
            groups.append(group := [])
            known[wording.exact].append((wording, group))
        group.append(item)
    return [_one_of(group, newest) for group in groups]


def _one_of(group: list[Ranked], newest: bool) -> Ranked:
    if len(group) == 1:
        return group[0]
    kept = max(group, key=lambda item: (bool(item.hit.entry), (item.hit.date or "") if newest else ""))
    others = [item for item in group if item is not kept]
    places = (*kept.hit.duplicates, *(f"{item.hit.path}:{item.hit.line_start}" for item in others))
    kept.hit = replace(kept.hit, duplicates=places[:MAX_NAMED])
    kept.score, kept.document = group[0].score, group[0].document
    return kept


def _wording(item: Ranked) -> _Wording:
    text = passages.body(item.hit.text)
    words = terms.words(text)
    marked = re.findall(r"(?<=\w )[A-ZА-Я]\w*|[-+−]?\w*\d\w*|^\w+(?=:)|[^\w\s.,;:!'’\"“”()*_—–-]", text)
    telling = [word for word in words if word in _TELLING]
    title = re.sub(r"\d{4}-\d\d-\d\d|\d\d?:\d\d", "", (item.hit.heading or "").rpartition(" > ")[2])
    kept = tuple(clues.stem(word) for word in words if word not in _FILLERS) or (text,)
    return _Wording(
        (item.is_stale, *map(str.lower, marked), *telling),
        kept,
        frozenset(clues.stems(title)),
        bool(re.search(r"\w [A-ZА-Я][a-zа-я]", title)),
    )


def _are_alike(first: _Wording, second: _Wording, asked: set[str]) -> bool:
    a, b = set(first.words), set(second.words)
    if len(a & b) < ALIKE * len(a | b) or (a - b and b - a) or (a ^ b) & asked:
        return False  # a word for another is a change, where one more is only a remark
    if [word for word in first.words if word in b] != [word for word in second.words if word in a]:
        return False
    if first.heading == second.heading:
        return True
    elsewhere = (first.heading ^ second.heading) & asked or clues.are_two_places(first.heading, second.heading)
    return len(a) >= SHORT and not elsewhere and not (first.is_named or second.is_named)
