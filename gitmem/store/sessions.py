"""What was flushed from sessions, and has not been made into entries or passed over yet.

This is kept beside the copies and not in the ledger, which would grow by a committed line for each line of chat.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gitmem.core.collections import SESSIONS_FOLDER, is_session
from gitmem.core.problems import GitmemError
from gitmem.store import files
from gitmem.store.database import Cache, discard, is_damage, open_cache
from gitmem.store.workspace import Workspace

# What a statement waits for. Any other state is the commit on top of which a model's verdict was to be committed.
MODEL, LABEL = "model", "label"
_FILE = f"{SESSIONS_FOLDER}/waiting.sqlite"
_SCHEMA = """
CREATE TABLE waiting (path TEXT, key TEXT, state TEXT, PRIMARY KEY (path, key)) WITHOUT ROWID;
CREATE INDEX waiting_state ON waiting (state, path)"""

Waiting = tuple[str, str, str]  # a file's path, a statement's key, and its state


def awaiting(workspace: Workspace) -> list[str]:
    """The files with flushed turns that no model has judged."""
    rows = _select(workspace, "SELECT DISTINCT path FROM waiting WHERE state = ? ORDER BY path", MODEL)
    return [path for (path,) in rows if _exists(workspace, path)]


def queue(workspace: Workspace, *, path: str | None = None, state: str | None = None) -> dict[str, dict[str, str]]:
    """By path, the state of each key: in one file, in one state, or all."""
    where, values = ("path = ?", [path]) if path else ("state = ?", [state]) if state else ("1", [])
    found: dict[str, dict[str, str]] = {}
    for file, key, now in _select(workspace, f"SELECT path, key, state FROM waiting WHERE {where}", *values):
        found.setdefault(file, {})[key] = now
    return {file: states for file, states in found.items() if _exists(workspace, file)}


def put(workspace: Workspace, statements: Iterable[Waiting]) -> None:
    _change(workspace, "INSERT OR REPLACE INTO waiting VALUES (?, ?, ?)", statements)


def drop(workspace: Workspace, statements: Iterable[tuple[str, str]]) -> None:
    """Each is a path and a key."""
    _change(workspace, "DELETE FROM waiting WHERE path = ? AND key = ?", statements)


def read(workspace: Workspace, path: str) -> bytes:
    return files.read(files.inside(workspace.root, path)) or b""


@contextmanager
def database(file: Path, schema: str) -> Iterator[Cache]:
    """Call this under a lock. A damaged one starts afresh the next time."""
    try:
        with closing(open_cache(file, schema)) as db:
            yield db
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            discard(file)
        raise GitmemError(f"{file}: {error}; try again") from None


def _select(workspace: Workspace, query: str, *values: str) -> list[tuple[str, ...]]:
    if not (workspace.root / _FILE).exists():
        return []
    with workspace.lock("waiting"), database(files.inside(workspace.root, _FILE), _SCHEMA) as db:
        return db.execute(query, values).fetchall()


def _change(workspace: Workspace, query: str, rows: Iterable[tuple[str, ...]]) -> None:
    if rows := list(rows):
        with workspace.lock("waiting"), database(files.inside(workspace.root, _FILE), _SCHEMA) as db, db:
            db.executemany(query, rows)


def _exists(workspace: Workspace, path: str) -> bool:
    """Deleting a copy is a way to withdraw it."""
    return is_session(path) and (workspace.root / path).is_file()
