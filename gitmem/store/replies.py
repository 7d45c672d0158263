"""Verdicts that a model was paid for, kept until a commit holds them: after a dry run, a crash or a rejected push."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from gitmem.store.database import Cache, discard, is_damage, open_cache
from gitmem.store.workspace import Workspace

FILE = "replies.sqlite"
KEPT_DAYS = 30
_SCHEMA = "CREATE TABLE replies (model TEXT, key TEXT, path TEXT, verdict TEXT, time INT, PRIMARY KEY (model, key))"


def save(workspace: Workspace, model: str, rows: Iterable[tuple[str, str, Mapping[str, Any] | None]]) -> None:
    """Each row is a statement's key, its note, and the verdict, or None if the model gave none."""
    now = int(time.time())
    with _guarded(workspace), _open(workspace) as db:
        db.execute("DELETE FROM replies WHERE time < ?", (now - KEPT_DAYS * 86_400,))
        values = ((model, key, path, json.dumps(verdict), now) for key, path, verdict in rows)
        db.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?)", values)


def load(workspace: Workspace, model: str, path: str) -> dict[str, dict[str, Any] | None]:
    with _guarded(workspace), _open(workspace) as db:
        rows = db.execute("SELECT key, verdict FROM replies WHERE model = ? AND path = ?", (model, path))
        return {key: json.loads(verdict) for key, verdict in rows}
    return {}


@contextmanager
def _guarded(workspace: Workspace) -> Iterator[None]:
    """They only save asking again, which is never worth a failed run."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            discard(workspace.local / FILE)
        workspace.warn(f".memory/{FILE}: the model's replies are not kept, so it may be asked again: {error}")


@contextmanager
def _open(workspace: Workspace) -> Iterator[Cache]:
    index = "CREATE INDEX replies_path ON replies (path); CREATE INDEX replies_time ON replies (time)"
    with closing(open_cache(workspace.local / FILE, f"{_SCHEMA}; {index}")) as db, db:
        yield db
