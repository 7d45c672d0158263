"""The cache of vectors: a SQLite file for each model, so that two models' vectors never meet. Keys are of passages."""

import sqlite3
from array import array
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gitmem.core.problems import GitmemError
from gitmem.store import files
from gitmem.store.database import Cache, discard, is_damage, open_cache
from gitmem.store.workspace import Workspace

FOLDER = "vectors"
# `signs` repeats a bit of each number, in blocks, so that all vectors can be scanned in a few milliseconds.
_SCHEMA = "CREATE TABLE vectors (key INTEGER PRIMARY KEY, value BLOB); CREATE TABLE signs (keys BLOB, bits BLOB)"


class Damaged(GitmemError):
    def __init__(self, cause: object) -> None:
        super().__init__(f"the vectors in .memory/ are damaged ({cause}); `gitmem embed` makes them again")


def _failure(error: sqlite3.DatabaseError) -> GitmemError:
    """A full disk or a busy file is no reason to make them again."""
    return Damaged(error) if is_damage(error) else GitmemError(f"the vectors in .memory/ cannot be read: {error}")


class Vectors:
    def __init__(self, db: Cache) -> None:
        self.db = db
        self.space: Any = None  # a reader's arrays of these vectors, once it has checked them against the model

    def _rows(self, query: str) -> list[Any]:
        """Its errors must not pass for the catalog's, which would be rebuilt."""
        try:
            return self.db.execute(query).fetchall()
        except sqlite3.DatabaseError as error:
            raise _failure(error) from None

    def anchors(self) -> bytes | None:
        """The model's vectors for a few fixed texts."""
        return next((row[0] for row in self._rows("SELECT value FROM meta WHERE key = 'anchors'")), None)

    def begin(self, anchors: bytes) -> None:
        with self.db:
            for table in ("vectors", "signs", "meta"):
                self.db.execute(f"DELETE FROM {table}")
            self.db.execute("INSERT INTO meta VALUES ('anchors', ?)", (anchors,))

    def doubt(self, what: str, doubted: bool = True) -> None:
        """A search leaves word for the next `embed`: that they are "damaged", or that the "model" has changed."""
        with suppress(sqlite3.DatabaseError), self.db:
            self.db.remember(f"doubt {what}", "yes" if doubted else None)

    def is_doubted(self, what: str) -> bool:
        return bool(self._rows(f"SELECT 1 FROM meta WHERE key = 'doubt {what}' AND value IS NOT NULL"))

    def is_empty(self) -> bool:
        return not self._rows("SELECT 1 FROM signs LIMIT 1")

    def keys(self) -> set[int]:
        if len(packed := b"".join(row[0] for row in self._rows("SELECT keys FROM signs"))) % 8:
            raise Damaged("their keys are cut short")
        return set(array("q", packed))

    def signs(self) -> tuple[bytes, bytes]:
        rows = self._rows("SELECT keys, bits FROM signs")
        return b"".join(row[0] for row in rows), b"".join(row[1] for row in rows)

    def values(self, keys: Sequence[int]) -> dict[int, bytes]:
        try:
            return dict(self.db.among("SELECT key, value FROM vectors WHERE key IN (?)", keys))
        except sqlite3.DatabaseError as error:
            raise _failure(error) from None

    def add(self, keys: Sequence[int], values: Sequence[bytes], bits: bytes) -> None:
        with self.db:
            self.db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", zip(keys, values, strict=True))
            self.db.execute("INSERT INTO signs VALUES (?, ?)", (array("q", keys).tobytes(), bits))

    def remove(self, unwanted: Set[int]) -> None:
        packed, bits = self.signs()
        keys = array("q", packed)
        kept, width = [n for n, key in enumerate(keys) if key not in unwanted], len(bits) // max(1, len(keys))
        with self.db:
            self.db.executemany("DELETE FROM vectors WHERE key = ?", zip(unwanted))
            self.db.execute("DELETE FROM signs")
            for part in (kept[start : start + 10_000] for start in range(0, len(kept), 10_000)):
                block = array("q", (keys[n] for n in part)).tobytes()
                signs = b"".join(bits[n * width : (n + 1) * width] for n in part)
                self.db.execute("INSERT INTO signs VALUES (?, ?)", (block, signs))

    def check(self) -> None:
        if (found := self._rows("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise Damaged(str(found).rpartition("\n")[2])
        if self.is_doubted("damaged") or self._rows("SELECT count(*) FROM vectors")[0][0] != len(self.keys()):
            raise Damaged("some are lost")


def _file(workspace: Workspace, identity: str) -> Path:
    """Also for `--at`, whose other caches are elsewhere."""
    return files.inside(workspace.root, f".memory/{FOLDER}/{identity}.sqlite")


def exist(workspace: Workspace, identity: str | None) -> bool:
    return identity is not None and _file(workspace, identity).is_file()


def others(workspace: Workspace, identities: Sequence[str | None]) -> list[str]:
    return [file.stem for file in _file(workspace, "any").parent.glob("*.sqlite") if file.stem not in identities]


def delete(workspace: Workspace, identity: str) -> None:
    discard(_file(workspace, identity))


def keep_only(workspace: Workspace, identity: str, wanted: Set[int]) -> None:
    """The others go from the file's free pages too, as a text can be guessed from its vector."""
    try:
        with opened(workspace, identity) as stored:
            stored.check()
            stored.remove(stored.keys() - wanted)
            stored.db.execute("VACUUM")
    except Damaged:
        delete(workspace, identity)


@contextmanager
def opened(workspace: Workspace, identity: str) -> Iterator[Vectors]:
    """A writer holds the lock "embed". A reader needs none: it waits for one transaction at most."""

    def connect() -> Vectors:
        file = _file(workspace, identity)
        with workspace.lock(FOLDER):  # or a reader could take a file that is being set up for a damaged one
            file.parent.mkdir(parents=True, exist_ok=True)
            return Vectors(open_cache(file, _SCHEMA))

    with workspace.keeping(f"{FOLDER} {identity}", connect) as stored:
        try:
            yield stored
        except Damaged:
            stored.doubt("damaged")
            raise
