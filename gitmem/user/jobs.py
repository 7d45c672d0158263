"""The user's scheduled jobs, in their crontab and their systemd units."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Job(NamedTuple):
    place: str
    words: list[str]
    disabled: str | None = None  # the timer that would have to be enabled


def installed() -> list[Job]:
    return [*_in_cron(), *_in_systemd()]


def _in_cron() -> Iterator[Job]:
    with suppress(OSError, subprocess.TimeoutExpired):
        table = subprocess.run(["crontab", "-l"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10).stdout
        for line in os.fsdecode(table).split("\n"):
            yield Job("crontab", _words(line.replace("\\%", "%")))


def _in_systemd() -> Iterator[Job]:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")) / "systemd/user"
    for service in sorted(folder.glob("*.service")):
        timer = f"{service.stem}.timer"
        disabled = None if any(folder.glob(f"*.wants/{timer}")) else timer
        with suppress(OSError):
            for command in re.findall(r"(?m)^ExecStart=(.*)", os.fsdecode(service.read_bytes())):
                yield Job(str(service), _words(command.replace("%%", "%").replace("$$", "$")), disabled)


def _words(command: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(command, comments=True)
    return []
