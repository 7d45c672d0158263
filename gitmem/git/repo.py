"""A repository, through git's plumbing, in batches.

The hooks and `search` come through here, so it starts git itself: importing GitPython takes longer than all of a
hook's git calls together. What they do not need is in `commits.py`, on GitPython.
"""

import os
import re
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from gitmem.core.decoding import MAX_FILE_BYTES, TOO_LARGE
from gitmem.core.problems import GitmemError, Unreadable

if TYPE_CHECKING:
    from gitmem.git.spawning import Process

FILE = "100644"
# A hook is given these for its own repository. Anywhere else they would point git at the wrong one.
_LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_LOCKING = ("update-index", "update-ref", "read-tree")


class GitError(GitmemError):
    pass


class Busy(GitError):
    """Other work is in the way, or was until it was killed. `sign` is the file that says so."""

    def __init__(self, sign: Path, message: str) -> None:
        super().__init__(message)
        self.sign = sign


class Change(NamedTuple):
    """A path from the repository's root, and its blob before and after; None where there is no file."""

    path: str
    before: str | None
    after: str | None
    mode: str = FILE
    moved_from: str | None = None


def find_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), None)


class Repo:
    def __init__(self, root: Path, *, in_hook: bool = False) -> None:
        self.root = root
        self.env = {k: v for k, v in os.environ.items() if in_hook or k not in _LOCATION}
        self.env |= {"GIT_LITERAL_PATHSPECS": "1", "GIT_GLOB_PATHSPECS": "0", "GIT_ICASE_PATHSPECS": "0"}
        self.git_dir = root / self.env.get("GIT_DIR", ".git")
        if self.git_dir.is_file():
            self.git_dir = root / os.fsdecode(self.git_dir.read_bytes()).removeprefix("gitdir:").strip()
        shared = self.git_dir / "commondir"
        self.common_dir = self.git_dir / os.fsdecode(shared.read_bytes()).strip() if shared.exists() else self.git_dir
        self._reader: Process | None = None
        self._foreseen: dict[tuple[str, ...], Process] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, args: Sequence[str], stdin: bytes | None, env: Mapping[str, str] | None = None) -> "Process":
        from gitmem.git.spawning import Process

        locks = args[0] in _LOCKING  # in a group of its own, it outlives a kill of gitmem's, and gives its lock back
        merged = {**self.env, **(env or {}), **({"LANGUAGE": "en"} if locks else {})}
        try:
            return Process(["git", "-C", str(self.root), *args], merged, stdin, apart=locks)
        except FileNotFoundError:
            raise GitError("git is not installed, or not on PATH") from None

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, allow: Sequence[int] = ()
    ) -> str:
        code, out, err = (self._foreseen.pop(args, None) or self._start(args, stdin, env)).finish()
        if code and code not in allow:
            raise self._failure(args[0], code, os.fsdecode(err))
        return out.decode("utf-8", "surrogateescape")

    def _failure(self, command: str, code: int, said: str) -> GitError:
        if found := re.search(r"Unable to create '(.*\.lock)': File exists", said):
            lock = self.root / found[1]
            advice = "let the other git command finish, or see `gitmem doctor`"
            return Busy(lock, f"git is locked by {os.path.relpath(lock, self.root)}; {advice}")
        ending = f"killed by signal {-code}" if code < 0 else f"exit {code}"
        return GitError(f"git {command} failed: {next(iter(said.strip().splitlines()), ending)}")

    def close(self) -> None:
        while self._foreseen:
            self._foreseen.popitem()[1].kill()
        if reader := self._reader:
            self._reader = None
            reader.kill()

    def head(self) -> str | None:
        """The commit, or None on a branch that has none yet. The usual cases need no process."""
        with suppress(OSError, StopIteration):
            value = (self.git_dir / "HEAD").read_bytes().strip()
            if value.startswith(b"ref: refs/heads/"):
                ref = value.removeprefix(b"ref: ")
                if (loose := self.common_dir / os.fsdecode(ref)).exists():
                    value = loose.read_bytes().strip()
                else:
                    packed = (self.common_dir / "packed-refs").read_bytes().split(b"\n")
                    value = next(line for line in packed if line.endswith(b" " + ref)).split()[0]
            if len(value) in (40, 64) and value.isalnum():
                return value.decode()
        return self.run("rev-parse", "-q", "--verify", "HEAD^{commit}", allow=[1]).strip() or None

    def parents(self, commit: str) -> list[str]:
        head = (self.read(commit) or b"").partition(b"\n\n")[0]
        return [line[7:].decode() for line in head.split(b"\n") if line.startswith(b"parent ")]

    def unfinished(self) -> str | None:
        """The merge, rebase or the like that the user is in the middle of."""
        return next((name for marker, name in _UNFINISHED.items() if (self.git_dir / marker).exists()), None)

    def read(self, name: str) -> bytes | None:
        """An object's content, or None if this clone lacks it. One process serves all reads."""
        reader = self._reader = self._reader or self._start(["cat-file", "--batch"], None)
        reader.stdin.write(name.encode() + b"\n")
        reader.stdin.flush()
        if (size := _size(reader, name)) is None:
            return None
        if size > MAX_FILE_BYTES:
            self.close()
            raise Unreadable(None, TOO_LARGE)
        return _content(reader, name, size)

    def read_ahead(self, names: Sequence[str]) -> Generator[bytes | None, None, None]:
        """As `read`, but git works on while the caller does. None stands for whatever `read` must explain."""
        reader = self._start(["cat-file", "--batch", "--buffer"], "".join(name + "\n" for name in names).encode())
        try:
            for name in names:
                if (size := _size(reader, name)) is None:
                    yield None
                elif size > MAX_FILE_BYTES:
                    for start in range(0, size + 1, MAX_FILE_BYTES):
                        reader.stdout.read(min(MAX_FILE_BYTES, size + 1 - start))
                    yield None
                else:
                    yield _content(reader, name, size)
        finally:
            reader.kill()

    def write(self, contents: Sequence[bytes]) -> list[str]:
        """Store blobs, and return their ids."""
        if not contents:
            return []
        from gitmem.git import packs

        if len(contents) < packs.FEW and (head := self.head()):
            pack, ids = packs.of_blobs(contents, len(head))
            self.run("unpack-objects", "-q", stdin=pack)
            return ids
        script = b"".join(
            b"blob\nmark :%d\ndata %d\n%s\nget-mark :%d\n" % (n, len(data), data, n)
            for n, data in enumerate(contents, 1)
        )
        return self.run("fast-import", "--quiet", stdin=script).split()

    def diff(self, old: str | None, new: str | None, paths: Sequence[str], *, moves: bool = False) -> list[Change]:
        """What differs between two commits or trees. None is the empty tree."""
        return _changes(self.run(*self._diff(old, new, paths, moves)))

    def staged(self, head: str | None, paths: Sequence[str]) -> list[Change]:
        return _changes(self.run(*self._staged(head, paths)))

    def foresee(self, old: str | None, head: str | None, paths: Sequence[str]) -> None:
        """Let git work on `staged`, and on the `diff` from `old` to `head`, until they are asked for."""
        for args in [
            self._staged(head, paths),
            *([self._diff(old, head, paths, False)] if old and old != head else []),
        ]:
            self._foreseen[args] = self._start(args, b"")

    def _diff(self, old: str | None, new: str | None, paths: Sequence[str], moves: bool) -> tuple[str, ...]:
        sides = old or self._empty(), new or self._empty()
        return "diff-tree", "-z", "-M" if moves else "--no-renames", "-r", *sides, "--", *paths

    def _staged(self, head: str | None, paths: Sequence[str]) -> tuple[str, ...]:
        return "diff-index", "-z", "-M", "--cached", "--ita-invisible-in-index", head or self._empty(), "--", *paths

    def _empty(self) -> str:
        return self.run("hash-object", "-t", "tree", "--stdin").strip()

    def blobs(self, commit: str | None, paths: Sequence[str]) -> dict[str, str]:
        """The blob at each of these paths in a commit, or in the index for None."""
        if not paths:
            return {}
        rows = (row.split("\t", 1) for row in self.run(*_listing(commit, paths)).split("\0")[:-1])
        return {path: info.split()[2 if commit else 1] for info, path in rows}

    @contextmanager
    def foreseeing_index(self, paths: Sequence[str]) -> Iterator[None]:
        """Let git work on `blobs(None, paths)`, which will then be of the index as it is now."""
        args = _listing(None, paths)
        self._foreseen[args] = self._start(args, b"")
        try:
            yield
        finally:
            if unused := self._foreseen.pop(args, None):
                unused.kill()

    def from_disk(self, paths: Sequence[str]) -> list[Change]:
        """Store files as the working tree has them. Each change is against the index, and nothing is staged."""
        blobs, staged = self.run("hash-object", "-w", "--", *paths).split(), self.blobs(None, paths)
        return [Change(path, staged.get(path), blob) for path, blob in zip(paths, blobs, strict=True)]

    def stage(self, changes: Iterable[Change], env: Mapping[str, str] | None = None) -> None:
        if info := index_info(changes):
            self.run("update-index", "-z", "--index-info", stdin=info, env=env)

    def others(self, paths: Sequence[str], *, ignored: bool) -> list[str]:
        """Files that git does not track: those that it ignores, or those that it does not."""
        flags = ["--ignored"] if ignored else []
        return self.run("ls-files", "-z", "--others", "--exclude-standard", *flags, "--", *paths).split("\0")[:-1]

    def ignores(self, path: str) -> bool:
        return bool(self.run("check-ignore", "--", "./" + path, env={"GIT_LITERAL_PATHSPECS": "0"}, allow=[1, 128]))


