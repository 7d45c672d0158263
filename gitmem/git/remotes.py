"""The branch on a remote that the checked-out one keeps in step with: finding, fetching and pushing it."""

import os
import re
import subprocess
from typing import NamedTuple

from gitmem.core import secrets
from gitmem.core.text import one_line, shorten
from gitmem.git import history, merges, pushing
from gitmem.git.repo import GitError, Repo


class Target(NamedTuple):
    remote: str
    branch: str  # it has this name on both sides
    tracking: str  # the ref that holds what was last fetched
    is_upstream: bool

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"

    @property
    def ref(self) -> str:
        return "refs/heads/" + self.branch


def current_branch(repo: Repo) -> str:
    return repo.run("symbolic-ref", "-q", "HEAD", allow=[1]).strip().removeprefix("refs/heads/")


def target(repo: Repo) -> Target:
    """Wherever a plain `git push` would refuse, or would go elsewhere, this refuses."""
    if not (branch := current_branch(repo)):
        raise GitError("HEAD is detached, so there is no branch to sync; check one out with `git switch BRANCH`")
    if not (names := repo.run("remote").split()):
        raise GitError("this repository has no remote to sync with; add one with `git remote add origin URL`")
    config, ref = _config(repo), "refs/heads/" + branch
    stated = config.get(f"branch.{branch}.remote")
    remote = stated or ("origin" if "origin" in names else names[0])
    if remote not in names or (names[1:] and not stated and remote != "origin"):
        raise GitError(f"{branch} follows no named remote; choose one with `git push -u REMOTE {branch}`")
    if (followed := config.get(f"branch.{branch}.merge", ref)) != ref:
        other = f"{remote}/{followed.removeprefix('refs/heads/')}"
        raise GitError(f"{branch} follows {other}, which has another name; use `git pull` and `git push` for that")
    if (goal := config.get(f"branch.{branch}.pushremote", config.get("remote.pushdefault", remote))) != remote:
        raise GitError(f"{branch} pulls from {remote} but pushes to {goal}; use `git pull` and `git push` for that")
    tracking = pushing.tracking_ref(repo, remote, ref) or f"refs/remotes/{remote}/{branch}"
    return Target(remote, branch, tracking, bool(stated))


def wants_rebase(repo: Repo, target: Target) -> bool:
    config = _config(repo)
    value = config.get(f"branch.{target.branch}.rebase", config.get("pull.rebase", "false"))
    return value.lower() not in ("false", "no", "off", "0")


def set_upstream(repo: Repo, target: Target) -> None:
    repo.run("config", f"branch.{target.branch}.remote", target.remote)
    repo.run("config", f"branch.{target.branch}.merge", target.ref)


def fetch(repo: Repo, target: Target, *options: str) -> str | None:
    """The branch's tip there, or None if the remote has no branch at all yet."""
    flags = ("--quiet", "--no-tags", "--recurse-submodules=no", *options)
    fetched = _call(repo, "fetch", *flags, "--", target.remote, f"+{target.ref}:{target.tracking}")
    if not fetched.returncode:
        return history.resolve(repo, target.tracking)
    if "couldn't find remote ref" not in fetched.stderr:
        raise GitError(f"could not fetch from {target.remote}: {_said(fetched.stderr)}")
    listed = _call(repo, "ls-remote", "--heads", "--", target.remote)
    if listed.returncode or listed.stdout:  # it is private so far, or was deleted there on purpose
        advice = f"if it is meant to be there, run `git push -u {target.remote} {target.branch}`"
        raise GitError(f"{target.remote} has no branch {target.branch}; {advice}")
    return None


def deepen(repo: Repo, target: Target, ours: str, theirs: str) -> None:
    """A shallow clone may lack the commit at which the two sides parted."""
    for option in ("--deepen=100", "--unshallow"):
        if (repo.common_dir / "shallow").exists() and not merges.bases(repo, ours, theirs):
            fetch(repo, target, option)


def withdrawn(repo: Repo, target: Target, ours: str, theirs: str) -> str | None:
    """The last of our commits that the remote once had, if it has been rewritten without that."""
    last = repo.run("merge-base", "--fork-point", target.tracking, ours, allow=[1, 128]).strip()
    return last if last and merges.bases(repo, last, theirs) != [last] else None


def verify(repo: Repo, commit: str) -> None:
    """Where the user has asked that of a merge."""
    wanted = repo.run("config", "--type=bool", "--default=false", "merge.verifySignatures").strip() == "true"
    if wanted and _call(repo, "verify-commit", commit).returncode:
        raise GitError(f"commit {commit[:7]} has no good signature, which merge.verifySignatures asks for")


def push_urls(repo: Repo, target: Target) -> list[str]:
    return repo.run("remote", "get-url", "--push", "--all", "--", target.remote).splitlines()


def push(repo: Repo, target: Target, commit: str, *, consolidated: bool) -> str | None:
    """Only this commit, whatever is configured, and through the user's hooks. Returns why it failed, if it did."""
    flags = ("--porcelain", "--no-follow-tags", "--", target.remote, f"{commit}:{target.ref}")
    env = {"GITMEM_CONSOLIDATED": "1"} if consolidated else {}
    done = _call(repo, "-c", f"remote.{target.remote}.mirror=false", "push", *flags, **env)
    if not done.returncode:
        return None
    refusals = [line.split("\t")[-1] for line in done.stdout.split("\n") if line.startswith("!")]
    return _said("\n".join([*refusals, done.stderr])) or "no reason was given"


def _config(repo: Repo) -> dict[str, str]:
    pattern = r"^(branch\.|pull\.rebase$|remote\.pushdefault$)"
    rows = repo.run("config", "-z", "--get-regexp", pattern, allow=[1]).split("\0")[:-1]
    return {key: value for key, _, value in (row.partition("\n") for row in rows)}


def _call(repo: Repo, *args: str, **more: str) -> "subprocess.CompletedProcess[str]":
    """With pathspecs as the user has them, or a pattern in their pre-push hook would match nothing."""
    env = {name: value for name, value in repo.env.items() if not name.endswith("_PATHSPECS")}
    env |= {"LANGUAGE": "en", **more} | ({} if os.isatty(0) else {"GIT_TERMINAL_PROMPT": "0"})
    return subprocess.run(
        ["git", *args],
        cwd=repo.root,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def _said(output: str) -> str:
    """git's words on one line, without its stock advice, and without a password in a URL."""
    stock = r"hint:|error: failed to push|Please make sure|and the repository exists|remote: *$|\s*$"
    lines = [re.sub("^(fatal|error): ", "", line.strip()) for line in output.split("\n") if not re.match(stock, line)]
    return shorten(one_line(secrets.redact("; ".join(lines))), 1000).rstrip(".")
