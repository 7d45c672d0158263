"""`sync`: pull, consolidate and push, and again if another clone was quicker.

The pull is worked out beside the working tree, and lands only if all of it merges. So whatever stops it, no merge is
left in progress and nothing has changed.
"""

import random
import shlex
import time
from collections.abc import Sequence
from functools import partial

from gitmem.core.problems import GitmemError
from gitmem.core.records import record
from gitmem.core.settings import SETTINGS
from gitmem.core.text import count
from gitmem.git import commits, hooks, merges, remotes
from gitmem.git.remotes import Target
from gitmem.git.repo import Busy, GitError
from gitmem.ops import combining, consolidate, model_use, refusing, writing
from gitmem.ops.hooks.merge import require_known_format
from gitmem.store import files, landing, runs
from gitmem.store.draft import Report
from gitmem.store.workspace import Listener, Workspace, hooked_workspaces, read_settings

ATTEMPTS = 10
PAUSE_SECONDS = 0.1  # at most, after the first lost race; it doubles with each
_SHOWN = 10


@record
class Synced:
    remote: str
    branch: str
    pulled: int  # commits
    pushed: int
    attempts: int
    report: Report  # of the consolidation


def sync(workspace: Workspace) -> Synced:
    workspace.require_writable()
    with workspace.lock("sync"):
        _require_calm(workspace)
        target = remotes.target(workspace.repo)
        try:
            return _sync(workspace, target)
        except (GitmemError, OSError) as error:
            runs.record(workspace, f"sync: {error}", ok=False)
            raise


def _sync(workspace: Workspace, target: Target) -> Synced:
    repo = workspace.repo
    theirs, pulled, report = _fetch(workspace, target), 0, Report()
    for attempt in range(1, ATTEMPTS + 1):
        pulled += _pull(workspace, target, theirs) if theirs else 0
        if not (workspace.root / SETTINGS).is_file():
            raise GitmemError(f"{target} no longer has {workspace.prefix}{SETTINGS}, so nothing was pushed")
        workspace.settings = read_settings(workspace.root)
        workspace.tell_hooks()
        done = consolidate.logged(workspace, partial(model_use.for_hook, workspace, "push"))
        report = consolidate.combined(report, done)
        _require_calm(workspace, target)
        head = repo.head()
        outgoing = merges.commits_between(repo, theirs, head) if head else []
        if not (outgoing and (refusal := _push(workspace, target, outgoing[-1], theirs))):
            if not target.is_upstream:
                remotes.set_upstream(repo, target)
            return Synced(target.remote, target.branch, pulled, len(outgoing), attempt, report)
        time.sleep(random.uniform(0, PAUSE_SECONDS * 2 ** min(attempt - 1, 5)))
        before, theirs = theirs, _fetch(workspace, target)
        if theirs == before:
            raise GitmemError(f"the push to {target} failed: {refusal}; your commits are safe here")
    raise GitmemError(f"others pushed to {target} first, {ATTEMPTS} times; your commits are safe here, so sync again")


def _require_calm(workspace: Workspace, target: Target | None = None) -> None:
    if unfinished := workspace.repo.unfinished():
        advice = f"finish it, or run `git {unfinished} --abort`, and sync again"
        raise GitmemError(f"a {unfinished} is in progress; {advice}")
    if target and remotes.current_branch(workspace.repo) != target.branch:
        raise GitmemError(f"{target.branch} is no longer checked out, so nothing was pushed")


def _fetch(workspace: Workspace, target: Target) -> str | None:
    workspace.progress(f"Fetching {target}", 0, 1)
    theirs, head = remotes.fetch(workspace.repo, target), workspace.repo.head()
    if theirs and head and theirs != head:
        remotes.deepen(workspace.repo, target, head, theirs)
    workspace.progress(f"Fetching {target}", 1, 1)
    return theirs


def _push(workspace: Workspace, target: Target, commit: str, theirs: str | None) -> str | None:
    repo = workspace.repo
    for url in remotes.push_urls(repo, target):  # here too, as this clone may have no hooks
        refusing.check_push(repo, target.remote, url, [(commit, theirs)], workspace.progress, also=[workspace.name])
    return remotes.push(repo, target, commit, consolidated=set(hooks.workspaces(repo)) <= {workspace.name})


