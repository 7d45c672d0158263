"""Only the index is read and written here. Files would commit unstaged edits, and outlive an aborted commit."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from gitmem.core.problems import Progress, Warn
from gitmem.git import history
from gitmem.git.repo import Change, Repo
from gitmem.ops import model_use
from gitmem.ops.learning import hand_edits, reading
from gitmem.ops.summary import summarise
from gitmem.store import landing
from gitmem.store.committed import Committed, with_committed
from gitmem.store.draft import Draft, Report
from gitmem.store.workspace import Listener, Workspace, hooked_workspaces


def run(root: Path, warn: Warn, progress: Progress) -> None:
    with Repo(root, in_hook=True) as repo, landing.before_commit(repo, warn) as entry:
        head = entry.head
        merging = repo.unfinished() == "merge"  # `git log -S` does not look into a merge commit
        for workspace in [] if merging else hooked_workspaces(repo, Listener(warn, progress)):
            workspace.tell_hooks()
            entry.summaries[workspace.name] = ""
            if staged := repo.staged(head, workspace.pathspecs()):
                changes, entry.summaries[workspace.name] = _learn(workspace, head, staged)
                entry.changes += changes


def _learn(workspace: Workspace, head: str | None, staged: list[Change]) -> tuple[list[Change], str]:
    day, paths = history.author_day(workspace.repo), {change.path.removeprefix(workspace.prefix) for change in staged}
    run = model_use.for_hook(workspace, "commit")

    def with_draft(work: Callable[[Draft], Any]) -> Any:
        def prepare(committed: Committed) -> Any:
            draft = Draft(committed, day)
            notes, edits = committed.take(staged)
            draft.problems += committed.problems(paths)
            hand_edits.adopt(draft, edits)
            reading.read_notes(draft, notes)
            return work(draft)

        return with_committed(workspace, head, prepare)

    def finish(draft: Draft) -> tuple[list[Change], Report]:
        if run:
            run.apply(draft)
        return draft.changes(), replace(draft.report(), model=run.usage if run else None)

    if run:
        run.ask(with_draft, paths=paths)
    changes, report = with_draft(finish)
    for problem in report.problems:
        workspace.warn(str(problem))
    return changes, summarise(report)
