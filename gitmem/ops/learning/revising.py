"""gitmem changing its own entries: merging two, dropping one, or giving a chain a better name."""

from collections.abc import Iterable

from gitmem.core import dates
from gitmem.core.entry import Entry, content_digest, is_guessed
from gitmem.core.records import replace
from gitmem.ops.learning import chains
from gitmem.store.draft import Draft


def absorb(draft: Draft, entry: Entry, duplicate: Entry) -> None:
    """The duplicate goes, and its statements and links become the entry's."""
    rows = {row.key: row for row in draft.ledger.about(duplicate.id)}
    draft.record(*(row._replace(outcome="restated", entry=entry.id, content=None) for row in rows.values()))
    for claimant in draft.entries.claimants(duplicate.id):
        if claimant.id not in entry.supersedes:
            chains.relink(draft, claimant, add=[entry.id])
    if entry.id not in duplicate.supersedes:
        chains.relink(draft, entry, add=duplicate.supersedes)
    drop(draft, [replace(duplicate, supersedes=tuple(i for i in duplicate.supersedes if i == entry.id))])
    backdate(draft, entry.id, duplicate)
    draft.mirror(entry.id, *duplicate.supersedes)


def drop(draft: Draft, entries: Iterable[Entry]) -> None:
    """Unlike a deletion by hand, this leaves their statements open to a model."""
    gone = {entry.id: entry for entry in entries}
    for entry in gone.values():
        rows = {row.key: row for row in draft.ledger.about(entry.id)}
        draft.record(*(row._replace(outcome="dropped", content=None) for row in rows.values()))
        draft.remove(draft.entries.at(entry.path) or entry)
    chains.close_gaps(draft, gone)


def backdate(draft: Draft, entry_id: str, earlier: Entry) -> None:
    """The entry turns out to have held from there on, unless something came between."""
    entry = draft.entries.get(entry_id)
    if not entry or not _is_ours(draft, entry) or dates.compare(earlier.valid_from or "9", entry.valid_from or "") >= 0:
        return
    before = [older for older in map(draft.entries.get, entry.supersedes) if older]
    if not any(chains.follows(draft, older, earlier) for older in before):
        moved = replace(entry, source_path=earlier.source_path, source_line=earlier.source_line)
        _revise(draft, replace(moved, valid_from=earlier.valid_from))
        for older in before:
            draft.put(replace(older, valid_until=None))
        draft.mirror(*entry.supersedes)


def rename(draft: Draft, subject: str, better: str) -> None:
    """A chain that has only its first statement's words for a subject takes a real one, if that is free."""
    chain = draft.entries.on_subject(subject)
    free = not is_guessed(better) and not draft.entries.on_subject(better)
    if is_guessed(subject) and free and all(_is_ours(draft, entry) for entry in chain):
        for entry in chain:
            _revise(draft, replace(entry, subject=better))


def move_to_subject(draft: Draft, entry: Entry, subject: str) -> None:
    """Its links stay as they are. One that a person edited or named keeps its own."""
    if _is_ours(draft, entry) and (entry.origin == "offline" or is_guessed(entry.subject)):
        # A lesson would be outside the chain of its subject.
        moved = replace(entry, subject=subject, kind="decision" if entry.kind == "lesson" else entry.kind)
        if moved != entry:
            _revise(draft, moved)


def _is_ours(draft: Draft, entry: Entry) -> bool:
    return entry.origin != "import" and draft.is_unedited(entry)


def _revise(draft: Draft, entry: Entry) -> None:
    """With a row in the ledger, or the change would pass for a person's."""
    row = next(row for row in draft.ledger.about(entry.id) if row.content)
    draft.record(row._replace(outcome="corrected", content=content_digest(draft.put(entry))))
