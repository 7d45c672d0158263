"""The push has succeeded. The commit that pre-push built follows it, and only then does the branch move."""

from pathlib import Path

from gitmem.core import secrets
from gitmem.core.problems import GitmemError, Progress, Warn
from gitmem.git import journal, pushing
from gitmem.git.repo import Repo
from gitmem.store import landing, runs
from gitmem.store.workspace import Listener, Workspace, hooked_workspaces


def run(root: Path, warn: Warn, progress: Progress, pid: str) -> None:
    with Repo(root, in_hook=True) as repo:
        repo.env.pop("GIT_INDEX_FILE", None)  # left by a commit whose hook pushes
        marker = pushing.take(repo, int(pid))
        workspaces = [w for w in hooked_workspaces(repo, Listener(warn, progress)) if w.name in marker.summaries]
        if not workspaces:
            return
        commit = marker.commit
        if commit and (cause := _send(repo, marker)):
            for workspace in workspaces:
                give_up(workspace, cause)
            return
        done = f"consolidated, and pushed {commit[:7]} to {marker.remote}" if commit else "nothing to consolidate"
        if commit and not _follow(workspaces[0], marker, commit):
            done += ", but the branch could not follow it; run `git pull --rebase`"
        for workspace in workspaces:
            line = "; ".join(filter(None, [done, marker.summaries[workspace.name]]))
            runs.record(workspace, f"push: {line}", ok=True)
        if commit:
            warn("; ".join(filter(None, [done, *marker.summaries.values()])))


def give_up(workspace: Workspace, cause: str) -> None:
    workspace.warn(f"this push is not consolidated: {secrets.redact(cause)}")
    runs.record(workspace, f"push: {cause}", ok=False)


def _send(repo: Repo, marker: pushing.Marker) -> str | None:
    """Returns why the commit is not on the remote, if it is not."""
    if not pushing.is_where_it_was(repo, marker):
        return "the branch has moved on meanwhile; the next push catches up"
    if refusal := pushing.send(repo, marker):
        return f"{marker.remote} did not take the commit: {refusal}; run `gitmem consolidate --apply` to make it here"
    return None


def _follow(workspace: Workspace, marker: pushing.Marker, commit: str) -> bool:
    """The lock is taken only now, so that no `gitmem note` waits for the network."""
    repo = workspace.repo
    try:
        with workspace.lock("write"):
            landing.recover(repo, workspace.warn)
            if pushing.is_where_it_was(repo, marker):
                entry = journal.begun(marker.pushed, marker.changes)
                landing.advance(repo, entry, commit, "gitmem: consolidate", {}, workspace.warn)
    except (GitmemError, OSError) as error:
        workspace.warn(f"{error}; `gitmem status` finishes what was begun")
    return repo.head() == commit
