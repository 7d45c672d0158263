"""The one commit of `forget`, and what it reports. Each step can be repeated, so a run that was cut short can too."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from gitmem.core import entryfile, lifecycle, pages
from gitmem.core.collections import is_session
from gitmem.core.entry import Entry
from gitmem.core.ledger import Row
from gitmem.core.notes import CURATED
from gitmem.core.problems import GitmemError, Unreadable
from gitmem.core.records import record, replace
from gitmem.core.text import count, digest
from gitmem.core.tombstones import Tombstones, has_generated_name, parse
from gitmem.core.traces import Edit
from gitmem.git.repo import Change
from gitmem.ops import health, views, writing
from gitmem.ops.forgetting import caches, choosing, holders
from gitmem.ops.forgetting.choosing import Choice
from gitmem.ops.forgetting.holders import Commit
from gitmem.ops.learning import burying
from gitmem.store import files, landing, session_copies, tombstones
from gitmem.store.committed import Committed, with_committed
from gitmem.store.draft import Draft
from gitmem.store.workspace import Workspace, today


@record
class Line:
    path: str
    line: int


@record
class Forgetting:
    """What `forget` did, or would do."""

    ids: tuple[str, ...]
    entries: tuple[Entry, ...]  # only beforehand: what is forgotten is not printed once more
    closed: tuple[str, ...]  # the ids of entries that stay superseded, though nothing is left in their place
    lines: tuple[Line, ...]  # that hold the text and are not gitmem's to change
    commits: tuple[Commit, ...] = ()
    command: str | None = None  # that takes the text out of those commits
    commit: str | None = None


def forget(
    workspace: Workspace, names: Sequence[str], *, dry_run: bool, confirm: Callable[[Forgetting], None] | None = None
) -> Forgetting:
    """`confirm` is shown what would go, and raises if it must not."""
    if not dry_run:
        with writing.turn(workspace):  # which finishes a commit that was cut short
            _require_no_merge(workspace)
    choice = choosing.choose(workspace, names)
    found = holders.in_files(workspace, choice)
    marks = choice.traces.tombstones.marks | holders.quoting_marks(workspace, choice, found)
    gone = Tombstones(frozenset(choice.ids), marks)
    theirs = {path: [e for e in edits if not e.is_own] for path, edits in found.items() if not is_session(path)}
    result = Forgetting(choice.ids, choice.entries, _closed(workspace, gone), _lines(theirs))
    if any(map(is_session, found)):
        folders = ", ".join(origin.folder for origin in session_copies.origins(workspace))
        workspace.warn(f"it was said in a session, and the host's own transcripts keep that, in {folders}")
    if dry_run:
        return replace(result, commits=tuple(holders.in_history(workspace, choice)[0]))
    if confirm:
        confirm(result)

    is_in_views = any(path == CURATED or _is_page(path) for path, edits in found.items() if edits != theirs.get(path))
    with writing.turn(workspace):
        commit = _commit(workspace, choice, gone, is_in_views)
        _remove_uncommitted(workspace, choice)
    caches.clear(workspace, choice.traces)
    health.follow_head(workspace)
    commits, rewrite = holders.in_history(workspace, choice)
    return replace(
        result,
        entries=(),
        lines=_lines(holders.in_files(workspace, choice, found)),
        commits=tuple(commits),
        command=rewrite.command(workspace.repo) if commits else None,
        commit=commit,
    )


def _require_no_merge(workspace: Workspace) -> None:
    if unfinished := workspace.repo.unfinished():
        raise GitmemError(f"a {unfinished} is in progress, so nothing was forgotten; finish or abort it first")


def _is_page(path: str) -> bool:
    return path in pages.VIEWS.values() or path.startswith(pages.ENTITIES)


def _lines(found: Mapping[str, Sequence[Edit]]) -> tuple[Line, ...]:
    return tuple(Line(files.display_name(path), edit.line) for path, edits in found.items() for edit in edits)


def _closed(workspace: Workspace, gone: Tombstones) -> tuple[str, ...]:
    def work(tables: Committed) -> tuple[str, ...]:
        older = [name for entry in filter(None, map(tables.entries.get, sorted(gone.ids))) for name in entry.supersedes]
        burying.bury(Draft(tables, today()), gone)
        left = (lifecycle.mirrored(entry, tables.entries) for entry in map(tables.entries.get, older) if entry)
        return tuple({entry.id: None for entry in left if entry.status == "superseded" and not entry.superseded_by})

    return with_committed(workspace, workspace.repo.head(), work)


def _commit(workspace: Workspace, choice: Choice, gone: Tombstones, is_in_views: bool) -> str | None:
    """Not by `writing.commit`, whose message would quote the entries."""
    repo, folder = workspace.repo, workspace.prefix + tombstones.FOLDER

    def work(draft: Draft) -> list[Change]:
        # With a row, the id is known as one that was deleted on purpose, also if a person wrote the entry.
        unrecorded = [name for name in sorted(gone.ids) if not draft.ledger.about(name)]
        draft.record(*(Row("made", digest("forget", name), None, "manual/1", "", 0, name, "-") for name in unrecorded))
        burying.bury(draft, gone)
        changes = views.refresh(draft, prune=True) if is_in_views else []
        for path in sorted(choice.paths):  # a file that cannot be read is no entry to the draft
            stored = None if draft.entries.at(path) else draft.committed.blob_at(path)
            if stored and _is_chosen(path, draft.committed.read(stored[0]), choice):
                changes.append(Change(workspace.prefix + path, stored[0], None))
        known = parse(map(draft.committed.read, repo.blobs(head, [folder]).values() if head else []))
        burying.mark(draft, Tombstones(gone.ids - known.ids, gone.marks - known.marks))
        return changes

    for attempt in range(writing.ATTEMPTS, 0, -1):
        landing.wait_for_commit(repo)
        _require_no_merge(workspace)
        head = repo.head()
        changes, _ = writing.plan(workspace, head, work)
        if not changes:
            break
        title = f"gitmem: forget {count(len(gone.ids), 'entry')}"
        try:
            draft = writing.commit_draft(workspace, head, title, "\n".join(sorted(gone.ids)))
            return writing.land(workspace, head, changes, draft, title)
        except landing.Overtaken:
            if attempt == 1:
                raise
    return None


def _remove_uncommitted(workspace: Workspace, choice: Choice) -> None:
    """A commit leaves a file that has edits, or was never committed. Here it was asked for by name."""
    paths = [path for path in sorted(choice.paths) if _is_chosen(path, choosing.on_disk(workspace, path), choice)]
    staged = workspace.repo.blobs(None, tracked := [workspace.prefix + path for path in paths])
    workspace.repo.stage(Change(path, staged[path], None) for path in tracked if path in staged)
    for path in paths:
        files.inside(workspace.root, path).unlink(missing_ok=True)


def _is_chosen(path: str, data: bytes, choice: Choice) -> bool:
    """A name that a person gave may be another entry's by now."""
    with suppress(Unreadable):
        return entryfile.parse(path, data).entry.id in choice.ids
    return has_generated_name(path) or entryfile.salvage_id(data) in choice.ids
