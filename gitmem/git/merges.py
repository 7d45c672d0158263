"""git's own merging, of texts and of commits, without the user's index or working tree."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from gitmem.core.appends import Merged
from gitmem.git.repo import Change, GitError, Repo


def by_line(repo: Repo, marker_size: int, base: bytes, ours: bytes, theirs: bytes) -> Merged:
    """What git cannot take for text is a conflict, with ours left as it is."""
    with TemporaryDirectory() as folder:
        files = {name: Path(folder) / name for name in ("ours", "base", "theirs")}
        for file, data in zip(files.values(), (ours, base, theirs), strict=True):
            file.write_bytes(data)
        labels = [word for name in files for word in ("-L", name)]
        try:
            repo.run("merge-file", "-q", f"--marker-size={marker_size}", *labels, *map(str, files.values()))
        except GitError:
            return Merged(files["ours"].read_bytes(), clean=False)
        return Merged(files["ours"].read_bytes())


def mentions(repo: Repo, commits: Sequence[str], folder: str, pattern: str) -> bool:
    """Whether a line in a file below the folder matches, in one of these commits."""
    return bool(repo.run("grep", "-l", "-a", "-E", "-e", pattern, *commits, "--", folder, allow=[1]))


def is_merging(repo: Repo) -> bool:
    """For the driver. In a merge, theirs is what comes from elsewhere; in a rebase or after a stash, ours is."""
    return bool(_heads(repo)) and repo.unfinished() != "rebase"


def sides(repo: Repo) -> list[str]:
    """For the driver: commits that between them hold both sides, as far as git lets on."""
    found = ["HEAD", *_heads(repo)]
    for state in ("rebase-merge", "rebase-apply"):
        with suppress(FileNotFoundError):
            found += (repo.git_dir / state / "orig-head").read_text().split()
    return found


def _heads(repo: Repo) -> list[str]:
    return [name[8:] for name in repo.env if re.fullmatch("GITHEAD_[0-9a-f]{40,64}", name)]


def bases(repo: Repo, ours: str, theirs: str) -> list[str]:
    return repo.run("merge-base", "--all", ours, theirs, allow=[1]).split()


def recursive(repo: Repo, base: str | None, ours: str, theirs: str) -> tuple[list[Change], set[str]]:
    """With renames and the user's own drivers: the changes to ours, and the paths in conflict.

    `git merge-tree` would need git 2.38.
    """
    with TemporaryDirectory() as folder, Repo(Path(folder) / "tree", in_hook=True) as aside:
        aside.root.mkdir()
        places = {"GIT_DIR": repo.git_dir.resolve(), "GIT_WORK_TREE": aside.root, "GIT_INDEX_FILE": f"{folder}/index"}
        aside.env = repo.env | {name: str(path) for name, path in places.items()} | {f"GITHEAD_{theirs}": "theirs"}
        aside.run("read-tree", ours)
        aside.run("merge-recursive", *([base] if base else []), "--", ours, theirs, allow=[1])
        unmerged = aside.run("ls-files", "--unmerged", "-z").split("\0")[:-1]
        return aside.staged(ours, []), {row.split("\t", 1)[1] for row in unmerged}


def commits_between(repo: Repo, old: str | None, new: str) -> list[str]:
    """Those that only `new` has, oldest first."""
    return repo.run("rev-list", "--topo-order", "--reverse", new, *([f"^{old}"] if old else []), "--").split()


def filtered_out(repo: Repo) -> set[str]:
    """The commits that git-filter-repo has replaced in this clone."""
    with suppress(FileNotFoundError):
        rows = map(str.split, (repo.common_dir / "filter-repo" / "commit-map").read_text().splitlines())
        return {row[0] for row in rows if row[:1] != row[1:]}
    return set()


def check_out(repo: Repo, old: str | None, new: str) -> None:
    """As in a fast-forward: other paths stay as they are, staged or not, and no uncommitted work is overwritten."""
    repo.run("update-index", "--ignore-submodules", "--refresh", allow=[1])
    repo.run("read-tree", "-m", "-u", *([old] if old else []), new)


def uncommitted(repo: Repo) -> set[str]:
    out = repo.run("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return {row[3:] for row in out.split("\0")[:-1]}
