"""`transcripts`: which hosts' transcripts this clone follows, and copying what is new in them to be searched."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from gitmem.core.problems import GitmemError, Progress, Warn
from gitmem.ops.opening import expected_errors, opened
from gitmem.store import files
from gitmem.store.workspace import Workspace

# A search comes through here, and imports the rest only for someone who has opted in.
if TYPE_CHECKING:
    from gitmem.hosts.transcript import Cursor, Transcript
    from gitmem.store.session_copies import Copies, Origin

HOSTS = ("claude-code", "openclaw")


class Reader(Protocol):
    """A module in `hosts/`."""

    def folder_of(self, project: Path) -> Path: ...
    def watched(self, folder: Path) -> list[Path]: ...
    def changed(self, folder: Path, cursors: dict[str, Cursor]) -> list[Transcript]: ...


@dataclass(frozen=True)
class Source:
    host: str
    folder: str
    followed: bool  # False if only flushes have saved from it
    files: int  # in .memory/sessions
    added: int  # turns, by this run


def opt_in(start: Path, host: str, project: Path | None, warn: Warn, *, folder: Path | None = None) -> None:
    """Follow the transcripts of a project, by default this one, or those in `folder`. Nothing is copied yet."""
    from gitmem.store import session_copies

    with opened(start, warn) as workspace:
        if folder and not folder.is_dir():
            raise GitmemError(f"{folder}: no such folder")
        origin = _origin(workspace, host, project, folder)
        _reader(host).changed(Path(origin.folder), {})  # what cannot be read is refused now, and not at each search
        with workspace.lock("transcripts"):
            _choose(workspace, list(dict.fromkeys([*_chosen(workspace), origin])))
        with session_copies.opened(workspace, origin):
            pass


def opt_out(start: Path, host: str, project: Path | None, warn: Warn, *, folder: Path | None = None) -> None:
    """Stop following them, and delete their copies, flushed ones too. With no project or folder, all of the host's."""
    from gitmem.store import session_copies

    with opened(start, warn) as workspace, workspace.lock("transcripts"):
        _reader(host)
        named = _origin(workspace, host, project, folder) if project or folder else None
        chosen = _chosen(workspace)
        gone = {o for o in (*chosen, *session_copies.origins(workspace)) if o.host == host and named in (None, o)}
        _choose(workspace, [origin for origin in chosen if origin not in gone])
        for origin in gone:
            session_copies.delete(workspace, origin)


def catch_up(workspace: Workspace) -> int:
    """Copy what is new, and return the number of turns. What cannot be read is a warning, and is tried again."""
    with _only_warning(workspace):
        return sum(_catch_up(workspace, origin) for origin in _chosen(workspace))
    return 0


def folders(workspace: Workspace) -> list[Path]:
    """Where the followed transcripts are written, as far as those folders exist yet."""
    with _only_warning(workspace):
        found = (_reader(origin.host).watched(Path(origin.folder)) for origin in _chosen(workspace))
        return [folder for some in found for folder in some if folder.is_dir()]
    return []


def report(start: Path, warn: Warn, progress: Progress) -> list[Source]:
    """Catch up, also with the labels that a flush could not commit, and say what there is."""
    from gitmem.index.recovery import with_catalog
    from gitmem.ops import flushing
    from gitmem.store import session_copies

    with opened(start, warn, progress) as workspace:
        added = {origin: _catch_up(workspace, origin) for origin in _chosen(workspace)}
        flushing.commit_labels(workspace)
        with_catalog(workspace, lambda _: None)  # here, with progress, and not in the agent's next search
        return [
            Source(*origin, origin in added, len(session_copies.paths(workspace, origin)), added.get(origin, 0))
            for origin in dict.fromkeys([*added, *session_copies.origins(workspace)])
        ]


def copy(copies: Copies, transcript: Transcript) -> int:
    from gitmem.hosts.transcript import Cursor

    batches = transcript.read(Cursor(*copies.cursor(transcript.name)), copies.workspace.warn)
    return sum(copies.add(transcript.name, transcript.session, turns, cursor) for turns, cursor in batches)


def _catch_up(workspace: Workspace, origin: Origin) -> int:
    """The lock is taken for one transcript at a time, so that a flush does not wait for a long first reading."""
    from gitmem.hosts.transcript import Cursor
    from gitmem.store import session_copies

    added = 0
    with _only_warning(workspace):
        with session_copies.opened(workspace, origin) as copies:
            cursors = {name: Cursor(*cursor) for name, cursor in copies.cursors().items()}
        changed = _reader(origin.host).changed(Path(origin.folder), cursors)
        for done, transcript in enumerate(changed):
            workspace.progress("Reading transcripts", done, len(changed))
            with workspace.lock("transcripts"):
                if origin not in _chosen(workspace):  # it has just been removed
                    break
                try:
                    with session_copies.opened(workspace, origin) as copies:
                        added += copy(copies, transcript)
                except OSError as error:  # of one file; a database's error ends the loop
                    workspace.warn(f"{error.filename or transcript.name}: {error.strerror}")
        workspace.progress("Reading transcripts", len(changed), len(changed))
    return added


@contextmanager
def _only_warning(workspace: Workspace) -> Iterator[None]:
    try:
        with expected_errors():
            yield
    except GitmemError as error:
        workspace.warn(f"transcripts were not read: {error}")


def _reader(host: str) -> Reader:
    if host not in HOSTS:
        raise GitmemError(f"gitmem reads the transcripts of {' and '.join(HOSTS)}, not of {host!r}")
    return cast(Reader, import_module(f"gitmem.hosts.{host.replace('-', '_')}_transcripts"))


def _origin(workspace: Workspace, host: str, project: Path | None, folder: Path | None) -> Origin:
    """The folder is settled now, as a server that the host starts may not get the variables that moved it."""
    from gitmem.store.session_copies import Origin

    project = project or (workspace.root if host == "openclaw" else workspace.repo.root)
    return Origin(host, str((folder or _reader(host).folder_of(project.resolve())).resolve()))


def _file(workspace: Workspace) -> Path:
    """Inside `.git`, where no clone or pull can put it. Its name has no hash, whose import a search would feel."""
    return workspace.repo.common_dir / "gitmem" / "transcripts" / workspace.prefix / "followed.json"


def _chosen(workspace: Workspace) -> list[Origin]:
    if not (data := files.read(file := _file(workspace))):
        return []
    from gitmem.store.session_copies import Origin

    try:
        return [Origin(*map(str, origin)) for origin in json.loads(data)]
    except (ValueError, TypeError):
        raise GitmemError(f"{file} is damaged; delete it, and run `gitmem transcripts --add HOST` again") from None


def _choose(workspace: Workspace, origins: list[Origin]) -> None:
    if origins:
        files.write(_file(workspace), json.dumps(origins).encode())
    else:
        _file(workspace).unlink(missing_ok=True)
