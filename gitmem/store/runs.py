"""The log of consolidations, many of which run while nobody watches."""

from datetime import datetime, timedelta

from gitmem.core import secrets
from gitmem.core.problems import GitmemError
from gitmem.core.text import one_line, printable
from gitmem.store import files
from gitmem.store.workspace import Workspace

KEPT_DAYS = 14
_LOGS = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].log"
_LAST_SUCCESS = "logs/last-success"
_BACKLOG = "logs/model-backlog"


def record(workspace: Workspace, summary: str, *, ok: bool) -> None:
    """Add a line to today's log. A log that cannot be written is a warning, and never the failure of the run."""
    now = datetime.now().astimezone()
    time = now.isoformat(timespec="seconds")
    line = f"{time} {'ok' if ok else 'failed'} {printable(one_line(secrets.redact(summary)))}\n"
    try:
        log = files.inside(workspace.state, f"logs/{now.date()}.log")
        log.parent.mkdir(exist_ok=True)
        with log.open("ab") as stream:
            stream.write(line.encode())
        if ok:
            files.write(files.inside(workspace.state, _LAST_SUCCESS), f"{time}\n".encode())
        oldest = str(now.date() - timedelta(days=KEPT_DAYS))
        for file in log.parent.glob(_LOGS):
            if file.stem < oldest:
                file.unlink(missing_ok=True)
    except (OSError, GitmemError) as error:
        workspace.warn(f"this run is not in .memory/logs: {error}")


def last_success(workspace: Workspace) -> str | None:
    """The time of the last run that went well, in ISO 8601."""
    try:
        stored = files.read(files.inside(workspace.state, _LAST_SUCCESS)) or b""
        return datetime.fromisoformat(stored.decode().strip()).isoformat()
    except (ValueError, GitmemError):
        return None


def last_failure(workspace: Workspace) -> str | None:
    """The cause, if the last run in the log failed."""
    newest = max(files.inside(workspace.state, "logs").glob(_LOGS), default=None)
    line = ((newest and files.read(newest)) or b"").decode(errors="replace").rstrip().rpartition("\n")[2]
    _, outcome, cause, *_ = [*line.split(" ", 2), "", ""]
    return cause if outcome == "failed" else None


def note_backlog(workspace: Workspace, statements: int, cause: str | None) -> None:
    """What the last run left waiting for the model. Without a run, nobody has asked for one, and nothing waits."""
    file = files.inside(workspace.state, _BACKLOG)
    if statements:
        files.write(file, f"{statements} {cause or ''}\n".encode("utf-8", "replace"))
    else:
        file.unlink(missing_ok=True)


def backlog(workspace: Workspace) -> tuple[int, str]:
    stored = files.read(files.inside(workspace.state, _BACKLOG)) or b""
    number, _, cause = stored.decode(errors="replace").strip().partition(" ")
    return int(number) if number.isdecimal() else 0, cause
