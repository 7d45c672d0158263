"""Getting at a catalog that is up to date, whatever state its files are in."""

import sqlite3
from collections.abc import Callable
from typing import TypeVar

from gitmem.core.problems import GitmemError
from gitmem.index.catalog import FILE, Catalog, OutOfStep
from gitmem.store.database import discard
from gitmem.store.workspace import Workspace

T = TypeVar("T")


def with_catalog(workspace: Workspace, work: Callable[[Catalog], T], *, thorough: bool = False) -> T:
    """Run `work` on an index that is up to date. One that turns out to be damaged is rebuilt, once."""

    def attempt() -> T:
        with workspace.keeping("catalog", lambda: Catalog(workspace)) as catalog:
            # A server will not look again, and a mark of privacy must count at once.
            catalog.refresh(thorough=thorough or workspace.shared or bool(workspace.kept))
            catalog.entries.lighten()
            with catalog.db.reading():
                return work(catalog)

    with workspace.lock("catalog"):
        try:
            return attempt()
        except BaseException as error:
            if not _is_damage(error):
                raise
            workspace.warn(f"rebuilding the search index: {error}")
            discard(workspace.local / FILE)
        try:
            return attempt()
        except BaseException as error:
            if not _is_damage(error):
                raise
            raise GitmemError(f"the search index in .memory/ could not be rebuilt: {error}") from error


def _is_damage(error: BaseException) -> bool:
    """tantivy raises ValueError for a file that it cannot read, or panics, which is no Exception."""
    return isinstance(error, OutOfStep | sqlite3.DatabaseError | ValueError) or type(error).__name__ == "PanicException"