def _listing(commit: str | None, paths: Sequence[str]) -> tuple[str, ...]:
    command = ["ls-tree", "-r", commit] if commit else ["ls-files", "--stage"]
    return *command, "-z", "--", *(paths if len(paths) < 100 else [])


def _size(reader: "Process", name: str) -> int | None:
    """Of the object that comes next; None if this clone lacks it."""
    if not (head := reader.stdout.readline()).endswith(b"\n"):
        raise _cut_short(name)
    return None if head.endswith(b" missing\n") else int(head.split()[2])


def _content(reader: "Process", name: str, size: int) -> bytes:
    if len(data := reader.stdout.read(size + 1)) <= size:
        raise _cut_short(name)
    return data[:-1]


def _cut_short(name: str) -> GitError:
    """git was killed, or has met damage."""
    return GitError(f"git could not read object {name}; if that happens again, check the repository with: git fsck")


def _changes(diff: str) -> list[Change]:
    fields, changes = iter(diff.split("\0")[:-1]), []
    for field in fields:
        _, mode, before, after, status = field.split()
        path = next(fields)
        if status.startswith("R"):
            changes += [Change(path, before, None), Change(next(fields), None, after, mode, path)]
        elif status != "U":
            changes.append(Change(path, blob_or_none(before), blob_or_none(after), mode))
    return changes


def blob_or_none(name: str) -> str | None:
    return name if name.strip("0") else None


def index_info(changes: Iterable[Change]) -> bytes:
    """Input for `git update-index -z --index-info` that makes each path its `after`."""
    lines = []
    for change in changes:
        if change.after:
            lines.append(f"{change.mode} {change.after}\t{change.path}\0")
        elif change.before:
            lines.append(f"0 {change.before}\t{change.path}\0")
    return "".join(lines).encode("utf-8", "surrogateescape")
