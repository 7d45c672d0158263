"""SQLite files that only hold what can be computed again."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

from gitmem.store.files import remove

# Of SQLite's primary codes, those that blame what is in the file: ERROR, which is a missing table or column, CORRUPT,
# CONSTRAINT, MISMATCH and NOTADB. A full disk, a read-only one and a busy file have others.
_DAMAGE = (1, 11, 19, 20, 26)


class Cache(sqlite3.Connection):
    def __init__(self, file: str | Path, *args: Any, **options: Any) -> None:
        super().__init__(file, *args, **options)
        self.file = file

    def version(self) -> tuple[int, int]:
        """Changes when another connection writes to the file, and when that is deleted or replaced."""
        return os.stat(self.file).st_ino, self.execute("PRAGMA data_version").fetchone()[0]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Outside a transaction, SQLite locks and checks the file anew for every statement."""
        self.execute("BEGIN")
        try:
            yield
        finally:
            self.rollback()

    def recall(self, key: str) -> str | None:
        row = self.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def remember(self, key: str, value: str | None) -> None:
        self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def among(self, query: str, values: Sequence[object]) -> Iterator[Any]:
        """Run a query with `IN (?)` for any number of values."""
        for start in range(0, len(values), 500):
            batch = values[start : start + 500]
            yield from self.execute(query.replace("(?)", f"({','.join('?' * len(batch))})"), batch)


class OnDatabase(Protocol):
    db: Cache


def open_cache(file: Path, schema: str, *depends_on: object) -> Cache:
    """Open a cache, or start it afresh if it is damaged or was made for another schema or other settings."""
    version = zlib.crc32(repr((schema, depends_on)).encode()) >> 1
    if file.is_file() and not file.is_symlink():
        db = _connect(file)
        try:
            if db.execute("PRAGMA user_version").fetchone()[0] == version:
                db.execute("PRAGMA synchronous = OFF")
                return db
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                db.close()
                raise
        db.close()
    discard(file)
    db = _connect(file)
    meta = "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT)"
    try:
        db.executescript(f"PRAGMA synchronous = OFF; BEGIN; {meta}; {schema}; PRAGMA user_version = {version}; COMMIT")
    except sqlite3.Error:
        db.close()
        raise
    return db


def is_damage(error: BaseException) -> bool:
    """Python's own complaints, such as of a text that is not UTF-8, have no code."""
    return isinstance(error, sqlite3.DatabaseError) and getattr(error, "sqlite_errorcode", 1) & 0xFF in _DAMAGE


def fault_in(file: Path) -> str | None:
    """What is wrong with a database, found by reading all of it."""
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=30)) as db:
            found: str = db.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if file.is_file() and not is_damage(error):
            raise
        return str(error) if os.path.lexists(file) else None
    return None if found == "ok" else found.rpartition("\n")[2]


def discard(file: Path) -> None:
    for path in (file, Path(f"{file}-journal")):
        remove(path)


def _connect(file: Path) -> Cache:
    return sqlite3.connect(file, factory=Cache, timeout=30)
