"""Entries that were deleted on purpose, and that a merge has brought back.

If two clones extract the same note and one deletes the entry, git sees only a file that the other has added. So the
commit that deletes an entry says so in the ledger, and a revert takes that back with the rest.
"""

from collections.abc import Iterable

from gitmem.core.entry import Entry
from gitmem.core.ledger import Pair
from gitmem.ops.learning import chains
from gitmem.store.draft import Draft


def record(draft: Draft, ids: Iterable[str]) -> None:
    for entry_id in ids:
        if not _standing(draft, entry_id):
            draft.record(Pair("deleted", entry_id, str(len(draft.ledger.paired(entry_id, "deleted")) + 1)))


def repeat(draft: Draft, copy: Entry) -> None:
    """Another clone has made this of the same line as a deleted entry."""
    draft.remove(copy)
    chains.close_gaps(draft, {copy.id: copy})
    record(draft, [copy.id])


def cancel(draft: Draft, entry_id: str) -> None:
    """A person has put the entry back."""
    draft.record(*(Pair("restored", entry_id, number) for number in _standing(draft, entry_id)))


def enforce(draft: Draft) -> None:
    """A copy that a person has edited stays."""
    gone = {}
    for entry in draft.entries.all():
        if not _standing(draft, entry.id):
            continue
        if draft.is_unedited(entry):
            gone[entry.id] = entry
            draft.remove(entry)
        else:
            cancel(draft, entry.id)
    chains.close_gaps(draft, gone)


def _standing(draft: Draft, entry_id: str) -> list[str]:
    deleted = draft.ledger.paired(entry_id, "deleted")
    return sorted(deleted - draft.ledger.paired(entry_id, "restored")) if deleted else []
