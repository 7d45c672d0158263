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
# A row for each clue, as Python takes longer over a row than SQLite takes to find it. No name has two slashes in a row.
_NEARBY = """SELECT (SELECT group_concat(day || ' ' || name, '//') FROM (
    SELECT * FROM (SELECT day, name FROM leads WHERE clue = c.value AND day <= ?2 ORDER BY day DESC LIMIT ?3)
    UNION ALL SELECT * FROM (SELECT day, name FROM leads WHERE clue = c.value AND day > ?2 LIMIT ?4)
)) FROM json_each(?1) c"""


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
        asked = str([clue + passed * _PASSED for clue in clues]), day[:10], BEFORE, 0 if passed else AFTER
        scores: dict[str, float] = {}
        weighted = []
        for (listed,) in self.db.execute(_NEARBY, asked):
            if listed:
                weights = dict.fromkeys(keys := listed.split("//"), weight := len(keys) ** -0.3)
                sums = {key: scores[key] + weight for key in weights.keys() & scores.keys()}
                scores |= weights
                scores |= sums
                weighted.append(weights)
        least = min(sorted(scores.values())[-MAX_LEADS:], default=0)
        best = sorted([(score, key) for key, score in scores.items() if score >= least], reverse=True)[:MAX_LEADS]
        top, found = [score for score, _ in best[:2]] + [0.0, 0.0], []
        for n, (score, key) in enumerate(best):
            shared = [weights[key] for weights in weighted if key in weights]
            said, _, name = key.partition(" ")
            found.append(Lead(score, said, name, len(shared), max(shared), score - top[n == 0]))
        return found
