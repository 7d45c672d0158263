"""What the files that are staged for a commit do to the memory."""

from collections.abc import Callable
from typing import Any

from gitmem.core.records import replace
from gitmem.git import history
from gitmem.git.repo import Change
from gitmem.ops import model_use
from gitmem.ops.learning import hand_edits, reading
from gitmem.ops.summary import summarise
from gitmem.store.committed import Committed, with_committed
from gitmem.store.draft import Draft, Report
from gitmem.store.workspace import Workspace


def learn(workspace: Workspace, head: str | None, staged: list[Change]) -> tuple[list[Change], str]:
    day, paths = history.author_day(workspace.repo), {change.path.removeprefix(workspace.prefix) for change in staged}
    run = model_use.for_hook(workspace, "commit")

    def with_draft(work: Callable[[Draft], Any]) -> Any:
        def prepare(committed: Committed) -> Any:
            draft = Draft(committed, day)
            notes, edits = committed.take(staged)
            draft.problems += committed.problems(paths)
            hand_edits.adopt(draft, edits)
            reading.read_notes(draft, notes)
            return work(draft)

        return with_committed(workspace, head, prepare)

    def finish(draft: Draft) -> tuple[list[Change], Report]:
        if run:
            run.apply(draft)
        return draft.changes(), replace(draft.report(), model=run.usage if run else None)

    if run:
        run.ask(with_draft, paths=paths)
    changes, report = with_draft(finish)
    for problem in report.problems:
        workspace.warn(str(problem))
    return changes, summarise(report)
