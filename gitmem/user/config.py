"""The user's own settings.

Whatever can run a program, redirect a key or read outside the repository is set here, where no clone can.
"""

import os
from pathlib import Path

from gitmem.core.toml import Table, load


def file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "gitmem" / "config.toml"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gitmem"


def read() -> Table:
    path = file()
    return load(str(path), path.read_bytes() if path.is_file() else b"")
