"""`import`: reading a `bank/state.json`, and committing what is new in it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from gitmem.core import dates, statefile, stateitem
from gitmem.core.decoding import too_large
from gitmem.core.problems import GitmemError, Problem, Progress, Unreadable
from gitmem.core.records import record, replace
from gitmem.core.statefile import STATE, State
from gitmem.git.repo import Change
from gitmem.ops import writing
from gitmem.ops.moving.arrival import Arrival
from gitmem.store import access, files
from gitmem.store.committed import Committed, with_committed
from gitmem.store.draft import Draft
from gitmem.store.workspace import Workspace, today

OLD_INDEX = ".memory/index.sqlite"


@record
class Import:
    """What an import did, or would do, in numbers of entries."""

    imported: int
    known: int = 0  # were there already
    updated: int = 0  # of those, the ones that got a link or a status
    withheld: int = 0  # were deleted here, and stay so
    displaced: int = 0  # gitmem's own entries that gave way to imported ones
    skipped: int = 0  # items that could not be read
    accessed: int = 0  # entries whose access count rose
    problems: tuple[Problem, ...] = ()
    commit: str | None = None


def load(file: Path, name: str, progress: Progress) -> State:
    """`name` is the file's in messages."""
    name = files.display_name(name)
    try:
        with file.open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > statefile.MAX_BYTES:
                raise too_large(statefile.MAX_BYTES)
            data = stream.read(statefile.MAX_BYTES + 1)  # a pipe has no size
        return statefile.parse(name, data, today(), progress)
    except OSError as error:
        raise GitmemError(f"{name}: cannot be read: {error.strerror}") from None
    except Unreadable as error:
        raise GitmemError(str(error.at(name))) from None


def import_state(workspace: Workspace, file: Path) -> Import:
    """`file` may also be the old workspace, or its `bank/`."""
    if file.is_dir():
        file = file / "state.json" if (file / "state.json").exists() else file / STATE
    return commit(workspace, load(file, str(file), workspace.progress), file.resolve().parent.parent)


def commit(workspace: Workspace, state: State, old_root: Path) -> Import:
    results: list[Import] = []

    def work(draft: Draft) -> list[Change]:
        arrival = Arrival(draft, state)
        own = arrival.run()
        results.append(_result(arrival))
        return own

    with writing.turn(workspace):
        report = writing.commit(workspace, "import " + Path(state.path).name, work)
    ids = {item.entry.id for item in state.items}
    roots = dict.fromkeys([old_root, workspace.root])
    accessed = sum(access.bring_in(workspace, _old_counts(workspace, root / OLD_INDEX, ids)) for root in roots)
    return replace(results[-1], accessed=accessed, problems=(*state.problems, *report.problems), commit=report.commit)


def rehearse(workspace: Workspace, state: State) -> Import:
    """Only for caches that will be thrown away: they keep the import, for the rest of a preview to build on."""

    def work(committed: Committed) -> Import:
        arrival = Arrival(Draft(committed, today()), state, dry_run=True)
        arrival.run()
        committed.db.commit()
        return _result(arrival)

    return with_committed(workspace, workspace.repo.head(), work)


def estimate(state: State) -> Import:
    """For a folder that has no repository yet, and so no entries."""
    items = statefile.distinct(state.items, lambda _: False)
    return Import(len(items), skipped=state.skipped, problems=tuple(state.problems))


def _result(arrival: Arrival) -> Import:
    draft, state = arrival.draft, arrival.state
    return Import(
        imported=len(draft.learned),
        known=len(arrival.known),
        updated=sum(draft.entries.at(entry.path) != entry for entry in arrival.known),
        withheld=arrival.withheld,
        displaced=len(arrival.heirs),
        skipped=state.skipped,
        problems=(*state.problems, *draft.problems),
    )


def _old_counts(workspace: Workspace, file: Path, ids: set[str]) -> dict[str, tuple[int, str | None]]:
    """The old index also counts lines of notes, which gitmem does not."""
    if not file.is_file():
        return {}
    try:
        with closing(sqlite3.connect(file.as_uri() + "?mode=ro", uri=True)) as db:
            query = "SELECT entry_key, CAST(access_count AS INT), last_accessed FROM access_metrics ORDER BY 2"
            rows = db.execute(query).fetchall()
    except sqlite3.Error as error:
        workspace.warn(f"{files.display_name(str(file))}: its access counts were not imported: {error}")
        return {}
    named = ((stateitem.safe_id(str(key).removeprefix("state:")), number, last) for key, number, last in rows)
    return {key: (number or 0, dates.parse(str(last))) for key, number, last in named if key in ids}
