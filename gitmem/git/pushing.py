"""A commit that is to follow a push: the marker that waits for that push, and sending the commit after it."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from gitmem.git import hooks
from gitmem.git.repo import Change, GitError, Repo


@dataclass(frozen=True)
class Marker:
    remote: str
    branch: str  # in full; it has the same name on the remote
    tracking: str  # the ref that git moves once the remote has accepted the push
    pushed: str
    commit: str | None  # None if consolidation changes nothing
    changes: list[Change]
    summaries: dict[str, str]  # by workspace


def tracking_ref(repo: Repo, remote: str, branch: str) -> str | None:
    for refspec in repo.run("config", "--get-all", f"remote.{remote}.fetch", allow=[1]).split():
        source, _, target = refspec.removeprefix("+").partition(":")
        start, star, end = source.partition("*")
        if target and (branch.startswith(start) and branch.endswith(end) if star else branch == source):
            return target.replace("*", branch.removeprefix(start).removesuffix(end))
    return None


def leave(repo: Repo, pid: int, marker: Marker) -> None:
    """The first line is for `hooks/push`, which waits for that update by that process."""
    awaited = os.fsencode(f"{marker.pushed} {marker.tracking}\n")
    _file(repo, pid).write_bytes(awaited + json.dumps(asdict(marker)).encode())
    hooks.arm(repo, hooks.AFTER_PUSH)


def take(repo: Repo, pid: int) -> Marker:
    try:
        stored = json.loads(_file(repo, pid).read_bytes().partition(b"\n")[2])
    finally:
        sweep(repo, pid)
    return Marker(**stored | {"changes": [Change(*row) for row in stored["changes"]]})


def sweep(repo: Repo, pid: int) -> None:
    """Remove this process's marker and those of pushes that have ended, and the hook if none is left."""
    _file(repo, pid).unlink(missing_ok=True)
    waiting = False
    for file in [*repo.common_dir.glob("gitmem-push-*"), *repo.common_dir.glob("worktrees/*/gitmem-push-*")]:
        try:
            os.kill(int(file.name.rpartition("-")[2]), 0)
            waiting = True
        except (OSError, ValueError):
            file.unlink(missing_ok=True)
    if not waiting:
        hooks.disarm(repo, hooks.AFTER_PUSH)


def is_where_it_was(repo: Repo, marker: Marker) -> bool:
    on_branch = repo.run("symbolic-ref", "-q", "HEAD", allow=[1]).strip() == marker.branch
    return on_branch and repo.head() == marker.pushed and not repo.unfinished()


def send(repo: Repo, marker: Marker) -> str | None:
    """Push the one commit and nothing else, whatever is configured. Returns why it was refused, if it was."""
    # The lease forces nothing, as the commit is a child of `pushed`. It keeps a deleted or rewound branch as it is.
    lease = f"--force-with-lease={marker.branch}:{marker.pushed}"
    options = ("--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", lease)
    command = ("push", *options, "--", marker.remote, f"{marker.commit}:{marker.branch}")
    try:
        out = repo.run("-c", f"remote.{marker.remote}.mirror=false", *command, allow=[1])
        cause = next((line.split("\t")[-1] for line in out.split("\n") if line.startswith("!")), "no answer")
    except GitError as error:
        cause = str(error).partition(": ")[2]
    # Not the exit code: if one of several URLs has the commit, the branch must have it too.
    arrived = repo.run("rev-parse", "-q", "--verify", marker.tracking, allow=[1]).strip() == marker.commit
    return None if arrived else cause


def _file(repo: Repo, pid: int) -> Path:
    return repo.git_dir / f"gitmem-push-{pid}"
