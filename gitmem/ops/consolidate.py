"""`consolidate`: pending extraction, the model, duplicates and repairs, and then the views."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gitmem.core import lifecycle
from gitmem.core.notes import CURATED
from gitmem.core.problems import GitmemError, check_limit
from gitmem.core.records import replace
from gitmem.core.text import count
from gitmem.git.repo import Change
from gitmem.ops import by_meaning, model_use, views, writing
from gitmem.ops.forgetting import caches
from gitmem.ops.learning import burying, chains, deletions, hand_edits, improving, reading, tidying
from gitmem.ops.modelling import ModelRun
from gitmem.ops.summary import summarise
from gitmem.store import bulk, runs
from gitmem.store.committed import Committed, NoteVersion, by_date, with_committed
from gitmem.store.draft import Draft, Report
from gitmem.store.workspace import Workspace, today

BATCH = 500  # notes to a commit, so that an interrupted run keeps what it has done
LONG_BACKLOG = 10_000  # notes, whose batches are twice as large, as a commit costs git time for every file there is


def consolidate(workspace: Workspace, *, mode: str, apply: bool, limit: int | None = None) -> Report:
    check_limit(limit)
    if not apply:
        return preview(workspace, limit, model_use.for_command(workspace, mode))
    return logged(workspace, partial(model_use.for_command, workspace, mode), limit)


def logged(workspace: Workspace, model: Callable[[], ModelRun | None], limit: int | None = None) -> Report:
    """Consolidate and commit, with a line in the log however it ends."""
    try:
        report = _consolidate(workspace, model(), limit)
    except (GitmemError, OSError) as error:
        runs.record(workspace, str(error), ok=False)
        raise
    failure = report.model.error if report.model else None
    runs.record(workspace, "; ".join(filter(None, [summarise(report) or "nothing new", failure])), ok=not failure)
    return report


def _consolidate(workspace: Workspace, run: ModelRun | None, limit: int | None) -> Report:
    pending = with_committed(workspace, workspace.repo.head(), lambda committed: _pending(committed, limit))
    # Usually all is one commit. But a long backlog is saved as it goes, and before a model is waited for.
    first = catch_up(workspace, limit) if pending and (run or len(pending) > BATCH) else None
    if run:
        run.ask(partial(_try_out, workspace, lambda draft: None), limit=limit)

    texts, statements = by_meaning.BUDGET

    def work(draft: Draft) -> list[Change]:
        _catch_up(draft, [] if first else _pending(draft.committed, limit))
        return _finish(draft, run, statements)

    by_meaning.top_up(workspace, texts)
    with writing.turn(workspace):
        report = writing.commit(workspace, "consolidate", work)
    if report.commit:  # for the entries that it made
        by_meaning.top_up(workspace, texts)
    caches.follow(workspace)
    return replace(combined(first or Report(), report), model=run.usage if run else None)


def catch_up(workspace: Workspace, limit: int | None = None) -> Report:
    """Only what the hooks would have done at commit, with no model and no views."""
    with writing.turn(workspace), bulk.seldom_collecting():
        pending = with_committed(workspace, workspace.repo.head(), lambda committed: _pending(committed, limit))
        size = len(pending) if workspace.repo.unfinished() else BATCH * (2 if len(pending) > LONG_BACKLOG else 1)
        total = Report()
        for start in range(0, len(pending) or 1, size or 1):
            batch = pending[start : start + size]
            title = f"extract from {count(len(batch), 'note')}" if batch else "repair entries"
            work = partial(_catch_up, notes=batch, done=start, total=len(pending))
            total = combined(total, writing.commit(workspace, title, work))
            workspace.repo.close()  # git's reader keeps all that it has mapped and unpacked
        return total


def plan_for_push(workspace: Workspace, head: str) -> tuple[list[Change], Report]:
    """All that consolidation would change in `head`, for one commit. No ref, index or working file is touched."""
    run = model_use.for_hook(workspace, "push")

    def prepare(draft: Draft) -> None:
        _catch_up(draft, _pending(draft.committed, None))

    def work(draft: Draft) -> list[Change]:
        prepare(draft)
        return _finish(draft, run, statements)

    texts, statements = by_meaning.PUSH_BUDGET
    by_meaning.top_up(workspace, texts)
    if run:
        run.ask(partial(_try_out, workspace, prepare))
    changes, report = writing.plan(workspace, head, work)
    return changes, replace(report, model=run.usage if run else None)


def preview(workspace: Workspace, limit: int | None = None, run: ModelRun | None = None) -> Report:
    def prepare(draft: Draft) -> None:
        _catch_up(draft, _pending(draft.committed, limit))

    def work(draft: Draft) -> Report:
        _tidy(draft, run, statements)
        return replace(draft.report(), model=run.usage if run else None)

    texts, statements = by_meaning.BUDGET
    by_meaning.top_up(workspace, texts)
    if run:
        run.ask(partial(_try_out, workspace, prepare), limit=limit)
    report: Report = _try_out(workspace, prepare, work)
    return report


def _try_out(workspace: Workspace, prepare: Callable[[Draft], None], work: Callable[[Draft], Any]) -> Any:
    def run(committed: Committed) -> Any:
        draft = Draft(committed, today())
        prepare(draft)
        return work(draft)

    return with_committed(workspace, workspace.repo.head(), run)


def _pending(committed: Committed, limit: int | None) -> list[NoteVersion]:
    found = {note.path: note for note in committed.pending_notes()}
    for path in committed.ledger.forked():  # a merge may have kept one side's note, and the other side's entry
        if stored := committed.blob_at(path):
            found.setdefault(path, NoteVersion(path, stored[0]))
    notes = sorted(found.values(), key=by_date)
    return notes[-limit:] if limit else notes


def _catch_up(draft: Draft, notes: list[NoteVersion], done: int = 0, total: int = 0) -> None:
    if not done:
        draft.problems += draft.committed.problems()
        burying.keep_buried(draft)
        deletions.enforce(draft)
        chains.repair(draft)
        hand_edits.complete(draft)
    reading.read_notes(draft, notes, done, total)


def _tidy(draft: Draft, run: ModelRun | None, statements: int) -> None:
    """`statements` is how many may be compared by meaning."""
    if run:
        run.apply(draft)
    by_meaning.relate(draft, statements)
    tidying.tidy(draft)


def _finish(draft: Draft, run: ModelRun | None, statements: int) -> list[Change]:
    _tidy(draft, run, statements)
    curated = draft.ledger.last_reading(CURATED)
    changes = views.refresh(draft)
    by_meaning.carry_over(draft, curated.blob if curated else None)
    if run:  # a new block makes a new version of MEMORY.md, with nothing more in it for the model
        improving.apply(draft, [note for note in draft.committed.notes_for_model() if note.path == CURATED], {})
    return changes


def combined(first: Report, second: Report) -> Report:
    latest = {entry.id: entry for entry in (*second.replaced, *second.corrected)}
    gone, new = {entry.id for entry in second.removed}, {entry.id for entry in first.learned}
    learned = [latest.get(entry.id, entry) for entry in first.learned if entry.id not in gone]
    return replace(
        second,
        learned=tuple(lifecycle.in_order([*learned, *second.learned])),
        replaced=first.replaced + second.replaced,
        corrected=first.corrected + tuple(entry for entry in second.corrected if entry.id not in new),
        restored=first.restored + second.restored,
        removed=first.removed + tuple(entry for entry in second.removed if entry.id not in new),
        restated=first.restated + second.restated,
        unsure=first.unsure + second.unsure,
        notes=first.notes + second.notes,
        problems=tuple(dict.fromkeys(first.problems + second.problems)),
        commit=second.commit or first.commit,
    )
