"""Who changed which file when, from the commit log."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from gitmem.git.repo import Change, Repo, blob_or_none


class Event(NamedTuple):
    sha: str
    date: str
    author: str
    change: Change


def events(repo: Repo, revisions: str, folder: str) -> Iterator[Event]:
    """Every change below a folder, parents before children."""
    out = repo.run(
        *("log", "-z", "--raw", "--root", "--no-abbrev", "--no-renames", "--no-merges", "--full-history"),
        *("--topo-order", "--reverse", "--no-show-signature", "--no-color", "--encoding=UTF-8", "--no-follow"),
        *("--format=%H %aI %aN", revisions, "--", folder),
    )
    fields = iter(out.split("\0"))
    sha = date = author = ""
    for field in fields:
        field = field.lstrip("\n")
        if field.startswith(":"):
            _, mode, before, after, _ = field.split()
            yield Event(sha, date, author, Change(next(fields), blob_or_none(before), blob_or_none(after), mode))
        elif field:
            sha, date, author = field.encode("utf-8", "replace").decode().split(" ", 2)


def left_behind(repo: Repo, old: str, new: str) -> list[str]:
    """The commits that `old` has and `new` does not."""
    return repo.run("rev-list", f"{new}..{old}").split()


def versions(repo: Repo, commit: str, path: str, limit: int) -> Iterator[str]:
    """The blobs that a file has had, the newest first."""
    shas = repo.run("rev-list", "--topo-order", f"--max-count={limit}", commit, "--", path).split()
    return (blob for sha in shas if (blob := repo.blobs(sha, [path]).get(path)))


def line_days(repo: Repo, commit: str, path: str) -> dict[bytes, str]:
    """For each line of a file, by its stripped content, the author's day of the commit that brought it."""
    out = repo.run("blame", "--line-porcelain", "-w", "--no-textconv", "--ignore-revs-file=", commit, "--", path)
    found = re.findall(r"^author-time (-?\d+)\nauthor-tz (\S+)\n(?:[^\t].*\n)*\t(.*)", out, re.MULTILINE)
    return {line.encode("utf-8", "surrogateescape").strip(): day_of(seconds, zone) for seconds, zone, line in found}


def day_of(seconds: str, zone: str) -> str:
    """The calendar day of a git timestamp, where its author was."""
    return datetime.fromtimestamp(int(seconds), datetime.fromisoformat("2000-01-01T00:00" + zone).tzinfo).isoformat()[
        :10
    ]


def author_day(repo: Repo) -> str:
    """In a commit hook, the author's day of the commit that is being made."""
    stated = re.fullmatch(r"@(\d+) ([+-]\d{4})", repo.env.get("GIT_AUTHOR_DATE", ""))
    return day_of(*(stated.groups() if stated else repo.run("var", "GIT_AUTHOR_IDENT").split()[-2:]))


def commit_day(repo: Repo, commit: str) -> str:
    """The author's day of a commit."""
    found = re.search(rb"^author .* (\d+) ([+-]\d{4})$", repo.read(commit) or b"", re.MULTILINE)
    return day_of(found[1].decode(), found[2].decode()) if found else day_of("0", "+0000")


def resolve(repo: Repo, name: str) -> str | None:
    """The commit that a revision names, if it names one."""
    # In two steps, since a search such as `:/words` would take a suffix for part of its pattern.
    for suffix in ("", "^{commit}"):
        if name.startswith("-") or not name.isprintable():
            return None
        name = repo.run("rev-parse", "-q", "--verify", name + suffix, allow=[1, 128]).strip()
        if not re.fullmatch("[0-9a-f]{40,64}", name):
            return None
    return name


def last_commit_by(repo: Repo, day: str) -> str | None:
    """The last commit of the current branch whose author's day is this one or an earlier one."""
    head = repo.head()
    out = repo.run("rev-list", "--first-parent", "--format=%aI", head) if head else ""
    return next((sha for sha, then in re.findall(r"commit (\w+)\n(.{10})", out) if then <= day), None)
