"""The working tree catches up with the commit, and one line says what it did to the memory.

The search index is left to the next search, which has to check the files anyway. An ordinary commit needs little more
than git here, so the rest is imported only for an amend, or a commit that bypassed pre-commit.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.core.problems import Progress, Warn
from gitmem.core.text import count
from gitmem.git.repo import Change, Repo
from gitmem.store import landing

if TYPE_CHECKING:
    from gitmem.store.workspace import Workspace


def run(root: Path, warn: Warn, progress: Progress) -> None:
    with Repo(root, in_hook=True) as repo:
        head, entry = repo.head(), landing.after_commit(repo, warn)
        summaries = entry.summaries if entry else {}
        parents = repo.parents(head) if head else []
        if not summaries or (entry and entry.head and entry.head not in parents):
            from gitmem.store.workspace import Listener, hooked_workspaces

            for workspace in hooked_workspaces(repo, Listener(warn, progress)):
                if workspace.name in summaries:
                    summaries[workspace.name] = _redo_amended(workspace, parents) or summaries[workspace.name]
                else:
                    summaries[workspace.name] = _pending(workspace)
        for summary in filter(None, summaries.values()):
            warn(summary)


def _pending(workspace: Workspace) -> str:
    from gitmem.store.committed import Committed, with_committed

    workspace.tell_hooks()
    pending = with_committed(workspace, workspace.repo.head(), Committed.pending_notes)
    return f"{count(len(pending), 'note')} pending; run `gitmem consolidate --apply`" if pending else ""


def _redo_amended(workspace: Workspace, parents: list[str]) -> str | None:
    from gitmem.git import commits, history
    from gitmem.ops import writing
    from gitmem.ops.learning import amending
    from gitmem.ops.summary import summarise
    from gitmem.store.committed import Committed, with_committed
    from gitmem.store.draft import Draft

    repo = workspace.repo
    head = repo.head() or ""

    def redo(committed: Committed) -> tuple[list[Change], str]:
        draft = Draft(committed, history.author_day(repo))
        return (draft.changes(), summarise(draft.report())) if amending.redo(draft, parents) else ([], "")

    changes, summary = with_committed(workspace, head, redo)
    if not changes:
        return None
    new = writing.land(workspace, head, changes, commits.draft_of(repo, head), "commit (amend): redo entries")
    return f"redid the entries of this amended commit, which is now {new[:7]}" + (summary and f": {summary}")
