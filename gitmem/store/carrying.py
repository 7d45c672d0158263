"""Carrying what a commit changed into the working tree and the index, around the user's own edits."""

from contextlib import suppress

from gitmem.core.problems import GitmemError, Unreadable, Warn
from gitmem.git.repo import Busy, Change, GitError, Repo
from gitmem.store import files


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
        except GitError:  # the journal stays, for another try
            raise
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


def update_index(repo: Repo, changes: list[Change], exact: set[str]) -> None:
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
    repo.stage(from_blob + _add(repo, from_disk))


def _add(repo: Repo, changes: list[Change]) -> list[Change]:
    """Stage files from disk, which also records their times, so that git sees them as clean. Returns what is left."""
    if changes:
        try:
            paths = "".join(change.path + "\0" for change in changes)
            repo.run("update-index", "--add", "-z", "--stdin", stdin=paths.encode("utf-8", "surrogateescape"))
        except Busy:
            raise
        except GitError:
            return changes
    return []
