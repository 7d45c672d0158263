"""How often each entry has been found. This is the one local thing that cannot be computed again."""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from gitmem.store import database, files
from gitmem.store.database import Cache
from gitmem.store.workspace import Workspace

FILE = "access.sqlite"
WAIT_SECONDS = 5
_SCHEMA = """CREATE TABLE IF NOT EXISTS access_metrics
    (entry_key TEXT PRIMARY KEY, access_count INTEGER NOT NULL DEFAULT 0, last_accessed TEXT)"""
_IMPORTED = "CREATE TABLE IF NOT EXISTS imported (entry_key TEXT PRIMARY KEY, access_count INTEGER)"


class _Table:
    def __init__(self, workspace: Workspace) -> None:
        self.db = sqlite3.connect(files.inside(workspace.state, FILE), factory=Cache, timeout=WAIT_SECONDS)
        try:
            self.db.execute("PRAGMA synchronous = OFF")  # waiting for the disk would be up to a third of a search
            self.db.execute(_SCHEMA)
        except sqlite3.Error:
            self.db.close()
            raise


def counts(workspace: Workspace, ids: Sequence[str]) -> dict[str, int]:
    if ids and (workspace.state / FILE).exists():
        with _guarded(workspace), workspace.keeping(FILE, lambda: _Table(workspace)) as table:
            query = "SELECT entry_key, max(0, CAST(access_count AS INT)) FROM access_metrics WHERE entry_key IN (?)"
            return {key: number or 0 for key, number in table.db.among(query, ids)}
    return {}


def record(workspace: Workspace, ids: Sequence[str]) -> None:
    if workspace.kept:
        workspace.kept.accesses += ids
    elif ids and os.access(workspace.state, os.W_OK):
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with _guarded(workspace), _connect(workspace) as db:
            db.executemany(
                """INSERT INTO access_metrics VALUES (?, 1, ?) ON CONFLICT (entry_key)
                DO UPDATE SET access_count = access_count + 1, last_accessed = excluded.last_accessed""",
                ((entry_id, now) for entry_id in ids),
            )


def bring_in(workspace: Workspace, old: Mapping[str, tuple[int, str | None]]) -> int:
    """Add what another index has counted since it was last brought in. Returns for how many entries that was."""
    if old:
        with _guarded(workspace), _connect(workspace) as db:
            db.execute(_IMPORTED)
            db.execute("BEGIN IMMEDIATE")
            before = dict(db.execute("SELECT * FROM imported"))
            more = [(key, n - before.get(key, 0), last) for key, (n, last) in old.items() if n > before.get(key, 0)]
            db.executemany(
                """INSERT INTO access_metrics VALUES (?, ?, ?) ON CONFLICT (entry_key) DO UPDATE
                SET access_count = access_count + excluded.access_count,
                last_accessed = nullif(max(ifnull(last_accessed, ''), ifnull(excluded.last_accessed, '')), '')""",
                more,
            )
            db.executemany("INSERT OR REPLACE INTO imported VALUES (?, ?)", ((key, old[key][0]) for key, *_ in more))
            return len(more)
    return 0


@contextmanager
def _connect(workspace: Workspace) -> Iterator[Cache]:
    with closing(_Table(workspace).db) as db, db:
        yield db


@contextmanager
def _guarded(workspace: Workspace) -> Iterator[None]:
    """Counting is never worth a failed search."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        try:
            if not (database.is_damage(error) or (workspace.state / FILE).is_dir()):
                raise
            if outcome := mend(workspace):
                workspace.warn(f".memory/{FILE} was damaged and {outcome}")
        except (sqlite3.DatabaseError, OSError):
            workspace.warn(f".memory/{FILE}: access counts are not available: {error}")


def fault(workspace: Workspace) -> str | None:
    file = files.inside(workspace.state, FILE)
    if (found := database.fault_in(file)) or not file.exists():
        return found
    with closing(sqlite3.connect(file, timeout=WAIT_SECONDS)) as db:
        columns = [row[1] for row in db.execute("PRAGMA table_info(access_metrics)")]
    return None if columns[:3] in ([], ["entry_key", "access_count", "last_accessed"]) else "it has other columns"


def mend(workspace: Workspace) -> str | None:
    """Set a damaged table aside, and go on with the rows that can still be read. Returns what was done."""
    file = workspace.state / FILE
    with workspace.lock("access"):
        if not fault(workspace):  # another process was first
            return None
        names = (f"{FILE}.damaged-{stamp}" for stamp in count(int(time.time())))
        aside = next(path for name in names if not os.path.lexists(path := file.with_name(name)))
        file.rename(aside)
        with suppress(FileNotFoundError):
            os.rename(f"{file}-journal", f"{aside}-journal")
        with _connect(workspace) as db:
            db.execute(_IMPORTED)
            db.executemany("INSERT OR IGNORE INTO imported VALUES (?, ?)", _readable(aside, "imported", 2))
            rows = _readable(aside, "access_metrics", 3)
            db.executemany("INSERT OR IGNORE INTO access_metrics VALUES (?, ?, ?)", rows)
    outcome = f"{len(rows):,} of its counts could be read" if rows else "access counts start again"
    return f"is kept as {aside.name}; {outcome}"


def _readable(file: Path, table: str, width: int) -> list[tuple[object, ...]]:
    """From both ends, up to the damage."""
    rows: dict[tuple[object, ...], None] = {}
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as db:
            db.execute("PRAGMA writable_schema = ON")  # or a file that is cut short would be refused whole
            for row in db.execute(f"SELECT * FROM {table} ORDER BY rowid {order}"):
                rows[row] = None
    return [row for row in rows if len(row) == width and isinstance(row[0], str) and isinstance(row[1], int)]
