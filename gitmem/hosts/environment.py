"""The variables that move a host's folders, for its settings and its transcripts alike."""

import os
from pathlib import Path


def from_environment(name: str) -> Path | None:
    value = os.environ.get(name, "").strip()
    return Path(value).expanduser().absolute() if value else None


def openclaw_home() -> Path:
    return from_environment("OPENCLAW_HOME") or Path.home()


def openclaw_state() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile in ("", "default") else f".openclaw-{profile}"
    return from_environment("OPENCLAW_STATE_DIR") or openclaw_home() / name
