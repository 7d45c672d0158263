"""What a push sends: the commits that the remote lacks, and what each of them changes."""

from collections.abc import Iterable, Sequence

from gitmem.git.repo import Change, GitError, Repo, blob_or_none

_AS_SENT = {"GIT_NO_REPLACE_OBJECTS": "1"}


def commits(repo: Repo, tips: Iterable[str], known: Iterable[str]) -> list[str]:
    """Oldest first. Of the `known` commits, which the remote has, this clone may lack some."""
    wanted = "".join([*(f"{tip}\n" for tip in tips), *(f"^{name}\n" for name in known)]).encode()
    options = ("--topo-order", "--reverse", "--ignore-missing", "--stdin")
    return repo.run("rev-list", *options, stdin=wanted, env=_AS_SENT).split()


def on_remote(repo: Repo, remote: str, url: str) -> list[str]:
    """The remote is asked, as tracking branches say nothing of a URL, and outlive `git remote set-url`.

    They only stand in for a branch that has moved on there, or for all if the remote does not answer.
    """
    prefix = f"refs/remotes/{remote}/"
    tracked = _refs(repo.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes"))
    tracked = {f"refs/heads/{ref.removeprefix(prefix)}": at for ref, at in tracked.items() if ref.startswith(prefix)}
    try:
        there = _refs(repo.run("ls-remote", "--heads", "--tags", "--", url))
    except GitError:
        return list(tracked.values())
    moved_on = [at for ref, at in tracked.items() if there.get(ref, at) != at and not _has(repo, there[ref])]
    return [*there.values(), *moved_on]


def changes(repo: Repo, shas: Sequence[str], paths: Sequence[str]) -> dict[str, list[list[Change]]]:
    """For each commit, what it changes against each of its parents."""
    options = ("--stdin", "-z", "-r", "-m", "--root", "--always", "--no-renames")
    out = repo.run("diff-tree", *options, "--", *paths, stdin="\n".join([*shas, ""]).encode(), env=_AS_SENT)
    found: dict[str, list[list[Change]]] = {}
    fields, current = iter(out.split("\0")[:-1]), list[Change]()
    for field in fields:
        if field.startswith(":"):
            _, mode, before, after, _ = field.split()
            current.append(Change(next(fields), blob_or_none(before), blob_or_none(after), mode))
        else:
            found.setdefault(field.split()[0], []).append(current := [])
    return found


def _refs(listing: str) -> dict[str, str]:
    return {ref: at for at, ref in (line.split(None, 1) for line in listing.split("\n") if line)}


def _has(repo: Repo, commit: str) -> bool:
    return bool(repo.run("rev-parse", "-q", "--verify", commit + "^{commit}", allow=[1]))
