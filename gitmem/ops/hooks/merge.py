"""The merge driver: git hands over three versions of a file, and takes the result from the second."""

from functools import partial
from pathlib import Path

from gitmem.core import merging, settings
from gitmem.core.entry import Entry, content_digest
from gitmem.git import driver, merges
from gitmem.git.repo import Repo


def run(root: Path, base: str, ours: str, theirs: str, marker_size: str, path: str) -> int:
    """Returns the status to exit with."""
    versions = (root / base).read_bytes(), (root / ours).read_bytes(), (root / theirs).read_bytes()
    with Repo(root, in_hook=True) as repo:
        prefix = _prefix(repo, path)
        for commit in merges.sides(repo):
            require_known_format(repo, commit, prefix)
        by_line = partial(merges.by_line, repo, int(marker_size))
        unedited = partial(is_unedited, repo, merges.sides(repo), prefix)
        merged = merging.merge(
            path.removeprefix(prefix), versions, by_line, unedited, theirs_first=merges.is_merging(repo)
        )
    draft = root / f"{ours}.gitmem"  # if this fails half way, git's own merge must find ours whole
    try:
        draft.write_bytes(merged.data)
        draft.replace(root / ours)
    finally:
        draft.unlink(missing_ok=True)
    return 0 if merged.clean else driver.CONFLICT


def require_known_format(repo: Repo, commit: str, prefix: str) -> None:
    """The files of a later release may merge by other rules."""
    settings.parse(repo.read(f"{commit}:{prefix}{settings.SETTINGS}") or b"")


def is_unedited(repo: Repo, commits: list[str], prefix: str, entry: Entry) -> bool:
    """Whether the ledger of one of these commits has the entry with this content."""
    row = f" {entry.id} [^ ]+ {content_digest(entry)}"
    return merges.mentions(repo, commits, prefix + "bank/ledger", row)


def _prefix(repo: Repo, path: str) -> str:
    """Of the file's workspace, whose settings may not be checked out yet."""
    prefixes = (name + "/" for name in driver.workspaces(repo) if path.startswith(name + "/"))
    return max(prefixes, key=len, default="")
