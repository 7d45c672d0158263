"""Getting at a cache that is up to date, whatever state its file and its disk are in."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Protocol, TypeVar

from gitmem.core.problems import GitmemError
from gitmem.git.repo import GitError
from gitmem.store import database, spare
from gitmem.store.database import OnDatabase
from gitmem.store.workspace import Workspace


class OutOfStep(Exception):
    """A cache cannot be brought up to date from where it is."""


class Follower(OnDatabase, Protocol):
    def catch_up(self) -> None: ...


F = TypeVar("F", bound=Follower)
T = TypeVar("T")


def caught_up(
    workspace: Workspace, name: str, open_cache: Callable[[], F], work: Callable[[F], T], *, wait: bool = True
) -> T:
    """Run `work` on the cache in `.memory/NAME.sqlite`, under its lock. What it does not commit is rolled back."""

    def attempt() -> T:
        with workspace.keeping(name, open_cache) as follower:
            try:
                follower.catch_up()
            except GitError as error:  # the commit that it reflects may have been pruned
                raise OutOfStep(error) from None
            return work(follower)

    def start_afresh(error: BaseException) -> None:
        database.discard(workspace.local / f"{name}.sqlite")

    return mending(workspace, name, attempt, start_afresh, wait=wait)


def last_commit(workspace: Workspace, name: str) -> str | None:
    """A guess at where a cache stands, taken without its lock."""
    with suppress(sqlite3.Error, OSError, GitmemError):
        place = f"{workspace.local.as_uri()}/{name}.sqlite?mode=ro"
        with closing(sqlite3.connect(place, factory=database.Cache, timeout=0, uri=True)) as db:
            return found if (found := str(db.recall("commit"))).isalnum() and len(found) >= 40 else None
    return None


def mending(
    workspace: Workspace,
    name: str,
    attempt: Callable[[], T],
    start_afresh: Callable[[BaseException], None],
    *,
    is_damage: Callable[[BaseException], bool] = database.is_damage,
    wait: bool = True,
) -> T:
    """Run `attempt` under a cache's lock. A damaged cache is made anew, once; an unwritable one is kept elsewhere."""

    def blames_content(error: BaseException) -> bool:
        is_ours = workspace.local == place and not spare.is_unwritable(error)
        return is_ours and (isinstance(error, OutOfStep) or is_damage(error))

    while True:
        place = workspace.local
        try:
            with workspace.lock(name, wait=wait):
                try:
                    return attempt()
                except BaseException as error:
                    if not blames_content(error):
                        raise
                    start_afresh(error)
                return attempt()
        except BaseException as error:
            if blames_content(error):
                raise GitmemError(f"the index in {place} could not be rebuilt: {error}") from error
            if workspace.local != place and database.is_damage(error):  # another cache moved them all, and closed it
                continue
            if not spare.is_unwritable(error, place):
                raise
            workspace.move_caches(error)
