"""The user's own settings.

Whatever can run a program, redirect a key or read outside the repository is set here, where no clone can.
"""

import os
from pathlib import Path

from gitmem.core.toml import MAX_BYTES, Table, load

OF_MODELS = ("model", "embedding")


def file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "gitmem" / "config.toml"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gitmem"


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "gitmem"


def read() -> Table:
    path = file()
    if not path.is_file():
        return load(str(path), b"")
    with path.open("rb") as stream:
        return load(str(path), stream.read(MAX_BYTES + 1))
