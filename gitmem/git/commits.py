"""Making repositories and commits, on GitPython.

Commits are built beside the user's index, so that nothing else that is staged can slip in, and no hook runs.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from gitmem.git.repo import Change, GitError, Repo

_ROLES = ("AUTHOR", "COMMITTER")
STAND_IN = {
    f"GIT_{role}_{part}": value
    for role in _ROLES
    for part, value in [("NAME", "gitmem"), ("EMAIL", "gitmem@localhost")]
}


class Draft(NamedTuple):
    """All of a commit but its tree."""

    parents: list[str]
    message: bytes
    env: Mapping[str, str]
    signed: bool


def _git(repo: Repo, *args: str, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> str:
    try:
        import git
    except ImportError:
        raise GitError("git is not installed, or not on PATH") from None

    # GitPython adds to the process's environment and cannot take from it, so each location is set outright.
    location = {"GIT_DIR": repo.git_dir, "GIT_WORK_TREE": repo.root, "GIT_INDEX_FILE": repo.git_dir / "index"}
    merged = {name: str(path) for name, path in location.items()} | dict(env or {})
    with TemporaryFile() as stream:
        stream.write(stdin)
        stream.seek(0)
        try:
            return str(git.Git(repo.root).execute(["git", *args], istream=stream, env=merged))
        except git.GitCommandError as error:
            cause = " ".join(str(error.stderr).strip().removeprefix("stderr:").strip(" '").split())
            raise GitError(f"git {args[0]} failed: {cause[:300]}") from None


def create_repository(root: Path) -> None:
    _git(Repo(root), "init", "--quiet")


def holds(blob: str, data: bytes) -> bool:
    """Whether this is the id of this content, without asking git."""
    algorithm = hashlib.sha1 if len(blob) == 40 else hashlib.sha256
    return algorithm(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest() == blob


def has_identity(repo: Repo) -> bool:
    return all(repo.run("var", f"GIT_{role}_IDENT", allow=[128]) for role in _ROLES)


def new_draft(repo: Repo, head: str | None, message: str, env: Mapping[str, str]) -> Draft:
    signed = _git(repo, "config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
    return Draft([head] if head else [], message.encode("utf-8", "replace") + b"\n", env, signed)


def draft_of(repo: Repo, commit: str) -> Draft:
    """For a commit that stands in for this one: the same parents, author and message, and signed if it was."""
    raw, _, message = (repo.read(commit) or b"").partition(b"\n\n")
    head = raw.decode("utf-8", "surrogateescape")
    name, email, date = re.findall(r"^author (.*?) ?<(.*)> (.*)$", head, re.MULTILINE)[0]
    env = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": "@" + date}
    return Draft(repo.parents(commit), message, env, "\ngpgsig" in head)


def build(repo: Repo, base: str | None, changes: Sequence[Change], draft: Draft) -> str:
    """A commit with the tree of `base` and these changes. No ref moves."""
    with TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": str(Path(folder) / "index")}
        _git(repo, "read-tree", base or "--empty", env=index)
        repo.stage(changes, index)
        tree = _git(repo, "write-tree", env=index)
    parents = [arg for parent in draft.parents for arg in ("-p", parent)]
    return _git(
        repo, "commit-tree", *(["-S"] if draft.signed else []), *parents, tree, env=draft.env, stdin=draft.message
    )


def move_head(repo: Repo, old: str | None, new: str, reason: str, env: Mapping[str, str]) -> None:
    """Fails if someone else has committed since `old` was read."""
    repo.run("update-ref", "-m", reason, "HEAD", new, old or "", env=env)
