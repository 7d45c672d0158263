"""git has chosen what to push by now. So the consolidation is built beside it, and waits for the push to succeed."""

from pathlib import Path

from gitmem.core.problems import GitmemError, Progress, Warn
from gitmem.core.settings import SETTINGS
from gitmem.core.text import printable
from gitmem.git import commits, hooks, pushing
from gitmem.git.repo import Change, Repo
from gitmem.ops import consolidate, writing
from gitmem.ops.hooks.reference_transaction import give_up
from gitmem.ops.summary import summarise
from gitmem.store.workspace import Listener, Workspace, hooked_workspaces


def run(root: Path, warn: Warn, progress: Progress, pid: str, remote: str, branch: str, head: str) -> None:
    """`hooks/push` has made sure that `head`, the tip of the default branch, goes to a named remote."""
    with Repo(root, in_hook=True) as repo:
        pushing.sweep(repo, int(pid))
        served = hooked_workspaces(repo, Listener(warn, progress))
        pushed = repo.blobs(head, [workspace.prefix + SETTINGS for workspace in served])
        workspaces = [w for w in served if w.settings.consolidate_on_push and w.prefix + SETTINGS in pushed]
        if not workspaces:
            return
        try:
            if unfinished := repo.unfinished():
                raise GitmemError(f"a {unfinished} is in progress")
            if not (tracking := pushing.tracking_ref(repo, remote, branch)):
                raise GitmemError(f"git keeps no remote-tracking branch for it under {remote}")
            if not hooks.can_follow_push(repo):
                raise GitmemError("the reference-transaction hook does not call gitmem; run `gitmem init`")
            changes, summaries = _plan(workspaces, head)
            commit = _build(workspaces[0], head, changes, summaries) if changes else None
        except GitmemError as error:
            for workspace in workspaces:
                give_up(workspace, str(error))
            return
        if summaries:
            pushing.leave(repo, int(pid), pushing.Marker(remote, branch, tracking, head, commit, changes, summaries))


def _plan(workspaces: list[Workspace], head: str) -> tuple[list[Change], dict[str, str]]:
    changes: list[Change] = []
    summaries = {}
    for workspace in workspaces:
        try:
            own, report = consolidate.plan_for_push(workspace, head)
        except (GitmemError, OSError) as error:
            give_up(workspace, str(error))
            continue
        for problem in report.problems:
            workspace.warn(workspace.prefix + str(problem))
        changes += own
        summaries[workspace.name] = summarise(report)
    return changes, summaries


def _build(workspace: Workspace, head: str, changes: list[Change], summaries: dict[str, str]) -> str:
    body = printable("\n".join(filter(None, summaries.values())))
    return commits.build(
        workspace.repo, head, changes, writing.commit_draft(workspace, head, "gitmem: consolidate", body)
    )
