"""Spare folders for a workspace's caches, for when `.memory/` is read-only or its disk is full."""

import errno
import fcntl
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.core.problems import GitmemError
from gitmem.core.text import digest

_LITTLE_BYTES = 1 << 18
_SEEDS = (("catalog", "tantivy"), ("history",), ("committed",))
_UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM, errno.EIO)
_SQLITE = {3: errno.EPERM, 8: errno.EROFS, 10: errno.EIO, 13: errno.ENOSPC, 14: errno.EACCES}  # by its primary codes


def folders(root: Path) -> list[Path]:
    """In the user's cache; among the temporary files, for a sandbox; and in memory, for a machine with one disk."""
    from gitmem.user import config

    others = filter(None, [os.environ.get("TMPDIR") or "/tmp", os.environ.get("XDG_RUNTIME_DIR")])
    places = [Path(other) / f"gitmem-{os.getuid()}" for other in others]
    with suppress(RuntimeError):  # there is no home
        places.insert(0, config.cache_folder() / "workspaces")
    return [place / digest(root) for place in places]


def usable(root: Path) -> Iterator[Path]:
    """Each is made when it is asked for. They hold the text of notes, so only the user may enter."""
    for folder in folders(root):
        try:
            if is_full(next(filter(Path.exists, folder.parents))):
                continue
            folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not _is_private(folder.parent):
                continue
            folder.mkdir(0o700, exist_ok=True)
        except OSError:
            continue
        if os.access(folder, os.W_OK):
            yield folder


def remove(root: Path, *, but: Path | None = None) -> None:
    from shutil import rmtree

    for folder in folders(root):
        if folder != but and os.path.isdir(folder) and _is_private(folder.parent):
            rmtree(folder, ignore_errors=True)


def seed(source: Path, folder: Path) -> None:
    """A cache catches up by itself, so a copy of one that cannot be written saves reading every file again."""
    from shutil import copy, copytree

    for name, *parts in _SEEDS:
        file, draft = f"{name}.sqlite", folder / f"{name}.draft"
        with (
            suppress(OSError),
            open(source / f"{name}.lock", "rb") as theirs,
            open(folder / f"{name}.lock", "ab") as ours,
        ):
            if (folder / file).exists() or (source / file).is_symlink():
                continue
            for lock in (theirs, ours):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if (folder / file).exists() or (source / f"{file}-journal").exists():
                continue
            for part in parts:
                copytree(source / part, folder / part, symlinks=True, dirs_exist_ok=True)
            copy(source / file, draft)
            for path in (draft, *(p for part in parts for p in (folder / part, *(folder / part).iterdir()))):
                if not path.is_symlink():
                    path.chmod(0o700 if path.is_dir() else 0o600)
            draft.replace(folder / file)


def is_unwritable(error: BaseException, place: Path | None = None) -> bool:
    """Whether the fault is with a place, or with this one, and not with what is in a file."""
    named = getattr(error, "filename", None)
    return _number(error) in _UNWRITABLE and not (place and named and not Path(named).is_relative_to(place))


def is_full(folder: Path) -> bool:
    room = os.statvfs(folder)
    return room.f_blocks > 0 and (room.f_bavail if os.geteuid() else room.f_bfree) * room.f_frsize < _LITTLE_BYTES


def complaint(folder: Path, error: BaseException) -> str:
    """SQLite calls many a full disk an I/O error."""
    number = errno.ENOSPC if is_full(folder.parent) else _number(error) or errno.EIO
    return f"{folder} cannot be written, and no other folder for caches can: {os.strerror(number).lower()}"


def _number(error: BaseException) -> int | None:
    """The system's error behind one of Python's, SQLite's or tantivy's, which has it only in its message."""
    if isinstance(error, OSError):
        return error.errno
    if code := getattr(error, "sqlite_errorcode", None):
        return _SQLITE.get(code & 0xFF)
    if isinstance(error, GitmemError):  # it may quote one, but has been dealt with
        return None
    if found := re.search(r"\(os error (\d+)\)|Os \{ code: (\d+)", str(error)):
        return int(found[1] or found[2])
    return errno.EIO if "io::Error most likely" in str(error) else None


def _is_private(folder: Path) -> bool:
    info = folder.lstat()
    return stat.S_ISDIR(info.st_mode) and info.st_uid == os.getuid() and not info.st_mode & 0o022
