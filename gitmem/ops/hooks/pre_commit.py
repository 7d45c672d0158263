"""Only the index is read and written here. Files would commit unstaged edits, and outlive an aborted commit."""

from pathlib import Path

from gitmem.core.problems import Progress, Warn
from gitmem.git.repo import Repo
from gitmem.store import following, landing
from gitmem.store.workspace import Listener, hooked_workspaces


def run(root: Path, warn: Warn, progress: Progress) -> None:
    with Repo(root, in_hook=True) as repo, landing.before_commit(repo, warn) as entry:
        merging = repo.unfinished() == "merge"  # `git log -S` does not look into a merge commit
        for workspace in [] if merging else hooked_workspaces(repo, Listener(warn, progress)):
            repo.foresee(following.last_commit(workspace, "committed"), entry.head, workspace.pathspecs())
            from gitmem.ops.hooks import staged_notes  # here, so that git works meanwhile

            workspace.tell_hooks()
            entry.summaries[workspace.name] = ""
            if staged := repo.staged(entry.head, workspace.pathspecs()):
                changes, entry.summaries[workspace.name] = staged_notes.learn(workspace, entry.head, staged)
                entry.changes.extend(changes)
