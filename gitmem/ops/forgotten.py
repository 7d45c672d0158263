"""Committing the notes that were written and then left. Nobody is there to ask, so in any doubt a note stays."""

import os
import re
import signal
import stat
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from gitmem.core import alarms
from gitmem.core.decoding import decode
from gitmem.core.problems import Unreadable
from gitmem.core.text import count
from gitmem.git import journal
from gitmem.git.repo import FILE, Change, Repo
from gitmem.index import scan
from gitmem.ops import writing
from gitmem.ops.learning import reading
from gitmem.store import files
from gitmem.store.draft import Draft, Report
from gitmem.store.workspace import Workspace

BATCH = 200  # notes to a commit
RETRY_SECONDS = 2
EDITOR_SECONDS = 600  # a commit that was begun longer ago is taken to be given up


class _Note(NamedTuple):
    stamp: str
    mode: str
    is_partly_staged: bool


class Forgotten:
    """A note's quiet time counts from when it was first seen as it is, not from its mtime.

    Otherwise a commit that someone undoes would be made again at once.
    """

    def __init__(self, quiet_seconds: float) -> None:
        self.quiet_seconds = quiet_seconds
        self.due: float | None = None  # when to look again, even if nothing changes
        self._since: dict[tuple[str, _Note], float] = {}

    def commit(self, workspace: Workspace) -> tuple[list[str], Report]:
        """Those that have been quiet for long enough. The report has no commit if there were none."""
        self.due, now = None, time.monotonic()
        self._since = {item: self._since.get(item, now) for item in _uncommitted(workspace).items()}
        times = {item: since + self.quiet_seconds for item, since in self._since.items()}
        self.due = min((at for at in times.values() if at > now), default=None)
        ripe = {
            path: note for (path, note), at in sorted(times.items()) if at <= now and _is_fit(workspace, path, note)
        }
        if not ripe:
            return [], Report()
        if obstacle := _obstacle(workspace.repo):
            workspace.warn(f"notes are not committed while {obstacle}")
            self.due = now + RETRY_SECONDS
            return [], Report()
        if len(ripe) > BATCH:
            self.due = now
        with writing.turn(workspace), _uninterrupted():
            # The turn may have been long in coming.
            still = {} if _obstacle(workspace.repo) else _uncommitted(workspace)
            notes = {path: note for path, note in list(ripe.items())[:BATCH] if still.get(path) == note}
            return _commit(workspace, notes)


def _uncommitted(workspace: Workspace) -> dict[str, _Note]:
    """New and changed notes. One that is moved, untracked on purpose or in conflict is the user's business."""
    places = [workspace.prefix + path or "." for path in (*workspace.settings.notes, "MEMORY.md")]
    flags = ["--porcelain=v2", "-z", "--untracked-files=all", "--renames", "--ignore-submodules"]
    # With git's optional lock on the index, a command of the user's could fail.
    out = workspace.repo.run("status", *flags, "--", *places, env={"GIT_OPTIONAL_LOCKS": "0"})
    rows, states = iter(out.split("\0")), []
    for row in rows:
        if row.startswith("? "):
            states.append((row[2:], ".A", FILE))
        elif row.startswith("1 "):
            fields = row.split(" ", 8)
            states.append((fields[8], fields[1], fields[5]))
        elif row.startswith("2 "):
            next(rows)  # where it was moved from
    found, mentions = {}, Counter(path for path, _, _ in states)
    for tracked, state, mode in states:
        path = tracked.removeprefix(workspace.prefix)
        is_note = workspace.settings.role(path) == "note" and files.has_usable_name(path)
        if is_note and mentions[tracked] == 1 and set(state) <= set(".AM") and (stamp := _stamp(workspace, path)):
            found[path] = _Note(stamp, mode, is_partly_staged="." not in state)
    return found


def _stamp(workspace: Workspace, path: str) -> str | None:
    """None for a link, and for a file that is gone or was emptied, which is as good as deleting it."""
    with suppress(OSError):
        info = os.lstat(workspace.root / path)
        return scan.stamp(info) if stat.S_ISREG(info.st_mode) and info.st_size else None
    return None


def _is_fit(workspace: Workspace, path: str, note: _Note) -> bool:
    cause = "only a part of it is staged" if note.is_partly_staged else _fault(workspace, path)
    if cause:
        workspace.warn(f"{path} is not committed: {cause}")
    return not cause


def _fault(workspace: Workspace, path: str) -> str | None:
    try:
        text = decode(path, data := files.read(workspace.root / path) or b"")[0]
    except Unreadable as error:
        return error.at(path).message
    if re.search(r"(?m)^(?:<{7}|>{7})(?: |$)", text):
        return "it has conflict markers"
    if found := [alarm for alarm in alarms.in_file(path, data) if alarm.code not in workspace.settings.allow]:
        return f"line {found[0].line} looks like a credential"
    return None


def _obstacle(repo: Repo) -> str | None:
    def changed(name: str) -> float:
        with suppress(OSError):
            return (repo.git_dir / name).stat().st_mtime
        return 0

    if unfinished := repo.unfinished() or (changed("SQUASH_MSG") and "merge"):
        return f"a {unfinished} is in progress"
    if not repo.run("symbolic-ref", "-q", "HEAD", allow=[1]):
        return "HEAD is detached"
    if changed("index.lock"):
        return "git's index is locked"
    # git holds no lock while its hooks run or its editor is open, and would refuse that commit if HEAD had moved.
    is_in_hook = (entry := journal.read(repo)) and entry.head == repo.head()
    begun = max(changed("COMMIT_EDITMSG"), changed("gitmem-journal") if is_in_hook else 0)
    if begun > max(changed("logs/HEAD"), time.time() - EDITOR_SECONDS):
        return "another commit seems to be under way"
    return None


def _commit(workspace: Workspace, notes: dict[str, _Note]) -> tuple[list[str], Report]:
    stored = workspace.repo.from_disk([workspace.prefix + path for path in notes]) if notes else []
    # Only what was checked is committed, and not what has been written since.
    changes = {
        path: change._replace(mode=note.mode)
        for (path, note), change in zip(notes.items(), stored, strict=True)
        if _stamp(workspace, path) == note.stamp
    }
    # git also reports a file as changed if only its line ends are, which it would not store.
    in_head = workspace.repo.blobs(head, [c.path for c in changes.values()]) if (head := workspace.repo.head()) else {}
    changes = {path: change for path, change in changes.items() if in_head.get(change.path) != change.after}
    if not changes:
        return [], Report()

    def work(draft: Draft) -> list[Change]:
        reading.read_notes(draft, draft.committed.take(list(changes.values()))[0])
        return list(changes.values())

    title = f"save {next(iter(changes)) if len(changes) == 1 else count(len(changes), 'note')}"
    return list(changes), writing.commit(workspace, title, work)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Stopping between the move of HEAD and the update of the index would leave the commit looking undone."""
    caught: list[int] = []
    before = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])
