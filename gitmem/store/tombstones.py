"""The tombstones of the working tree. They hold for the past too, so `--at` and `log` go by them as well."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.store import files

if TYPE_CHECKING:
    from gitmem.core.tombstones import Tombstones

FOLDER = "bank/ledger/forgotten"


def names(root: Path | str) -> tuple[str, ...]:
    """Each is a hash of its file. A cache that depends on them starts afresh, and so keeps no trace of the text."""
    try:
        return tuple(sorted(name for name in os.listdir(f"{root}/{FOLDER}") if name.isalnum()))
    except (FileNotFoundError, NotADirectoryError):
        return ()


def load(root: Path | str) -> "Tombstones | None":
    """None where nothing was ever forgotten."""
    return _read(Path(root), found) if (found := names(root)) else None


@lru_cache(maxsize=4)
def _read(root: Path, found: tuple[str, ...]) -> "Tombstones":
    from gitmem.core import tombstones

    return tombstones.parse(files.read(files.inside(root, f"{FOLDER}/{name}")) or b"" for name in found)
