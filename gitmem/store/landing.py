"""Bringing the index and the working tree up to what gitmem put into a commit, around the user's own edits."""

import time
from collections.abc import Mapping
from contextlib import suppress

from gitmem.core.problems import GitmemError, Unreadable, Warn
from gitmem.git import journal
from gitmem.git.journal import Journal
from gitmem.git.repo import Change, GitError, Repo
from gitmem.store import files


def advance(repo: Repo, entry: Journal, new: str, reason: str, env: Mapping[str, str], warn: Warn) -> None:
    """Move HEAD to a commit that gitmem has built, and bring the index and the working tree along."""
    from gitmem.git import commits  # here, as post-commit seldom needs it

    journal.write(repo, entry)
    commits.move_head(repo, entry.head, new, reason, env)
    settle(repo, entry, new, warn)
    journal.clear(repo)


def settle(repo: Repo, entry: Journal, head: str | None, warn: Warn) -> bool:
    """Finish the journalled work if its commit came, and take it out of the index if not. True if it came."""
    everything = entry.changes + entry.leftovers
    in_head = repo.blobs(head, [change.path for change in everything]) if head and head != entry.head else None
    landed = [c for c in entry.changes if in_head is not None and in_head.get(c.path) == c.after]
    if len(landed) < len(everything):
        lost = [c for c in everything if in_head is None or in_head.get(c.path) != c.after]
        staged = repo.blobs(None, [change.path for change in lost])
        repo.stage(journal.undone([change for change in lost if staged.get(change.path) == change.after]))
    _update_index(repo, landed, check_out(repo, landed, warn))
    return head != entry.head and len(landed) == len(entry.changes)


def recover(repo: Repo, warn: Warn) -> None:
    """Outside a hook. The journal of a commit that has not come stays, as its editor may still be open."""
    if entry := journal.read(repo):
        head = repo.head()
        settle(repo, entry, head, warn)
        if head != entry.head:
            journal.clear(repo)


def check_out(repo: Repo, changes: list[Change], warn: Warn) -> set[str]:
    """Update the working tree. Returns the paths that now hold exactly their new blob."""
    exact = set()
    for change in changes:
        try:
            file = files.inside(repo.root, change.path)
            current = files.read(file)
            wanted = _content(repo, change.after)
            result = _carried(repo, change, wanted, current)
            if result is None and current is not None:
                file.unlink()
            elif result is not None and result != current:
                files.write(file, result)
            if result is not None and result == wanted:
                exact.add(change.path)
        except GitmemError as error:
            warn(f"{change.path} was left as it is: {error}")
    return exact


def _content(repo: Repo, blob: str | None) -> bytes | None:
    return repo.read(blob) if blob else None


def _carried(repo: Repo, change: Change, after: bytes | None, current: bytes | None) -> bytes | None:
    """The change applied to a copy that someone may have edited or deleted meanwhile."""
    before = _content(repo, change.before)
    if current in (before, after):
        return after
    if current is None:
        return None
    if before is None:
        return after if _is_page(after) and _is_page(current) else current
    if after is None:
        return None if current.replace(b"\r\n", b"\n") == before else current
    if "bank/entries/" in change.path:
        from gitmem.core import entryfile

        return entryfile.merge(change.path, before, after, current)
    if change.path.rpartition("/")[2] == "MEMORY.md":
        from gitmem.core import memory_block

        return memory_block.carry(before, after, current)
    converted = current.replace(b"\r\n", b"\n") == before and _is_page(after)  # by core.autocrlf, not by a person
    return after.replace(b"\n", b"\r\n") if converted else current


def _is_page(data: bytes | None) -> bool:
    from gitmem.core import pages

    return pages.is_generated(data or b"")


def _update_index(repo: Repo, changes: list[Change], exact: set[str]) -> None:
    staged = repo.blobs(None, [change.path for change in changes])
    from_disk: list[Change] = []
    from_blob: list[Change] = []
    for change in changes:
        current = staged.get(change.path)
        if current in (change.before, change.after):
            (from_disk if change.path in exact else from_blob).append(change)
        elif current:  # the user has staged an edit that was not part of this commit
            with suppress(Unreadable):
                if merged := _carried(repo, change, _content(repo, change.after), repo.read(current)):
                    from_blob.append(change._replace(after=repo.write([merged])[0]))
    for pause in (0.05, 0.2, 0.5, 1, None):
        try:
            repo.stage(from_blob + _add(repo, from_disk))
            return
        except GitError as error:
            if pause is None or "index.lock" not in str(error):
                raise
            time.sleep(pause)


def _add(repo: Repo, changes: list[Change]) -> list[Change]:
    """Stage files from disk, which also records their times, so that git sees them as clean. Returns what is left."""
    if changes:
        try:
            paths = "".join(change.path + "\0" for change in changes)
            repo.run("update-index", "--add", "-z", "--stdin", stdin=paths.encode("utf-8", "surrogateescape"))
        except GitError:
            return changes
    return []
