"""Consolidation's use of the local models, where `embed` has fetched them. Nothing is downloaded or sent here."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitmem.core.entry import Entry
from gitmem.core.ledger import COMPARED, Reading
from gitmem.core.notes import CURATED
from gitmem.core.problems import GitmemError
from gitmem.core.text import count, fingerprint
from gitmem.index.recovery import with_catalog
from gitmem.ops import embedders, embedding
from gitmem.ops.learning.scribe import load
from gitmem.store import vectors
from gitmem.store.committed import NoteVersion, by_date
from gitmem.store.draft import Draft
from gitmem.store.workspace import Workspace

# For one run, and for one while a push waits: the texts that are embedded, and the statements that are compared.
BUDGET, PUSH_BUDGET = (20_000, 3_000), (1_000, 150)


def top_up(workspace: Workspace, texts: int) -> None:
    with _optional(workspace, "new text was not embedded"):
        embedding.top_up(workspace, texts)


def relate(draft: Draft, statements: int) -> None:
    workspace = draft.committed.workspace
    if not workspace.settings.offline:
        return
    with _optional(workspace, "statements were only compared by their words"):
        for _, identity in embedders.with_vectors(workspace, embedders.candidates(workspace))[:1]:
            if embedders.reranker() and (draft.committed.notes_without(COMPARED) or _added_entries(draft)):
                with vectors.opened(workspace, identity) as stored:
                    _relate(draft, stored, statements)


def carry_over(draft: Draft, before: str | None) -> None:
    """A new block makes a new version of MEMORY.md, with nothing more in it to compare."""
    last = draft.ledger.last_reading(CURATED)
    if last and before and last.blob != before and draft.ledger.was_read(CURATED, COMPARED, before):
        draft.record(Reading(CURATED, last.number, last.blob, COMPARED))


@contextmanager
def _optional(workspace: Workspace, loss: str) -> Iterator[None]:
    try:
        yield
    except GitmemError as error:
        workspace.warn(f"{loss}: {error}")


def _added_entries(draft: Draft) -> list[Entry]:
    """Those that no note made, and that have not been compared."""
    own = (entry for entry in draft.entries.all() if entry.origin == "manual")
    return [entry for entry in own if not draft.ledger.was_read(entry.path, COMPARED, fingerprint(entry.text))]


def _relate(draft: Draft, stored: vectors.Vectors, budget: int) -> None:
    from gitmem.index import neighbours
    from gitmem.index.space import Space
    from gitmem.models.local import judge, network, shelf
    from gitmem.ops.learning.relating import Relater

    workspace = draft.committed.workspace
    if not shelf.is_installed() or stored.is_empty():
        return
    network.load(judge.SOURCE)
    known, embedded = with_catalog(workspace, neighbours.places), stored.keys()
    lasting = draft.committed.lasting_names()

    def is_ready(names: list[str]) -> bool:
        return all(name in known and known[name][0] in embedded for name in names)

    todo: list[tuple[Reading, list[str]]] = []
    waiting = sorted(draft.committed.notes_without(COMPARED), key=by_date, reverse=True)
    for number, note in enumerate(waiting):
        if budget <= 0:
            workspace.warn(f"{count(len(waiting) - number, 'older note')} will be compared by meaning in later runs")
            break
        if is_ready(names := _statements(draft, note, lasting)) and (last := draft.ledger.last_reading(note.path)):
            todo.insert(0, (last._replace(extractor=COMPARED), names))
            budget -= len(names) + 1
    added = [entry for entry in _added_entries(draft) if is_ready([entry.id])][: max(0, budget)]
    todo += [(Reading(entry.path, 1, fingerprint(entry.text), COMPARED), [entry.id]) for entry in added]
    relater = Relater(draft, neighbours.Neighbours(Space(stored), known, lasting))
    for done, (reading, names) in enumerate(todo, 1):
        workspace.progress("Comparing by meaning", done, len(todo))
        for name in names:
            relater.meet(name)
        draft.record(reading)


def _statements(draft: Draft, note: NoteVersion, lasting: set[str]) -> list[str]:
    return [key for key in load(draft.committed, note.path, note.blob).statements() if key in lasting]
