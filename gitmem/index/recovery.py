"""Getting at a catalog that is up to date, whatever state its files are in."""

import os
from collections.abc import Callable
from typing import TypeVar

from gitmem.index.catalog import FILE, FOLDER, Catalog
from gitmem.store import database, files
from gitmem.store.following import OutOfStep, mending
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

    def start_afresh(error: BaseException) -> None:
        workspace.warn(f"rebuilding the search index: {error}")
        discard(workspace)

    if os.path.exists(f"{workspace.repo.git_dir}/gitmem-journal"):
        _finish_killed_commit(workspace)
    return mending(workspace, "catalog", attempt, start_afresh, is_damage=lambda error: _is_damage(workspace, error))


def discard(workspace: Workspace) -> None:
    """Call this under the lock "catalog"."""
    database.discard(workspace.local / FILE)
    files.remove(workspace.local / FOLDER)


def _finish_killed_commit(workspace: Workspace) -> None:
    """Its entries are in HEAD but not in the working tree, which is what the index follows."""
    from gitmem.store import landing

    if not workspace.obstacle() and landing.is_abandoned(workspace.repo):
        landing.recover(workspace.repo, workspace.warn)


def _is_damage(workspace: Workspace, error: BaseException) -> bool:
    """tantivy raises ValueError for a file that it cannot read, or panics, which is no Exception, or gives nonsense."""
    if isinstance(error, OutOfStep | ValueError | FileExistsError) or type(error).__name__ == "PanicException":
        return True
    if isinstance(error, TypeError | LookupError | ArithmeticError):
        from gitmem.index import checksums

        return bool(checksums.first_fault(workspace.local / FOLDER)[1])
    return database.is_damage(error)
