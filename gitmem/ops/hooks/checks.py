"""The checks for credentials. They run before the rest of their hook, and change nothing."""

from pathlib import Path

from gitmem.core.problems import Progress
from gitmem.git.repo import Repo, blob_or_none
from gitmem.ops import refusing


def commit(root: Path) -> None:
    with Repo(root, in_hook=True) as repo:
        refusing.check_staged(repo)


def push(root: Path, progress: Progress, refs: bytes, remote: str, url: str) -> None:
    """`refs` is what git gives to pre-push. A deletion sends nothing."""
    rows = (line.rsplit(" ", 3) for line in refs.decode(errors="replace").split("\n") if line)
    if updates := [(new, blob_or_none(old)) for _, new, _, old in rows if blob_or_none(new)]:
        with Repo(root, in_hook=True) as repo:
            refusing.check_push(repo, remote, url, updates, progress)
