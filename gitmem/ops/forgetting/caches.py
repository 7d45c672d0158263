"""Clearing `.memory/` of what was forgotten. A database is made anew, as a deleted row stays in its free pages."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from gitmem.core import traces
from gitmem.core.collections import SESSIONS_FOLDER
from gitmem.core.traces import Edit, Traces
from gitmem.index import catalog, snapshots
from gitmem.index.passages import Passages
from gitmem.index.recovery import with_catalog
from gitmem.store import committed, files, history, replies, spare, tombstones, vectors
from gitmem.store.database import discard
from gitmem.store.workspace import Workspace

_CLEARED = "cleared"  # has the names of the tombstones that the caches were last cleared for


def follow(workspace: Workspace) -> None:
    """After another clone's `forget` has arrived."""
    if (names := tombstones.names(workspace.root)) and not set(names) <= set(_cleared(workspace)):
        clear(workspace)


def clear(workspace: Workspace, found: Traces | None = None) -> None:
    """Without `found`, it goes by the tombstones alone."""
    names = tombstones.names(workspace.root)
    _clear_sessions(workspace, found)
    _clear_logs(workspace, found)
    spare.remove(workspace.root, but=workspace.local)
    snapshots.clear(workspace)
    for lock, name in (("committed", committed.FILE), ("catalog", catalog.FILE), ("history", history.FILE)):
        with workspace.lock(lock):
            discard(workspace.local / name)
    with workspace.lock("wordings"):
        for file in (workspace.local / replies.FILE, workspace.state / "wordings.sqlite"):
            discard(file)
    for draft in workspace.state.glob(files.DRAFTS):  # the writers that are alive fall back on another folder
        draft.unlink(missing_ok=True)
    with workspace.lock("embed"):
        wanted = with_catalog(workspace, lambda index: Passages(index).all_keys(), thorough=True)
        for identity in vectors.others(workspace, []):
            vectors.keep_only(workspace, identity, wanted)
    files.write(files.inside(workspace.state, _CLEARED), "\n".join(names).encode())


def _cleared(workspace: Workspace) -> list[str]:
    return (files.read(files.inside(workspace.state, _CLEARED)) or b"").decode(errors="replace").split()


def _clear_sessions(workspace: Workspace, found: Traces | None) -> None:
    gone = tombstones.load(workspace.root)

    def edits(file: Path, data: bytes) -> list[Edit]:
        lines = enumerate(data.decode(errors="replace").split("\n"), 1)
        said = [Edit(n, line) for n, line in lines if gone and line.startswith("- ") and gone.has_words(line[2:])]
        return [*(found.in_file(file.name, data, is_note=True) if found and found.may_be_in(data) else []), *said]

    with workspace.lock("sessions"):
        _blank(files.inside(workspace.root, SESSIONS_FOLDER).glob("*/*/*.md"), edits)


def _clear_logs(workspace: Workspace, found: Traces | None) -> None:
    def edits(file: Path, data: bytes) -> list[Edit]:
        text = data.decode("utf-8", "surrogateescape")
        if found:
            return found.in_message(text, is_summary=True)
        named = ((n, line, re.search(r" \(.*\)", line)) for n, line in enumerate(text.split("\n"), 1))
        return [Edit(n, line, ((names[0], ""),)) for n, line, names in named if names]

    logs = [*files.inside(workspace.state, "logs").glob("*"), *workspace.state.glob("last-*")]
    _blank([*logs, workspace.repo.git_dir / "COMMIT_EDITMSG"] if found else logs, edits)


def _blank(paths: Iterable[Path], edits: Callable[[Path, bytes], list[Edit]]) -> None:
    """With spaces, and keeping its time: a session is flushed from an offset, and a commit's message shows its age."""
    for file in paths:
        if file.is_symlink() or not file.is_file():
            continue
        before, data = file.stat(), file.read_bytes()
        lines = traces.byte_lines(data)
        for index, cuts in traces.cuts(data, edits(file, data)).items():
            for start, end, _ in cuts:
                line = lines[index]
                lines[index] = line[:start] + re.sub(rb"[^\n]", b" ", line[start:end]) + line[end:]
        if (blanked := b"".join(lines)) != data:
            files.write(file, blanked)
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
