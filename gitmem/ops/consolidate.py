"""`consolidate`: catching up on what was committed without the hooks."""

from dataclasses import replace

from gitmem.core import dates, lifecycle
from gitmem.core.problems import check_limit
from gitmem.core.text import count
from gitmem.git.repo import Change
from gitmem.ops import views, writing
from gitmem.ops.learning import chains, hand_edits, reading
from gitmem.store.committed import Committed, NoteVersion, with_committed
from gitmem.store.draft import Draft, Report
from gitmem.store.workspace import Workspace, today

BATCH = 500  # notes to a commit, so that an interrupted run keeps what it has done


def consolidate(workspace: Workspace, *, apply: bool, limit: int | None = None, with_views: bool = True) -> Report:
    if not apply:
        return preview(workspace, limit)
    with writing.turn(workspace):
        pending = with_committed(workspace, workspace.repo.head(), lambda committed: _pending(committed, limit))
        size = len(pending) if workspace.repo.unfinished() else BATCH
        total = Report()
        for start in range(0, len(pending) or 1, size or 1):
            batch = pending[start : start + size]
            title = f"extract from {count(len(batch), 'note')}" if batch else "repair entries"

            def work(draft: Draft, batch: list[NoteVersion] = batch, start: int = start) -> list[Change]:
                _catch_up(draft, batch, repair=not start, done=start, total=len(pending))
                return views.refresh(draft) if with_views and start + size >= len(pending) else []

            total = _sum(total, writing.commit(workspace, title, work))
        return total


def plan_for_push(workspace: Workspace, head: str) -> tuple[list[Change], Report]:
    """All that consolidation would change in `head`, for one commit. No ref, index or working file is touched."""

    def work(draft: Draft) -> list[Change]:
        _catch_up(draft, _pending(draft.committed, None), repair=True, done=0, total=0)
        return views.refresh(draft)

    return writing.plan(workspace, head, work)


def preview(workspace: Workspace, limit: int | None = None) -> Report:
    def work(committed: Committed) -> Report:
        draft, pending = Draft(committed, today()), _pending(committed, limit)
        _catch_up(draft, pending, repair=True, done=0, total=len(pending))
        return draft.report()

    return with_committed(workspace, workspace.repo.head(), work)


def _pending(committed: Committed, limit: int | None) -> list[NoteVersion]:
    """Oldest first. A note without a date in its path is taken to be current."""
    check_limit(limit)
    notes = sorted(committed.pending_notes(), key=lambda note: (dates.from_path(note.path) or "9", note.path))
    return notes[-limit:] if limit else notes


def _catch_up(draft: Draft, notes: list[NoteVersion], *, repair: bool, done: int, total: int) -> None:
    if repair:
        draft.problems += draft.committed.problems()
        chains.repair(draft)
        hand_edits.complete(draft)
    reading.read_notes(draft, notes, done, total)


def _sum(first: Report, second: Report) -> Report:
    latest = {entry.id: entry for entry in (*second.replaced, *second.corrected)}
    learned = [latest.get(entry.id, entry) for entry in first.learned]
    return replace(
        second,
        learned=tuple(lifecycle.in_order([*learned, *second.learned])),
        replaced=first.replaced + second.replaced,
        corrected=first.corrected + second.corrected,
        restored=first.restored + second.restored,
        restated=first.restated + second.restated,
        notes=first.notes + second.notes,
        problems=first.problems + second.problems,
        commit=second.commit or first.commit,
    )
