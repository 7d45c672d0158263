"""Putting very many rows into a cache."""

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager

from gitmem.store.database import Cache

ROOM = "PRAGMA cache_size = -100000"  # in kB, and only as much of it is taken as is used


@contextmanager
def loading(db: Cache, *, is_empty: bool) -> Iterator[None]:
    """With room for the indexes, or in an empty cache without them."""
    pages = db.execute("PRAGMA cache_size").fetchone()[0]
    db.execute(ROOM)
    with seldom_collecting():
        if is_empty:
            _drop_indexes(db)
        yield
        restore_indexes(db)
    db.execute(f"PRAGMA cache_size = {pages}")


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Python's collector would go through all that the work has made, again and again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _drop_indexes(db: Cache) -> None:
    indexes = dict(db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL"))
    if indexes:
        db.remember("indexes", json.dumps([*indexes.values()]))  # this opens the transaction
        for name in indexes:
            db.execute(f"DROP INDEX {name}")


def restore_indexes(db: Cache) -> None:
    """Also for a cache whose loading was cut short between two commits."""
    if dropped := db.recall("indexes"):
        db.remember("indexes", None)
        for statement in json.loads(dropped):
            db.execute(statement)
