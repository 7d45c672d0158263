"""git's own lock files. Unlike gitmem's, they outlive a process that is killed, and do not say whose they are."""

import os
import time
from contextlib import suppress
from pathlib import Path

from gitmem.git import journal, processes
from gitmem.git.repo import Repo

SPAN_SECONDS = 60  # around the writing of a journal, in which a lock is taken to be part of the same work
YOUNG_SECONDS = 1  # a library such as libgit2 closes its lock a moment before it renames it


def present(repo: Repo) -> list[Path]:
    """Those that would stop a commit on this branch."""
    locks = [repo.git_dir / "index.lock", repo.git_dir / "HEAD.lock"]
    if (head := (repo.git_dir / "HEAD").read_bytes().strip()).startswith(b"ref: "):
        locks.append(repo.common_dir / f"{os.fsdecode(head[5:])}.lock")
    return [lock for lock in locks if os.path.lexists(lock)]


def remove_dead(repo: Repo, *, in_pre_commit: bool = False) -> list[Path]:
    """Call this under the journal's lock."""
    removed = []
    for lock in present(repo):
        if in_pre_commit and lock.name == "index.lock":  # git would not have got this far, so it is this commit's
            continue
        with suppress(FileNotFoundError):
            if is_dead(repo, lock, but=processes.committer() if in_pre_commit else ""):
                lock.unlink()
                removed.append(lock)
    return removed


def is_dead(repo: Repo, lock: Path, *, but: str = "") -> bool:
    """Whether its holder is certainly gone. `but` names a process that is known not to hold it.

    That no git is to be seen is not always proof, as the holder could be in another container or on another machine.
    """
    info = lock.lstat()
    would_be_seen = time.time() - info.st_mtime > YOUNG_SECONDS and processes.sees_all_users_of(info)
    if not (would_be_seen or info.st_mtime < processes.boot_time() or _is_of_dead_work(repo, info.st_mtime)):
        return False
    if any(f" {pid} " not in but for pid in processes.may_hold(repo, lock)):
        return False
    return ((now := lock.lstat()).st_ino, now.st_mtime_ns) == (info.st_ino, info.st_mtime_ns)


def _is_of_dead_work(repo: Repo, made: float) -> bool:
    if not (entry := journal.read(repo)):
        return False
    later = made - journal.file(repo).stat().st_mtime
    if entry.committer is None:  # a command of gitmem's, which would hold the journal's lock if it were at work
        return 0 <= later < SPAN_SECONDS
    return processes.is_running(entry.committer) is False and abs(later) < SPAN_SECONDS
