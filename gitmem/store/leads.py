"""From clues to the entries, and the statements that were passed over, that share them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitmem.store.database import Cache

SCHEMA = """
CREATE TABLE leads (clue INT, day TEXT, name TEXT, PRIMARY KEY (clue, day, name)) WITHOUT ROWID;
CREATE INDEX leads_name ON leads (name);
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
        rows = ((clue + passed * _PASSED, (day or "")[:10], name) for clue in clues)
        self.db.executemany("INSERT OR IGNORE INTO leads VALUES (?, ?, ?)", rows)

    def remove(self, name: str) -> None:
        self.db.execute("DELETE FROM leads WHERE name = ?", (name,))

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
