"""Putting the later of two answers first where nothing has linked them.

Extraction replaces an entry only when it is sure. But order costs little: if the guess is wrong, the better match is
still within the next few hits.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from gitmem.core import clues
from gitmem.index.catalog import Catalog
from gitmem.index.hit import Hit

NEWNESS = 0.3  # the most that being the newest adds to the score of something lasting, as does having every word
NEARLY = 0.45  # the share of a hit's score from which a later one on the same matter goes ahead of it
STEP = 1.001
TOP, AHEAD = 10, 2  # how many hits are checked, and how many may go ahead of each for either reason


@dataclass
class Ranked:
    hit: Hit
    key: str | None  # of the statement, for a chunk
    lasting: bool  # an active entry, or a line that came near to making one
    score: float = 0.0

    @property
    def names(self) -> list[str]:
        return [self.hit.entry.id, self.hit.entry.id[6:]] if self.hit.entry else [self.key or ""]

    @cached_property
    def stems(self) -> set[str]:
        return set(clues.stems(f"{self.hit.text[:600]} {(self.hit.heading or '').rpartition(' > ')[2]}"))

    @cached_property
    def words(self) -> set[str]:
        return set(clues.stems(self.hit.text[:600]))


def reorder(catalog: Catalog, query: str, found: list[Ranked], fetch: Callable[[str], Ranked | None]) -> list[Ranked]:
    """`fetch` gives the hit for an entry's id or a statement's key, if the filters admit it."""
    days = sorted({(item.hit.date or "")[:10] for item in found})
    asked = set(clues.stems(query))
    for item in found:
        newness = item.lasting * days.index((item.hit.date or "")[:10]) / len(days)
        item.score *= 1 + NEWNESS * (newness + (len(asked) > 1 and asked <= item.words))
    found = sorted(found, key=lambda item: (-item.score, item.hit.path, item.hit.line_start))
    own = {id(item): item.score for item in found}
    places = {(item.hit.path, item.hit.line_start): item for item in found}
    needed = _needed(query)

    def put_ahead(older: Ranked, later: Iterator[Ranked], wanted: set[str], score: float, depth: int = 0) -> None:
        apart = catalog.ledger.kept_apart(older.names[0])
        fit = (item for item in later if item.names[0] not in apart and wanted & older.words <= item.words)
        for item in islice(fit, AHEAD):
            item = places.setdefault((item.hit.path, item.hit.line_start), item)
            if item.score < score * STEP:
                item.score = score * STEP
                if depth < 2:  # it may have been overtaken in its turn
                    put_ahead(item, _suspected(catalog, item, fetch), needed, item.score, depth + 1)

    for older in found[:TOP]:
        score = own[id(older)]
        close = (item for item in found if score > own[id(item)] >= NEARLY * score and _may_follow(older, item))
        put_ahead(older, _suspected(catalog, older, fetch), needed, score)
        put_ahead(older, close, asked if asked <= older.words else needed, score)
    return sorted(places.values(), key=lambda item: (-item.score, -own.get(id(item), 0)))


def _needed(query: str) -> set[str]:
    """Whoever asks for one word, a quoted phrase or an identifier wants the line that has it."""
    stems = clues.stems(query)
    if len(stems) < 2 or '"' in query:
        return set(stems)
    return set(clues.stems(" ".join(re.findall(r"\S*(?:\d|\w[_./]\w)\S*", query))))


def _suspected(catalog: Catalog, older: Ranked, fetch: Callable[[str], Ranked | None]) -> Iterator[Ranked]:
    """What the extractor thought might replace it, even with none of the question's words."""
    later = filter(None, map(fetch, catalog.ledger.suspected_after(older.names)))
    return iter(sorted(later, key=lambda item: item.hit.date or "", reverse=True))


def _may_follow(older: Ranked, item: Ranked) -> bool:
    if not (item.lasting and older.hit.date and (item.hit.date or "")[:10] > older.hit.date[:10]):
        return False
    return bool(older.stems & item.words) and not clues.are_two_places(older.stems, item.stems)
