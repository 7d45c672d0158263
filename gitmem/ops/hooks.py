"""What happens in `git commit`: entries go into the index before it, and into the working tree after it."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.core.problems import GitmemError
from gitmem.core.settings import SETTINGS
from gitmem.core.text import count
from gitmem.git import history, hooks, journal
from gitmem.git.journal import Journal
from gitmem.git.repo import Change, Repo
from gitmem.store import landing
from gitmem.store.committed import Committed, with_committed
from gitmem.store.workspace import Listener, Progress, Warn, Workspace

if TYPE_CHECKING:
    from gitmem.store.draft import Draft


def run(hook: str, root: Path, warn: Warn, progress: Progress) -> None:
    repo, listener = Repo(root, in_hook=True), Listener(warn, progress)
    try:
        {"pre-commit": _before, "post-commit": _after}[hook](repo, listener)
    finally:
        repo.close()


def _workspaces(repo: Repo, listener: Listener, *, quiet: bool = False) -> list[Workspace]:
    found = []
    for name in hooks.workspaces(repo):
        try:
            if (repo.root / name / SETTINGS).is_file():
                found.append(Workspace(repo.root / name, listener, repo))
        except GitmemError as error:
            if not quiet:
                listener.warn(f"{error}; notes stay pending until that is fixed")
    return found


def _before(repo: Repo, listener: Listener) -> None:
    """Only the index is read and written. Files would commit unstaged edits, and outlive an aborted commit."""
    head = repo.resolve()
    entry = Journal(head)
    if earlier := journal.read(repo):
        if not landing.settle(repo, earlier, head, listener.warn) and not journal.uses_real_index(repo):
            entry.leftovers = earlier.changes + earlier.leftovers
        journal.clear(repo)
    merging = repo.unfinished() == "merge"  # `git log -S` does not look into a merge commit
    for workspace in [] if merging else _workspaces(repo, listener):
        workspace.tell_hooks()
        if staged := repo.staged(head, workspace.pathspecs()):
            changes, entry.summaries[workspace.name] = with_committed(workspace, head, partial(_learn, staged))
            entry.changes += changes
    journal.write(repo, entry)
    if entry.changes and journal.uses_real_index(repo):
        journal.leave_unstage_order(repo, entry.changes)
    repo.stage(entry.changes)


def _learn(staged: list[Change], committed: Committed) -> tuple[list[Change], str]:
    from gitmem.ops.learning import hand_edits, reading
    from gitmem.store.draft import Draft

    workspace = committed.workspace
    draft = Draft(committed, history.author_day(workspace.repo))
    notes, edits = committed.take(staged)
    paths = (change.path.removeprefix(workspace.prefix) for change in staged)
    draft.problems += committed.problems(paths)
    hand_edits.adopt(draft, edits)
    reading.read_notes(draft, notes)
    return _finish(draft)


def _finish(draft: "Draft") -> tuple[list[Change], str]:
    from gitmem.ops.summary import summarise

    changes, report = draft.changes(), draft.report()
    for problem in report.problems:
        draft.committed.workspace.warn(str(problem))
    return changes, summarise(report)


def _after(repo: Repo, listener: Listener) -> None:
    head, entry = repo.resolve(), journal.read(repo)
    if head is None:
        return
    came = False
    if entry:
        came = landing.settle(repo, entry, head, listener.warn)
        journal.clear(repo)
    parents = repo.parents(head)
    for workspace in _workspaces(repo, listener, quiet=came):
        if entry and came and workspace.name in entry.summaries:
            summary = entry.summaries[workspace.name]
            if entry.head and entry.head not in parents:
                summary = _redo_amended(workspace, parents) or summary
            if summary:
                listener.warn(summary)
        else:
            workspace.tell_hooks()
            if pending := with_committed(workspace, head, Committed.pending_notes):
                listener.warn(f"{count(len(pending), 'note')} pending; run `gitmem consolidate --apply`")
        _refresh_search(workspace)


def _redo_amended(workspace: Workspace, parents: list[str]) -> str | None:
    from gitmem.git import commits
    from gitmem.ops import writing
    from gitmem.ops.learning import amending
    from gitmem.store.draft import Draft

    repo = workspace.repo
    head = repo.resolve() or ""

    def redo(committed: Committed) -> tuple[list[Change], str]:
        draft = Draft(committed, history.author_day(repo))
        redone = amending.redo(draft, parents)
        draft.problems.clear()  # pre-commit has pointed them out
        return _finish(draft) if redone else ([], "")

    changes, summary = with_committed(workspace, head, redo)
    if not changes:
        return None
    new = writing.land(workspace, head, changes, commits.draft_of(repo, head), "commit (amend): redo entries")
    return f"redid the entries of this amended commit, which is now {new[:7]}" + (summary and f": {summary}")


def _refresh_search(workspace: Workspace) -> None:
    from gitmem.index import catalog

    catalog.refresh_if_quick(workspace)
