"""Other processes: which `git commit` runs a hook, whether it still runs, and who may be holding one of git's locks."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.git.repo import Repo

PROC = Path("/proc")
UNKNOWN = "unknown"  # the name of any process, where there is no /proc
_OUTERMOST = "pid:[4026531836]"  # the kernel's fixed name for the namespace from which every process is seen
# These run for hours, under an editor or a pager, and take no lock.
_LOCKLESS = (b"cat-file", b"check-attr", b"check-ignore", b"credential-cache--daemon", b"fsmonitor--daemon", b"log")


def committer() -> str:
    """A name for the git that runs this hook, which no process has again, on any machine."""
    pid = os.getppid()
    while found := _stat(pid):
        program, parent, started = found
        if program == "git":
            return f"{_place()} {pid} {started}"
        pid = parent
    return UNKNOWN


def is_running(name: str) -> bool | None:
    """None if that cannot be told from here, as for a process in another container."""
    place, *process = name.split()
    if not process or place != _place():
        return None
    found = _stat(int(process[0]))
    return found is not None and found[2] == process[1]


def may_hold(repo: Repo, lock: Path) -> list[int]:
    """Those that have the lock open, and every git at work here, since git closes a lock that it still holds."""
    if not (PROC / "self").exists():
        return _any_git()
    places, found = _places(repo), (entry for entry in PROC.iterdir() if entry.name.isdecimal())
    return [int(entry.name) for entry in found if _may_hold(entry, places, lock)]


def sees_all_users_of(file: os.stat_result) -> bool:
    """From outside any container, for a file of this user's on a local disk. A network's has no device number."""
    return _place().endswith(_OUTERMOST) and os.geteuid() in (0, file.st_uid) and os.major(file.st_dev) != 0


def boot_time() -> float:
    with suppress(OSError, IndexError):
        return float((PROC / "stat").read_text().split("\nbtime ")[1].split()[0])
    return 0


def _places(repo: Repo) -> list[Path]:
    """Where a git at work on this repository is. One in another worktree can lock this one's branch."""
    common = repo.common_dir.resolve()
    places = [repo.root.resolve(), common, *([common.parent] if common.name == ".git" else [])]
    for pointer in common.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            places.append((pointer.parent / os.fsdecode(pointer.read_bytes().strip())).parent.resolve(strict=True))
    return places


def _may_hold(process: Path, places: list[Path], lock: Path) -> bool:
    if not (found := _stat(int(process.name))):
        return False
    if not (found[0] == "git" or found[0].startswith("git-")):
        return os.path.realpath(lock) in _open_files(process)
    try:
        words = (process / "cmdline").read_bytes().split(b"\0")
        if _is_lockless(words[1:]):
            return False
        told = b"\0".join([b"", *words, (process / "environ").read_bytes()])
        named = re.findall(rb"\0(?:GIT_DIR=|--git-dir[=\0])([^\0]+)", told)
        for path in (process / "cwd", *(process / "cwd" / os.fsdecode(name) for name in named)):
            # A container has other paths for the same folders.
            if any(map(path.resolve().is_relative_to, places)) or (path.exists() and any(map(path.samefile, places))):
                return True
        return False
    except PermissionError:  # it is another user's, and could be anywhere
        return True
    except OSError:
        return False


def _open_files(process: Path) -> Iterator[str]:
    with suppress(OSError):
        for link in (process / "fd").iterdir():
            with suppress(OSError):
                yield os.readlink(link)


def _any_git() -> list[int]:
    from subprocess import run

    listed = run(["ps", "-A", "-o", "pid=", "-o", "args="], capture_output=True).stdout
    rows = (line.split() for line in listed.splitlines())
    gits = (row for row in rows if row[1:] and os.path.basename(row[1]) == b"git")
    return [int(row[0]) for row in gits if not _is_lockless(row[2:])]


def _is_lockless(args: list[bytes]) -> bool:
    return any(command in _LOCKLESS for command in (args[2:3] if args[:1] == [b"-C"] else args[:1]))


def _stat(pid: int) -> tuple[str, int, str] | None:
    """The program, the parent and the time of the start. None for a process that has ended."""
    try:
        head, _, tail = (PROC / f"{pid}/stat").read_bytes().decode(errors="replace").rpartition(")")
        fields = tail.split()
        return None if fields[0] in "ZX" else (head.partition("(")[2], int(fields[1]), fields[19])
    except (OSError, IndexError):
        return None


def _place() -> str:
    """Within which a process's number means something."""
    try:
        return (PROC / "sys/kernel/random/boot_id").read_text().strip() + os.readlink(PROC / "self/ns/pid")
    except OSError:
        return UNKNOWN
