"""The agent as the model extractor: a batch is handed out, and the answers are checked and committed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import Any

from gitmem.core.entry import Entry
from gitmem.core.problems import GitmemError
from gitmem.core.text import count, digest
from gitmem.extract import prompt, verdicts
from gitmem.extract.prompt import Batch, Statement
from gitmem.index.catalog import Catalog
from gitmem.index.recovery import with_catalog
from gitmem.ops import consolidate, discretion, review, waiting, writing
from gitmem.ops.learning import backlog, improving
from gitmem.ops.learning.scribe import Scribe
from gitmem.ops.review import Question
from gitmem.store.committed import Committed, with_committed
from gitmem.store.draft import Draft, Report
from gitmem.store.workspace import Workspace, today

MAX_CHARACTERS, MAX_KNOWN, MAX_PAIRS = 10_000, 30, 8
CAUGHT_UP = 50  # notes that got past the hooks, and are read first
IDLE_NOTES, MAX_IDLE = 50, 300  # with nothing to judge: from when marking them is worth a commit, and the most a call


@dataclass
class Handout:
    batch: Batch
    pairs: list[Question]
    more: bool
    settled: set[str] = field(default_factory=set)  # the keys that have had a good answer

    @property
    def id(self) -> str:
        shown = (*(s.key for s in self.batch.statements), *(e.id for e in self.batch.known))
        return digest(*shown, *(pair.id for pair in self.pairs), size=8)

    def instructions(self) -> str:
        return "\n\n".join([prompt.FOR_AN_AGENT] * bool(self.batch.statements) + [prompt.ON_PAIRS] * bool(self.pairs))


def hand_out(workspace: Workspace, limit: int) -> Handout:
    """From the newest notes, and in the order in which they were written."""
    if unfinished := workspace.repo.unfinished():
        raise GitmemError(f"a {unfinished} is in progress, so nothing could be saved; ask again afterwards")
    if with_committed(workspace, workspace.repo.head(), Committed.pending_notes):
        consolidate.catch_up(workspace, CAUGHT_UP)
    idle: set[str] = set()

    def choose(committed: Committed, catalog: Catalog) -> Handout:
        draft = Draft(committed, today())
        statements, more = _statements(catalog, draft, limit, idle)
        known = [entry for entry in backlog.batch_of(draft, statements, MAX_KNOWN).known if _shows(catalog, entry)]
        pairs = [q for q in review.open_in(committed) if _shows(catalog, q.older) and _shows(catalog, q.newer)]
        return Handout(Batch(statements, known), pairs[:MAX_PAIRS], more or len(pairs) > MAX_PAIRS)

    head = workspace.repo.head()
    found = with_committed(workspace, head, lambda committed: with_catalog(workspace, partial(choose, committed)))
    if len(idle) >= IDLE_NOTES:
        with writing.turn(workspace):
            writing.commit(workspace, "mark notes as judged", lambda draft: _apply(draft, idle, {}))
    return found


def _statements(catalog: Catalog, draft: Draft, limit: int, idle: set[str]) -> tuple[list[Statement], bool]:
    """And whether there are more. The notes that turn out to have none are added to `idle`."""
    chosen: list[Statement] = []
    for note in waiting.in_turn(catalog, backlog.waiting_notes(draft)):
        scribe = Scribe(draft, note)
        if not (found := backlog.waiting(scribe)):
            idle.add(note.path)
        if len(idle) == MAX_IDLE:
            return chosen, True
        if catalog.veil:
            made = ((statement, backlog.offline_entry(draft, statement.key)) for statement in found)
            found = [s for s, entry in made if not scribe.note.private and (not entry or _shows(catalog, entry))]
        room, sizes = MAX_CHARACTERS - sum(map(_size, chosen)), accumulate(map(_size, found[: limit - len(chosen)]))
        taken = found[: max(sum(size <= room for size in sizes), not chosen)]
        chosen[:0] = taken
        if len(taken) < len(found):
            return chosen, True
    return chosen, False


def _shows(catalog: Catalog, committed: Entry) -> bool:
    """A mark counts before it is committed."""
    return catalog.shows(committed) and catalog.shows(catalog.entries.at(committed.path) or committed)


def _size(statement: Statement) -> int:
    return min(len(statement.block.text), prompt.MAX_SHOWN) + len(statement.context)


def take_back(
    workspace: Workspace, handout: Handout, lists: Mapping[str, Any], answers: Mapping[str, str]
) -> tuple[Report, dict[str, str]]:
    """What was done; and why each statement, by its number, or pair is still waiting. Good answers count regardless."""
    batch = handout.batch
    found, faults = verdicts.check(lists, batch)
    left = {
        str(n): f"you {cause}".replace("it was", "you were")
        for n, cause in faults.items()
        if batch.statements[n - 1].key not in handout.settled
    }
    asked = {pair.id for pair in handout.pairs}
    left |= {name: "is no pair of this batch" for name in answers if name not in asked}

    def work(draft: Draft) -> None:
        # The pairs go first, as they were shown before any verdict had changed their entries.
        for question in review.open_in(draft.committed):
            if question.id in asked and question.id in answers:
                review.settle(draft, question, answers[question.id])
        _apply(draft, {statement.path for statement in batch.statements}, found)

    parts = [count(len(some), noun) for some, noun in ((found, "statement"), (answers, "pair")) if some]
    with writing.turn(workspace):
        if unfinished := workspace.repo.unfinished():
            raise GitmemError(f"a {unfinished} is in progress; send these answers again when it is finished")
        report = writing.commit(workspace, "judge " + " and ".join(parts), work) if parts else Report()
    handout.settled.update(found)
    return discretion.report(workspace, report), left


def _apply(draft: Draft, paths: set[str], found: Mapping[str, verdicts.Verdict]) -> None:
    """To the notes as they are now. Today's may have grown since, which leaves its statements' keys as they were."""
    improving.apply(draft, [note for note in backlog.waiting_notes(draft) if note.path in paths][::-1], found)