def _pull(workspace: Workspace, target: Target, theirs: str) -> int:
    """Returns the number of commits that came."""
    repo, end = workspace.repo, time.monotonic() + landing.PATIENCE_SECONDS
    with writing.turn(workspace):
        while True:
            landing.wait_for_commit(repo)
            _require_calm(workspace, target)
            head = repo.head()
            if head == theirs or not (incoming := _incoming(workspace, target, head, theirs)):
                return 0
            new = _joined(workspace, target, head, theirs) if head else theirs
            try:
                if repo.head() == head:
                    _land(workspace, target, head, new)
                    return len(incoming)
            except GitError as error:  # another git may have been at work here
                if repo.head() == head and (not isinstance(error, Busy) or time.monotonic() > end):
                    raise
                time.sleep(PAUSE_SECONDS)


def _incoming(workspace: Workspace, target: Target, head: str | None, theirs: str) -> list[str]:
    """The commits to pull, unless there is a reason not to."""
    repo = workspace.repo
    if head and (last := remotes.withdrawn(repo, target, head, theirs)):
        raise GitmemError(
            f"the history of {target} was rewritten, and a merge would bring back what was taken out; move your own "
            f"commits over with `git rebase --onto {shlex.quote(str(target))} {last[:12]}`, and sync again"
        )
    if not (incoming := merges.commits_between(repo, head, theirs)):
        return []
    if merges.filtered_out(repo).intersection(incoming):
        raise GitmemError(
            f"{target} still has commits that git-filter-repo has rewritten here, and a merge would bring them back; "
            f"replace them with `git push --force {_words(target)}`"
        )
    try:
        remotes.verify(repo, theirs)
        require_known_format(repo, theirs, workspace.prefix)
    except GitmemError as error:
        raise GitmemError(f"nothing was merged or pushed, because on {target}, {error}") from None
    return incoming


def _joined(workspace: Workspace, target: Target, head: str, theirs: str) -> str:
    """A commit that has the work of both sides. No ref moves."""
    repo = workspace.repo
    if not (own := merges.commits_between(repo, theirs, head)):
        return theirs
    if not merges.bases(repo, head, theirs):
        advice = f"if they belong together, run `git pull --no-rebase --allow-unrelated-histories {_words(target)}`"
        raise GitmemError(f"{target.branch} and {target} have no commit in common; {advice}")
    others = hooked_workspaces(repo, Listener(workspace.warn, workspace.progress))
    workspaces = [workspace, *(other for other in others if other.name != workspace.name)]
    # A rebase would lose what a person decided in a merge.
    rebase = remotes.wants_rebase(repo, target) and all(len(repo.parents(commit)) == 1 for commit in own)
    try:
        if rebase:
            return _rebased(workspaces, own, theirs)
        changes = combining.merged(workspaces, head, theirs)
    except combining.Conflict as conflict:
        pull = f"git pull --{'' if rebase else 'no-'}rebase {_words(target)}"
        raise GitmemError(
            f"conflict in {_listed(conflict.paths)}: changed here, and in another way on {target}; nothing was merged "
            f"or pushed, so run `{pull}`, resolve it, and sync again"
        ) from None
    draft = writing.commit_draft(workspace, head, f"gitmem: merge {target}", "")
    return commits.build(repo, head, changes, draft._replace(parents=[head, theirs]))


def _rebased(workspaces: Sequence[Workspace], own: Sequence[str], tip: str) -> str:
    workspace, repo = workspaces[0], workspaces[0].repo
    mine = writing.commit_draft(workspace, tip, "", "")
    for done, commit in enumerate(own, 1):
        workspace.progress("Rebasing", done, len(own))
        if changes := combining.picked(workspaces, tip, commit):
            draft = commits.draft_of(repo, commit)
            draft = draft._replace(parents=[tip], env={**mine.env, **draft.env}, signed=draft.signed or mine.signed)
            tip = commits.build(repo, tip, changes, draft)
    return tip


def _land(workspace: Workspace, target: Target, head: str | None, new: str) -> None:
    repo = workspace.repo
    try:
        merges.check_out(repo, head, new)
    except Busy:
        raise
    except GitError:
        if paths := merges.uncommitted(repo) & {change.path for change in repo.diff(head, new, [])}:
            raise GitmemError(
                f"uncommitted changes to {_listed(sorted(paths))} are in the way of what {target} brings; nothing was "
                "merged or pushed, so commit them, and sync again"
            ) from None
        raise
    commits.move_head(repo, head, new, f"gitmem: sync with {target}", {})


def _words(target: Target) -> str:
    return shlex.join([target.remote, target.branch])


def _listed(paths: Sequence[str]) -> str:
    more = f" and {count(len(paths) - _SHOWN, 'more file')}" if paths[_SHOWN:] else ""
    return ", ".join(map(files.display_name, paths[:_SHOWN])) + more
