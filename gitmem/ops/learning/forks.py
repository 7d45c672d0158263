"""A note that two clones have each read in versions of their own, before a merge brought those together.

A reading's number counts the readings of its note, so after such a merge there are more readings than the last number
says. The next one takes them all into account, and its number makes the count right again.
"""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from gitmem.core import labels
from gitmem.core.entry import content_digest
from gitmem.core.ledger import Reading
from gitmem.core.notes import Block
from gitmem.core.text import normalise
from gitmem.extract import rewording
from gitmem.git import history
from gitmem.ops.learning import deletions, revising
from gitmem.ops.learning.scribe import load
from gitmem.store.draft import Draft

Statements = Mapping[str, Block]  # by key
LOOK_BACK = 20  # versions of a note
ALIKE = 0.8


def next_number(readings: Sequence[Reading]) -> int:
    return max(len(readings), readings[-1].number if readings else 0) + 1


def unjoined(readings: Sequence[Reading]) -> list[Reading]:
    """Of a note's readings, in order: those from the fork on, or none if the last has seen all the others."""
    joined = max((seen for seen, reading in enumerate(readings, 1) if seen <= reading.number), default=0)
    return list(readings[max(joined - 2, 0) :]) if joined < len(readings) else []


def join(draft: Draft, readings: Sequence[Reading], new: Statements) -> tuple[dict[str, Block], dict[str, Block]]:
    """All that any of these readings saw; and for each statement in `new` that is a new form of one, that one."""
    versions = _versions(draft, readings)
    old = {key: block for version in versions for key, block in version.items()}
    known = draft.ledger.by_key({*old, *new})
    entries = {key: {row.entry for row in known.get(key, []) if row.entry} for key in old}
    own = {row.entry: key for key in new for row in known.get(key, []) if row.entry and row.outcome != "restated"}
    # What one side has corrected or deleted is not there to be corrected a second time.
    corrected = {key for key in old if key not in new and entries[key] and entries[key] <= own.keys()}
    shared = versions[0] if readings[1:] and readings[0].number < readings[1].number else {}
    dealt_with = corrected | {key for key in shared if key not in new and not all(key in other for other in versions)}
    current = {key: block for key, block in old.items() if key not in dealt_with}
    found = rewording.pair(current, new, {key for key in current if entries[key]})
    pairs = {key: block for key, block in found.items() if _is_correction(draft, readings[0].path, block, new[key])}
    for key in sorted(corrected):  # the entry may have been merged to a wording that the note has not kept
        for entry in filter(None, map(draft.entries.get, entries[key])):
            wordings = {row.key for row in draft.ledger.about(entry.id) if row.content == content_digest(entry)}
            if key in wordings and not wordings & new.keys() and old[key].date:
                pairs.setdefault(own[entry.id], old[key])
    deleted = (key for key in old if entries[key] and all(map(draft.entries.is_gone, entries[key])))
    words = {normalise(old[key].text): old[key] for key in deleted}
    for key, block in new.items():  # both wrote it, and the second copy is no reason to bring its entry back
        if key not in old and (first := words.get(normalise(block.text))):
            pairs.setdefault(key, first)
    taken = {block.key for block in pairs.values()}
    removed = {key: block for key, block in current.items() if key not in new and key not in taken}
    for first_id, second_id in _made_twice(draft, versions, removed, new):
        _make_one(draft, first_id, second_id)
    return old, pairs


def _versions(draft: Draft, readings: Sequence[Reading]) -> list[Statements]:
    versions = [load(draft.committed, reading.path, reading.blob).statements() for reading in readings]
    stand_in = {} if all(versions) else _from_history(draft, readings[0].path)
    return [found or stand_in for found in versions]


def _from_history(draft: Draft, path: str) -> Statements:
    """A squash, a rebase or a shallow clone lacks versions that were read. What the latest commits have stands in."""
    workspace, commit = draft.committed.workspace, draft.committed.commit
    found: dict[str, Block] = {}
    for blob in history.versions(workspace.repo, commit, workspace.prefix + path, LOOK_BACK) if commit else []:
        statements = load(draft.committed, path, blob).statements()
        known = draft.ledger.by_key(statements)
        found = {key: block for key, block in statements.items() if key in known} | found
        if len(known) == len(statements):
            break
    return found


def _is_correction(draft: Draft, path: str, old: Block, new: Block) -> bool:
    """One clone may have removed a line, and another added one on its subject. Not so if this commit does both."""
    if not all((label := labels.parse(block.text)) and label.subject for block in (old, new)) or _is_alike(old, new):
        return True
    workspace, commit = draft.committed.workspace, draft.committed.commit
    blobs = history.versions(workspace.repo, commit, workspace.prefix + path, 1) if commit else []
    return any(old.key in load(draft.committed, path, blob).statements() for blob in blobs)


def _made_twice(
    draft: Draft, versions: Sequence[Statements], removed: Statements, new: Statements
) -> Iterator[tuple[str, str]]:
    """One clone made an entry of a line, and another, which had not, made one of the line's next wording."""
    known = draft.ledger.by_key({*removed, *new})

    def ids(key: str, *outcomes: str) -> list[str]:
        return sorted({row.entry for row in known.get(key, []) if row.entry and row.outcome in outcomes})

    made = {key: found[0] for key, block in new.items() if block.date and (found := ids(key, "made"))}
    for key, second in made.items():
        for first in ids(key, "corrected"):
            if first != second and new.keys() & {row.key for row in draft.ledger.about(first)} == {key}:
                yield first, second
    for key, block in removed.items():
        if firsts := ids(key, "made", "corrected"):
            beside = {other for version in versions if key in version for other in version}
            later = {other: new[other] for other in made.keys() - beside if new[other].date == block.date}
            for other in rewording.pair({key: block}, later, {key}):
                if firsts[0] != made[other] and _is_alike(block, new[other]):
                    yield firsts[0], made[other]


def _is_alike(*blocks: Block) -> bool:
    first, second = (label.text if (label := labels.parse(block.text)) else block.text for block in blocks)
    return SequenceMatcher(None, normalise(first).split(), normalise(second).split()).ratio() >= ALIKE


def _make_one(draft: Draft, first_id: str, second_id: str) -> None:
    """The later wording stays, but what a person did to either entry holds."""
    first, second = draft.entries.get(first_id), draft.entries.get(second_id)
    both = (first_id, second_id)
    dropped = any(row.outcome == "dropped" for name in both for row in draft.ledger.about(name))
    if dropped or any(map(draft.entries.is_broken, both)):
        return
    for spare, kept in ((first, second), (second, first)):
        if spare and spare.status != "retracted" and draft.is_as_written(spare):
            if not kept:
                deletions.repeat(draft, spare)
            elif kept.status == "retracted":
                revising.drop(draft, [spare])
            else:
                revising.absorb(draft, kept, spare)
            return
