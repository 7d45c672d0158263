"""The whole of `setup HOST`. Every file is read and merged before the first is written."""

import os
from pathlib import Path

from gitmem.core.problems import GitmemError, Progress, Unreadable, Warn
from gitmem.core.records import record
from gitmem.core.text import digest
from gitmem.git.repo import find_root
from gitmem.hosts import claude_code, codex, cursor, files, launching, openclaw
from gitmem.hosts.plan import Options, Request, Target
from gitmem.ops import opening, setup, transcripts
from gitmem.ops.wiring import applying, diffs, launcher, merging, places, receipts
from gitmem.ops.wiring.applying import Edit
from gitmem.store.workspace import read_settings

_PLANS = {host.NAME: host.plan for host in (claude_code, openclaw, codex, cursor)}


@record
class FileChange:
    path: Path
    action: str  # created, changed or deleted
    diff: str


@record
class Wiring:
    """What `setup` did, or would do."""

    host: str
    project: Path | None  # None for all of the user's
    memory: Path | None  # None after an undo
    new_workspace: bool
    transcripts: bool  # whether they are indexed; after an undo, whether they were
    files: list[FileChange]
    advice: list[str]


def run(
    host: str,
    *,
    project: Path | None,
    memory: Path | None,
    undo: bool,
    dry_run: bool,
    warn: Warn,
    progress: Progress,
    **flags: bool,
) -> Wiring:
    with opening.expected_errors():
        request = places.request(host, Options(**flags), project, memory)
        is_new = not undo and places.workspace(request.memory) is None
        if is_new and request.memory == Path.home().resolve():
            raise GitmemError("there is no workspace here; name a folder for one, as in: gitmem -C ~/memory setup")
        if not (undo or is_new):
            read_settings(request.memory)  # which refuses a newer format
        scope = None if request.options.user else request.project
        owner = receipts.owner(host, scope)
        plan = _PLANS[host](request)
        targets = [*plan.targets, launcher.target()]
        merged = _merge([target.withdrawn() for target in targets] if undo else targets, request, owner, warn)
        receipt = _transcripts(owner, request, undo)
        # A receipt goes first, so that a crash cannot lose a value that was replaced.
        edits = [edit for pair in merged for edit in (pair if undo else pair[::-1])] + [receipt]
        edits = [edit for edit in edits if edit.before != edit.after]
        for edit in edits:
            with files.naming(edit.file):
                applying.check(edit)
        if not dry_run:
            with applying.applied(edits):
                if is_new:  # after the instructions, so that it does not write a second set into AGENTS.md
                    setup.init(request.memory, opening.listener(warn, progress), dry_run=False, for_host=True)
                _opt(receipt, host, request, warn)
            if request.options.transcripts and not undo:  # here, with progress, and not in the agent's first search
                transcripts.report(request.memory, warn, progress)
    changes = [_shown(edit) for edit, _ in merged if edit.before != edit.after]
    if undo:
        return Wiring(host, scope, None, False, bool(receipt.before), changes, [])
    if not (is_new or places.has_hooks(request.memory)):
        warn(f"{request.memory} has no git hooks yet, so commits make no entries; run `gitmem init` there")
    return Wiring(host, scope, request.memory, is_new, bool(receipt.after), changes, plan.advice)


def _merge(targets: list[Target], request: Request, owner: str, warn: Warn) -> list[tuple[Edit, Edit]]:
    top = find_root(request.project) or request.project
    by_file: dict[Path, list[Target]] = {}
    for target in targets:
        file = Path(os.path.realpath(target.path))
        if target.cloned and not (file.is_relative_to(top) and ".git" not in file.relative_to(top).parts):
            if target.wanted:
                with files.naming(target.path):
                    raise Unreadable(None, f"is a link to {file}, outside the project's own files; replace the link")
        elif target.wanted or _has_parts(file):
            by_file.setdefault(file, []).append(target)
    merged = []
    for file, same in by_file.items():
        with files.naming(same[0].path):
            merged.append(merging.merge(file, same, owner, warn))
    return merged


def _has_parts(file: Path) -> bool:
    """A file that has nothing to gain or lose is not parsed, so a fault in it stops nothing."""
    data = file.read_bytes() if file.is_file() and file.stat().st_size <= files.MAX_BYTES else b""
    return receipts.place(file).exists() or launching.LAUNCHERS.encode() in data or b" gitmem:" in data


def _transcripts(owner: str, request: Request, undo: bool) -> Edit:
    """A receipt that names the memory which was opted in. Leaving out the flag keeps it: opting out deletes copies."""
    file = receipts.folder() / f"{digest(owner)}.transcripts"
    before = files.raw(file)
    after = os.fsencode(request.memory) if request.options.transcripts else before
    return Edit(file, before, None if undo else after, 0o600)


def _opt(receipt: Edit, host: str, request: Request, warn: Warn) -> None:
    if receipt.after and request.options.transcripts:
        transcripts.opt_in(request.memory, host, request.project, warn)
    if receipt.before and receipt.before != receipt.after and (old := Path(os.fsdecode(receipt.before))).is_dir():
        transcripts.opt_out(old, host, request.project, warn)


def _shown(edit: Edit) -> FileChange:
    action = "created" if edit.before is None else "deleted" if edit.after is None else "changed"
    return FileChange(edit.file, action, diffs.diff(edit))
