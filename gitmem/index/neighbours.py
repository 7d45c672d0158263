"""The earlier statements and entries that are nearest in meaning to a later one, for consolidation."""

from collections.abc import Mapping, Set

import numpy as np

from gitmem.index.catalog import Catalog
from gitmem.index.fulltext import POSITION_BITS
from gitmem.index.space import Space

MOST = 100_000  # the newest are compared with, which bounds the memory that this takes
Places = Mapping[str, tuple[int, int]]  # for a statement's key or an entry's id: its passage's key, and its day


def places(catalog: Catalog) -> Places:
    """A day is an ordinal, or 0 if there is none."""
    statements = (
        "SELECT c.key, p.key, day FROM chunks c JOIN passages p USING (id) WHERE c.key NOT NULL ORDER BY id DESC"
    )
    entries = f"""SELECT e.id, p.key, p.day FROM entries e JOIN files f USING (path)
        JOIN passages p ON p.id = f.id << {POSITION_BITS}"""
    return {name: (key, day) for query in (statements, entries) for name, key, day in catalog.db.execute(query)}


class Neighbours:
    def __init__(self, space: Space, known: Places, lasting: Set[str]) -> None:
        """`lasting` names those that may have been replaced."""
        self.space, self.known = space, known
        names = sorted(lasting & known.keys(), key=lambda name: (known[name][1] or 2**31, name))[-MOST:]
        keys, self._rows = space.load(sorted({known[name][0] for name in names}))
        row_of = {key: number for number, key in enumerate(keys)}
        self._names = [name for name in names if known[name][0] in row_of]
        self._row = np.array([row_of[known[name][0]] for name in self._names], np.int64)
        self._days = np.array([known[name][1] for name in self._names], np.int64)

    def before(self, name: str, day: int, count: int) -> dict[str, float]:
        """The nearest up to that day, with their similarities, best first."""
        keys, rows = self.space.load([self.known[name][0]] if name in self.known else [])
        if not keys or not self._names:
            return {}
        found = np.where(self._days <= day, (self._rows @ rows[0])[self._row], -2)
        best = np.argpartition(-found, min(count, len(found) - 1))[:count].tolist()
        return {self._names[n]: float(found[n]) for n in sorted(best, key=lambda n: (-found[n], -n)) if found[n] > -2}
