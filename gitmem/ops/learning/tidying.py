"""What only a look at the whole bank finds: duplicates, forks in a chain, and entries whose last day has passed."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

from gitmem.core import lifecycle
from gitmem.core.entry import Entry, has_unique_subject
from gitmem.core.text import fingerprint
from gitmem.ops.learning import chains, revising, sayings
from gitmem.store.draft import Draft


def tidy(draft: Draft) -> None:
    _merge_duplicates(draft)
    _join_forks(draft)
    for entry in draft.entries.all():
        if entry.expires and lifecycle.resolved(entry, draft.entries, draft.day).status == "expired" != entry.status:
            draft.put(replace(entry, status="expired"))  # readers derive it; this is for grep


def _active(draft: Draft) -> list[Entry]:
    entries = (lifecycle.resolved(entry, draft.entries, draft.day) for entry in draft.entries.all())
    return lifecycle.in_order(entry for entry in entries if entry.status == "active")


def _merge_duplicates(draft: Draft) -> None:
    """Two branches that say the same thing on different days each make an entry."""
    groups = defaultdict(list)
    for entry in _active(draft):
        groups[fingerprint(entry.text), entry.kind == "lesson", entry.private].append(entry)
    for first, *rest in groups.values():
        for entry in rest:
            named = [other for other in (first, entry) if not has_unique_subject(other)]
            if (len(named) == 2 and first.subject != entry.subject) or entry.id in draft.ledger.kept_apart(first.id):
                continue
            kept, gone = (entry, first) if named == [entry] else (first, entry)
            if not _is_disposable(draft, gone) and len(named) != 1:
                kept, gone = gone, kept
            if _is_disposable(draft, gone):
                revising.absorb(draft, draft.entries.at(kept.path) or kept, draft.entries.at(gone.path) or gone)
                first = kept


def _is_disposable(draft: Draft, entry: Entry) -> bool:
    return entry.origin != "import" and draft.is_as_written(entry)


def _join_forks(draft: Draft) -> None:
    """After a merge, two entries can be active on one subject. The later replaces the earlier."""
    subjects = defaultdict(list)
    for entry in _active(draft):
        if entry.kind != "lesson" and entry.origin != "import":
            subjects[entry.subject].append(entry)
    for entries in subjects.values():
        if any(draft.ledger.kept_apart(entry.id) for entry in entries[1:]):
            continue
        for older, newer in pairwise(entries):
            if "offline" in (older.origin, newer.origin) and not set(older.supersedes) & set(newer.supersedes):
                # A guessed subject is no proof that they answer the same question.
                if newer.id not in draft.ledger.paired(older.id, "unsure"):
                    sayings.doubt(draft, newer, [older])
            else:
                chains.relink(draft, newer, remove=older.supersedes, add=[older.id])
                draft.mirror(older.id, *older.supersedes)
