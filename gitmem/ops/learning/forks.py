"""A note that two clones have each read in versions of their own, before a merge brought those together.

A reading's number counts the readings of its note, so after such a merge there are more readings than the last number
says. The next one takes them all into account, and its number makes the count right again.
"""

from collections.abc import Mapping, Sequence

from gitmem.core.entry import content_digest
from gitmem.core.ledger import Reading
from gitmem.core.notes import Block
from gitmem.core.text import normalise
from gitmem.extract import rewording
from gitmem.ops.learning.scribe import load
from gitmem.store.committed import NoteVersion
from gitmem.store.draft import Draft


def next_number(readings: Sequence[Reading]) -> int:
    return max(len(readings), readings[-1].number if readings else 0) + 1


def unjoined(readings: Sequence[Reading]) -> list[Reading]:
    """Of a note's readings, in order: those from the fork on, or none if the last has seen all the others."""
    joined = max((seen for seen, reading in enumerate(readings, 1) if seen <= reading.number), default=0)
    return list(readings[max(joined - 2, 0) :]) if joined < len(readings) else []


def compare(
    draft: Draft, readings: Sequence[Reading], version: NoteVersion, new: Mapping[str, Block]
) -> tuple[dict[str, Block], dict[str, Block]]:
    """All that any of these readings saw; and for each statement in `new` that is a new form of one, that one."""
    versions = [load(draft.committed, reading.path, reading.blob).statements() for reading in readings]
    stand_in = {} if all(versions) else _as_committed(draft, version)
    versions = [found or stand_in for found in versions]
    old = {key: block for found in versions for key, block in found.items()}
    known = draft.ledger.by_key({*old, *new})
    entries = {key: {row.entry for row in known.get(key, []) if row.entry} for key in old}
    own = {row.entry: key for key in new for row in known.get(key, []) if row.entry and row.outcome != "restated"}
    # What one side has corrected or deleted is not there to be corrected a second time.
    corrected = {key for key in old if key not in new and entries[key] and entries[key] <= own.keys()}
    shared = versions[0] if readings[1:] and readings[0].number < readings[1].number else {}
    dealt_with = corrected | {key for key in shared if key not in new and not all(key in other for other in versions)}
    current = {key: block for key, block in old.items() if key not in dealt_with}
    pairs = rewording.pair(current, new, {key for key in current if entries[key]})
    for key in sorted(corrected):  # the entry may have been merged to a wording that the note has not kept
        for entry in filter(None, map(draft.entries.get, entries[key])):
            wordings = {row.key for row in draft.ledger.about(entry.id) if row.content == content_digest(entry)}
            if key in wordings and not wordings & new.keys() and old[key].date:
                pairs.setdefault(own[entry.id], old[key])
    forgotten = (key for key in old if entries[key] and all(map(draft.entries.is_gone, entries[key])))
    words = {normalise(old[key].text): old[key] for key in forgotten}
    for key, block in new.items():  # both wrote it, and the second copy is no reason to bring its entry back
        if key not in old and (first := words.get(normalise(block.text))):
            pairs.setdefault(key, first)
    return old, pairs


def _as_committed(draft: Draft, version: NoteVersion) -> dict[str, Block]:
    """A squash, a rebase or a shallow clone lacks versions that were read. What HEAD has of them stands in."""
    workspace, commit = draft.committed.workspace, draft.committed.commit
    path = workspace.prefix + version.path
    blob = workspace.repo.blobs(commit, [path]).get(path) if commit else None
    found = load(draft.committed, version.path, blob).statements() if blob else {}
    known = draft.ledger.by_key(found)
    return {key: block for key, block in found.items() if key in known}
