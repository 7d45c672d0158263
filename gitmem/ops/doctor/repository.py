"""Whether git can commit here, and calls gitmem when it does."""

import os
import time
from contextlib import suppress
from pathlib import Path

from gitmem.git import hooks, journal, locks, processes
from gitmem.ops import setup
from gitmem.ops.doctor.findings import Finding, Result, found
from gitmem.store import files, landing, spare
from gitmem.store.workspace import Workspace


def check_git(workspace: Workspace) -> Result:
    repo = workspace.repo
    findings = [finding for lock in locks.present(repo) if (finding := _of_lock(workspace, lock))]
    if landing.is_abandoned(repo):
        message = "a commit was cut short before its entries were in the working tree"
        findings.append(found(_shown(workspace, journal.file(repo)), message, _recover))
    if workspace.obstacle():
        return "read-only: searching and reading work, and nothing can be written", findings
    if spare.is_full(workspace.root):
        findings.append(found(".", "the disk is full, so nothing can be written; make room"))
    unfinished = repo.unfinished()
    return f"a {unfinished} is in progress" if unfinished else "free to commit", findings


def check_hooks(workspace: Workspace) -> Result:
    repo, findings = workspace.repo, []
    folder, home = _shown(workspace, hooks.folder(repo)), repo.common_dir / "gitmem"
    if not hooks.are_installed(repo, workspace.name):
        findings.append(found(folder, "the hooks do not call gitmem, so commits make no entries", _install))
    elif any(hooks.read_file(home / s.name) not in (b"", s.read_bytes()) for s in files.shipped("hooks").iterdir()):
        findings.append(found(_shown(workspace, home), "the hooks' scripts are not those of this gitmem", _install))
    elif not all(hooks.read_file(home / name) for name in ("run", "push")):
        findings.append(found(_shown(workspace, home), "the hooks' scripts are missing", _install))
    if not setup.has_driver(workspace):
        message = "the merge driver is missing or outdated, so a pull can stop on gitmem's own files"
        findings.append(found(_shown(workspace, repo.common_dir / "config"), message, _install))
    return f"in {folder}, with the merge driver", findings


def _of_lock(workspace: Workspace, lock: Path) -> Finding | None:
    """None for one that is only passing."""
    repo, path = workspace.repo, _shown(workspace, lock)
    with suppress(FileNotFoundError):
        time.sleep(min(locks.YOUNG_SECONDS, max(0, lock.lstat().st_mtime + locks.YOUNG_SECONDS - time.time())) * 1.1)
        if locks.is_dead(repo, lock):
            return found(path, "was left by a git that was killed, and stops every commit", _recover)
        holders = processes.may_hold(repo, lock)
        if holders and time.time() - lock.lstat().st_mtime > landing.PATIENCE_SECONDS:
            return found(path, f"stops every commit; let process {holders[0]} finish, which may hold it")
        if not holders and os.path.lexists(lock):
            advice = "if no git runs in another container or on another machine either, delete it"
            return found(path, f"stops every commit, and no process here holds it; {advice}")
    return None


def _recover(workspace: Workspace) -> None:
    landing.recover(workspace.repo, lambda message: None)  # the second look says what came of it


def _install(workspace: Workspace) -> None:
    hooks.install(workspace.repo, workspace.name, files.shipped("hooks"))
    setup.install_driver(workspace)
    workspace.tell_hooks()


def _shown(workspace: Workspace, path: Path) -> str:
    return files.display_name(os.path.relpath(path, workspace.root))
