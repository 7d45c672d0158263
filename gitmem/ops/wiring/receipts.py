"""What setup remembers about a file that it edited, for `--undo`. It is kept outside every repository."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gitmem.core.problems import Warn
from gitmem.core.text import digest
from gitmem.hosts.document import Step
from gitmem.user import config


@dataclass(frozen=True)
class Receipt:
    owners: dict[str, list[str]] = field(default_factory=dict)  # each setup that uses the file, and its parts
    written: str = ""  # a digest of the file as setup left it; the steps fit no other text
    steps: list[Step] = field(default_factory=list)
    displaced: dict[str, Any] = field(default_factory=dict)
    was_blank: bool = False  # it was there with nothing in it, so it is not setup's to delete
    folders: list[str] = field(default_factory=list)  # those that setup made

    def encoded(self) -> bytes | None:
        return json.dumps(asdict(self)).encode() if self.owners else None


def owner(host: str, project: Path | None) -> str:
    return f"{host} in {project}" if project else host


def is_gone(owner: str) -> bool:
    """Nobody will undo the setup of a project that was moved or deleted."""
    project = owner.partition(" in ")[2]
    return bool(project) and not os.path.isdir(project)


def folder() -> Path:
    return config.state_folder() / "setup"


def place(file: Path) -> Path:
    return folder() / f"{digest(file)}.json"


def parse(file: Path, data: bytes | None, warn: Warn) -> Receipt:
    try:
        return Receipt(**json.loads(data or b"{}"))
    except (ValueError, TypeError):
        warn(f"{place(file)} is damaged, so values that setup replaced in {file} cannot be restored")
        return Receipt()
