"""Only the index is read and written here. Files would commit unstaged edits, and outlive an aborted commit."""

from functools import partial
from pathlib import Path

from gitmem.core.problems import Progress, Warn
from gitmem.git import history, journal
from gitmem.git.journal import Journal
from gitmem.git.repo import Change, Repo
from gitmem.ops.learning import hand_edits, reading
from gitmem.ops.summary import summarise
from gitmem.store import landing
from gitmem.store.committed import Committed, with_committed
from gitmem.store.draft import Draft
from gitmem.store.workspace import Listener, hooked_workspaces


def run(root: Path, warn: Warn, progress: Progress) -> None:
    with Repo(root, in_hook=True) as repo:
        head = repo.head()
        entry = Journal(head)
        if earlier := journal.read(repo):
            if not landing.settle(repo, earlier, head, warn) and not journal.uses_real_index(repo):
                entry.leftovers = earlier.changes + earlier.leftovers
            journal.clear(repo)
        merging = repo.unfinished() == "merge"  # `git log -S` does not look into a merge commit
        for workspace in [] if merging else hooked_workspaces(repo, Listener(warn, progress)):
            workspace.tell_hooks()
            entry.summaries[workspace.name] = ""
            if staged := repo.staged(head, workspace.pathspecs()):
                changes, entry.summaries[workspace.name] = with_committed(workspace, head, partial(_learn, staged))
                entry.changes += changes
        journal.write(repo, entry)
        if entry.changes and journal.uses_real_index(repo):
            journal.leave_unstage_order(repo, entry.changes)
        repo.stage(entry.changes)


def _learn(staged: list[Change], committed: Committed) -> tuple[list[Change], str]:
    workspace = committed.workspace
    draft = Draft(committed, history.author_day(workspace.repo))
    notes, edits = committed.take(staged)
    draft.problems += committed.problems(change.path.removeprefix(workspace.prefix) for change in staged)
    hand_edits.adopt(draft, edits)
    reading.read_notes(draft, notes)
    changes, report = draft.changes(), draft.report()
    for problem in report.problems:
        workspace.warn(str(problem))
    return changes, summarise(report)
