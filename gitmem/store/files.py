"""Reading and writing files below a root, without ever following a link out of it."""

import os
from pathlib import Path

from gitmem.core.decoding import MAX_FILE_BYTES, TOO_LARGE
from gitmem.core.problems import GitmemError, Unreadable


def inside(root: Path, path: str) -> Path:
    file = root
    for part in path.split("/"):
        file = file / part
        if part == ".." or file.is_symlink():
            raise GitmemError(f"{path}: goes through a symbolic link or `..`, which gitmem does not follow")
    return file


def read(file: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        with file.open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES:
                raise Unreadable(None, TOO_LARGE)
            return stream.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Unreadable(None, f"cannot be read: {error.strerror}") from None


def write(file: Path, data: bytes) -> None:
    """All or nothing: a reader never sees half a file."""
    draft = file.with_name(f".gitmem-{os.getpid()}.tmp")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(data)
        if file.exists():
            draft.chmod(file.stat().st_mode)
        draft.replace(file)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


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
