"""What gitmem has put into a commit that may or may not come to be.

The journal is written before anything is staged, and removed once the index and the working tree agree with HEAD. So
whatever stops the commit, or gitmem, the next run can finish the job or undo it.
"""

import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmem.core.records import record
from gitmem.git import hooks
from gitmem.git.repo import Change, Repo, index_info


@record
class Journal:
    head: str | None  # what the commit was to be made on
    changes: list[Change]
    leftovers: list[Change]  # of earlier work, which may be staged, or may yet land
    summaries: dict[str, str]  # by workspace, to print once the commit is made
    owed: list[Change]  # earlier work that landed while the real index was out of reach
    committer: str | None  # the process of `git commit`; None for a commit that gitmem makes itself


def begun(head: str | None, changes: Iterable[Change] = ()) -> Journal:
    return Journal(head, list(changes), [], {}, [], None)


def file(repo: Repo) -> Path:
    return repo.git_dir / "gitmem-journal"


@contextmanager
def lock(repo: Repo) -> Iterator[None]:
    """For a few calls of git at a time. Whoever holds it waits for no other lock."""
    folder = os.open(repo.git_dir, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def read(repo: Repo) -> Journal | None:
    try:
        stored = json.loads(file(repo).read_bytes())
        lists = {name: [Change(*row) for row in stored.get(name, [])] for name in ("changes", "leftovers", "owed")}
        return Journal(**vars(begun(None)) | stored | lists)
    except FileNotFoundError:
        return None
    except (ValueError, AttributeError, TypeError):
        clear(repo)
        return None


def write(repo: Repo, journal: Journal) -> None:
    (repo.git_dir / "gitmem-passed").unlink(missing_ok=True)  # or the later hooks might take this for that commit
    _replace(file(repo), json.dumps(vars(journal)).encode())


def clear(repo: Repo) -> None:
    withdraw_unstage_order(repo)
    file(repo).unlink(missing_ok=True)


def uses_real_index(repo: Repo) -> bool:
    """False under `git commit -a` and `git commit PATH`, whose index is thrown away if the commit is aborted."""
    return not repo.env.get("GIT_INDEX_FILE", "").endswith(".lock")


def undone(changes: list[Change]) -> list[Change]:
    return [Change(change.path, change.after, change.before, change.mode) for change in changes]


def leave_unstage_order(repo: Repo, changes: list[Change]) -> None:
    """For the prepare-commit-msg hook, which obeys it only in the commit that the first line describes."""
    commit = f"{repo.env.get('GIT_AUTHOR_DATE', '')} {repo.env.get('GIT_INDEX_FILE', '')}\n"
    _replace(repo.git_dir / "gitmem-unstage", os.fsencode(commit) + index_info(undone(changes)))
    hooks.arm(repo, hooks.BEFORE_MESSAGE)


def withdraw_unstage_order(repo: Repo) -> None:
    hooks.disarm(repo, hooks.BEFORE_MESSAGE)
    (repo.git_dir / "gitmem-unstage").unlink(missing_ok=True)


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name("gitmem-draft")  # one name will do under the lock, and so none pile up
    draft.write_bytes(data)
    draft.replace(target)
