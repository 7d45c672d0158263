"""Changing several files, all or none."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem.core.problems import Unreadable
from gitmem.core.records import record
from gitmem.hosts import files
from gitmem.store.files import write


@record
class Edit:
    """None stands for no file."""

    file: Path
    before: bytes | None
    after: bytes | None
    mode: int
    vacated: Sequence[str] = ()  # folders to remove if they are empty afterwards


def missing_folders(file: Path) -> list[str]:
    return [str(folder) for folder in file.parents if not folder.exists()]


def check(edit: Edit) -> None:
    """Replacing a file needs only its folder to be writable, but a read-only file is meant to stay as it is."""
    if edit.before is not None and not os.access(edit.file, os.W_OK):
        raise Unreadable(None, "is read-only")
    folder = next(folder for folder in edit.file.parents if folder.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise Unreadable(None, f"cannot be written, as {folder} is {'read-only' if folder.is_dir() else 'no folder'}")


@contextmanager
def applied(edits: list[Edit]) -> Iterator[None]:
    """The files are put back if one of them cannot be written, or if the body fails."""
    made = [folder for edit in edits for folder in missing_folders(edit.file)]
    done: list[Edit] = []
    try:
        for edit in edits:
            with files.naming(edit.file):
                if files.raw(edit.file) != edit.before:  # a running host rewrites its settings
                    raise Unreadable(None, "was written to just now, so run setup again")
            _put(edit, edit.after)
            done.append(edit)
        yield
    except BaseException:
        for edit in reversed(done):
            _put(edit, edit.before)
        _remove_if_empty(made)
        raise
    _remove_if_empty([folder for edit in edits for folder in edit.vacated])


def _put(edit: Edit, data: bytes | None) -> None:
    if data is None:
        edit.file.unlink(missing_ok=True)
    else:
        write(edit.file, data, edit.mode)


def _remove_if_empty(folders: list[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)
