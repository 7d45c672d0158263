"""From clues to the entries, and the statements that were passed over, that share them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitmem.store.database import Cache

SCHEMA = """
CREATE TABLE leads (clue INT, day TEXT, name TEXT, PRIMARY KEY (clue, day, name)) WITHOUT ROWID;
CREATE TABLE led (name TEXT, day TEXT, clues TEXT, PRIMARY KEY (name, day, clues)) WITHOUT ROWID;
"""
BEFORE, AFTER = 30, 6  # how far each clue is followed from a day, so that a common word costs no more than a rare one
MAX_LEADS = 12
_PASSED = 1 << 16


class Lead(NamedTuple):
    score: float  # a shared clue that few have counts for up to 1
    day: str
    name: str  # an entry's path, or a statement's key
    shared: int
    rarest: float  # the most that one of those counts for
    margin: float  # its score, less that of the best other lead

    @property
    def standing(self) -> tuple[float, float, float]:
        return self.score, self.rarest, self.margin


class Leads:
    def __init__(self, db: Cache) -> None:
        self.db = db

    def add(self, name: str, day: str | None, clues: Iterable[int], *, passed: bool = False) -> None:
        """`led` has one row for all of them, by which they are removed."""
        if listed := [clue + _PASSED for clue in clues] if passed else list(clues):
            row = name, (day or "")[:10], str(listed)
            self.db.execute("INSERT OR IGNORE INTO led VALUES (?, ?, ?)", row)
            self.db.execute("INSERT OR IGNORE INTO leads SELECT value, ?2, ?1 FROM json_each(?3)", row)

    def remove(self, name: str) -> None:
        query = "DELETE FROM leads WHERE clue IN (SELECT value FROM json_each(?3)) AND day = ?2 AND name = ?1"
        self.db.executemany(query, self.db.execute("SELECT * FROM led WHERE name = ?", (name,)).fetchall())
        self.db.execute("DELETE FROM led WHERE name = ?", (name,))

    def follow(self, clues: Sequence[int], day: str, *, passed: bool = False) -> list[Lead]:
        """Best first. Statements that were passed over are only looked for in the past."""
        found: dict[tuple[str, str], list[float]] = {}
        for clue in clues:
            rows = self.db.execute(
                """SELECT * FROM (SELECT name, day FROM leads WHERE clue = ?1 AND day <= ?2 ORDER BY day DESC LIMIT ?3)
                UNION ALL SELECT * FROM (SELECT name, day FROM leads WHERE clue = ?1 AND day > ?2 LIMIT ?4)""",
                (clue + passed * _PASSED, day[:10], BEFORE, 0 if passed else AFTER),
            ).fetchall()
            weight = (len(rows) or 1) ** -0.3
            for name, said in rows:
                found.setdefault((said, name), []).append(weight)
        best = sorted(((sum(w), *key, len(w), max(w)) for key, w in found.items()), reverse=True)[:MAX_LEADS]
        top = [lead[0] for lead in best[:2]] + [0.0, 0.0]
        return [Lead(*lead, lead[0] - top[n == 0]) for n, lead in enumerate(best)]
