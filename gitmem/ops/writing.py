"""How gitmem's own commands commit: only their own files, and never in the middle of the user's merge or rebase."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from gitmem.core.records import replace
from gitmem.core.text import printable, shorten
from gitmem.git import commits, journal
from gitmem.git.repo import Change
from gitmem.ops.summary import summarise
from gitmem.store import carrying, files, landing
from gitmem.store.committed import Committed, with_committed
from gitmem.store.draft import Draft, Report
from gitmem.store.workspace import Workspace, today

# Works out a change in the draft, and returns any files of its own that belong in the same commit.
Work = Callable[[Draft], list[Change] | None]
ATTEMPTS = 20  # each is overtaken only if another commit succeeds meanwhile


@contextmanager
def turn(workspace: Workspace) -> Iterator[None]:
    """One writing command at a time, starting from a tidy state."""
    workspace.require_writable()
    with workspace.lock("write"):
        files.sweep_drafts(workspace.state)
        landing.recover(workspace.repo, workspace.warn)
        yield


def plan(workspace: Workspace, head: str | None, work: Work) -> tuple[list[Change], Report]:
    def run(committed: Committed) -> tuple[list[Change], Report]:
        draft = Draft(committed, today())
        own = work(draft) or []
        changes = {change.path: change for change in own}
        for change in draft.changes():
            first = changes.get(change.path, change)
            changes[change.path] = change._replace(before=first.before)
        return list(changes.values()), draft.report()

    changes, report = with_committed(workspace, head, run)
    for change in changes:
        files.inside(workspace.repo.root, change.path)
    return changes, report


def commit(workspace: Workspace, title: str, work: Work) -> Report:
    """Call this in a `turn`. If someone else commits meanwhile, `work` is done again on top of that."""
    for _ in range(ATTEMPTS - 1):
        with suppress(landing.Overtaken):
            return _commit(workspace, title, work)
    return _commit(workspace, title, work)


def _commit(workspace: Workspace, title: str, work: Work) -> Report:
    repo = workspace.repo
    landing.wait_for_commit(repo)
    head = repo.head()
    changes, report = plan(workspace, head, work)
    if not changes:
        return report
    if unfinished := repo.unfinished():
        # Editing a tracked file would stop `git rebase --continue`, and readers derive the mirrored fields anyway.
        mirrored = {workspace.prefix + entry.path for entry in (*report.replaced, *report.restored)}
        carrying.check_out(repo, [c for c in changes if not (c.before and c.path in mirrored)], workspace.warn)
        workspace.warn(f"written but not committed, because a {unfinished} is in progress; commit it afterwards")
        return report
    title = "gitmem: " + printable(shorten(title, 64))
    draft = commit_draft(workspace, head, title, printable(summarise(report)))
    return replace(report, commit=land(workspace, head, changes, draft, title))


def commit_draft(workspace: Workspace, head: str | None, title: str, body: str) -> commits.Draft:
    identity = {} if commits.has_identity(workspace.repo) else commits.STAND_IN
    if identity:
        workspace.warn("git does not know who you are, so this is committed as gitmem; set user.name and user.email")
    return commits.new_draft(workspace.repo, head, f"{title}\n\n{body}".strip(), identity)


def land(workspace: Workspace, head: str | None, changes: list[Change], draft: commits.Draft, reason: str) -> str:
    """Move HEAD to a commit with these changes, and bring the index and the working tree along."""
    new = commits.build(workspace.repo, head, changes, draft)
    landing.advance(workspace.repo, journal.begun(head, changes), new, reason, draft.env, workspace.warn)
    return new
