"""Taking forgotten entries out of the bank, and keeping them out."""

from typing import TYPE_CHECKING

from gitmem.core import labels, lifecycle
from gitmem.core.entry import Entry, content_digest
from gitmem.core.notes import Note
from gitmem.core.problems import Problem
from gitmem.core.records import replace
from gitmem.core.text import digest
from gitmem.ops.learning import chains
from gitmem.store import tombstones
from gitmem.store.draft import Draft

if TYPE_CHECKING:
    from gitmem.core.tombstones import Tombstones


def readable(draft: Draft, note: Note) -> Note:
    """The note as the extractors and a model may see it."""
    if not (gone := tombstones.load(draft.committed.workspace.root)):
        return note
    labelled = {
        key: block for key, block in note.statements().items() if labels.parse(block.text) and gone.covers(block)
    }
    message = "makes no entry, as it says what was forgotten; `gitmem add` makes one all the same"
    new = labelled.keys() - draft.ledger.by_key(labelled).keys() - gone.marks
    problems = [Problem(note.path, block.line, message) for key, block in labelled.items() if key in new]
    return gone.blanked(note)._replace(problems=note.problems + problems)


def keep_buried(draft: Draft) -> None:
    """A merge can bring a forgotten entry back, or one that another clone had made of the same words."""
    if not (gone := tombstones.load(draft.committed.workspace.root)):
        return
    said = (entry for entry in draft.entries.all() if entry.origin != "manual" and gone.has_words(entry.text))
    repeats = [entry for entry in said if entry.id not in gone.ids and draft.is_unedited(entry)]
    mark(draft, more := gone.of_entries(repeats))  # or `log` would show them as deleted
    bury(draft, gone._replace(ids=gone.ids | more.ids))


def mark(draft: Draft, new: "Tombstones") -> None:
    if new.ids or new.marks:
        draft.files[f"{tombstones.FOLDER}/{digest(new.render().decode())}"] = new.render()


def bury(draft: Draft, gone: "Tombstones") -> None:
    entries = draft.entries.all()
    _remove(draft, [entry for entry in entries if entry.id in gone.ids])
    for entry in filter(None, (draft.entries.at(entry.path) for entry in entries)):
        if (shown := gone.shown(entry)) and shown != entry:
            if shown.subject != entry.subject and draft.is_unedited(entry):  # or it would pass for a person's edit
                row = next(row for row in draft.ledger.about(entry.id) if row.content)
                draft.record(row._replace(outcome="corrected", content=content_digest(shown)))
            draft.put(shown)


def _remove(draft: Draft, entries: list[Entry]) -> None:
    """Unlike after a deletion, what they replaced stays replaced, and until the same day: it did stop being true."""
    gone = {entry.id: entry for entry in entries}
    older = (draft.entries.get(name) for entry in entries for name in entry.supersedes if name not in gone)
    ended = [lifecycle.mirrored(entry, draft.entries) for entry in older if entry]
    for entry in entries:
        draft.remove(replace(entry, subject="forgotten", text=""))  # as reports and commit messages will name it
    chains.close_gaps(draft, gone)
    for before in ended:
        if before.status == "superseded" and (now := draft.entries.at(before.path)):
            draft.put(replace(now, status="superseded", valid_until=before.valid_until))
