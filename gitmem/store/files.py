"""Reading and writing files below a root, without ever following a link out of it."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem.core.decoding import MAX_FILE_BYTES, TOO_LARGE
from gitmem.core.problems import GitmemError, Unreadable

DRAFTS = ".gitmem-*.tmp"


def inside(root: Path, path: str) -> Path:
    file = root
    for part in path.split("/"):
        file = file / part
        if part == ".." or file.is_symlink():
            raise GitmemError(f"{path}: goes through a symbolic link or `..`, which gitmem does not follow")
    return file


def read(file: Path | str) -> bytes | None:
    """None if there is no such file."""
    try:
        with open(file, "rb", buffering=0) as stream:
            if os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES:
                raise Unreadable(None, TOO_LARGE)
            return stream.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Unreadable(None, f"cannot be read: {error.strerror}") from None


def write(file: Path, data: bytes, mode: int = 0o666) -> None:
    """All or nothing, and at no moment more readable than the file was. `mode` is for a new file.

    In a workspace it is drafted in `.memory/`, so that a kill leaves nothing behind that git would see.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    with _naming(file):
        for folder in file.parents:
            if os.path.isfile(f"{folder}/.memory/.gitignore") and not os.path.islink(f"{folder}/.memory"):
                with suppress(OSError):  # it may be on another disk
                    return _write_through(folder / ".memory", file, data, mode)
                break
        _write_through(file.parent, file, data, mode)


def _write_through(folder: Path, file: Path, data: bytes, mode: int) -> None:
    draft = folder / DRAFTS.replace("*", os.urandom(6).hex())
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if file.exists():
                draft.chmod(file.stat().st_mode)
            stream.write(data)
        draft.replace(file)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def append(file: Path, data: bytes) -> None:
    """All or nothing, and in place, so that what another program appends at the same moment is not lost."""
    with _naming(file), open(file, "ab", buffering=0) as stream:
        if (written := stream.write(data)) < len(data):
            stream.truncate(stream.tell() - written)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    """An error names the draft, or on a full disk no file at all."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None


def remove(path: Path) -> None:
    """Whatever is there."""
    if path.is_dir() and not path.is_symlink():
        from shutil import rmtree

        rmtree(path)
    else:
        path.unlink(missing_ok=True)


def sweep_drafts(folder: Path) -> None:
    """Those that a kill has left."""
    for draft in folder.glob(DRAFTS):
        with suppress(OSError):
            if time.time() - draft.lstat().st_mtime > 60:
                draft.unlink()


def shipped(folder: str) -> Path:
    """`hooks/` or `templates/`: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def has_usable_name(path: str) -> bool:
    """False for a name that is not valid UTF-8, which neither YAML nor JSON can hold."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


def display_name(path: str) -> str:
    return path.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


BAD_NAME = "skipped: the file's name is not valid UTF-8; rename it"
LINK = "skipped: a symbolic link, which gitmem does not follow"
