"""What only a look at the whole bank finds: duplicates, forks in a chain, and entries whose last day has passed."""

from collections import defaultdict

from gitmem.core import lifecycle
from gitmem.core.entry import Entry, chronology, has_unique_subject
from gitmem.core.records import replace
from gitmem.core.text import fingerprint
from gitmem.ops.learning import converging, revising
from gitmem.store.draft import Draft


def tidy(draft: Draft) -> None:
    _merge_duplicates(draft)
    converging.converge(draft)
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
            if len(named) == 2 and _is_interrupted(draft, first, entry):
                first = entry
                continue
            kept, gone = (entry, first) if named == [entry] else (first, entry)
            if not _is_disposable(draft, gone) and len(named) != 1:
                kept, gone = gone, kept
            if _is_disposable(draft, gone):
                revising.absorb(draft, draft.entries.at(kept.path) or kept, draft.entries.at(gone.path) or gone)
                first = kept


def _is_interrupted(draft: Draft, first: Entry, second: Entry) -> bool:
    """Whether another answer came between them, so that the second goes back to the first."""
    others = [e for e in draft.entries.on_subject(first.subject) if e.kind != "lesson" and e.status != "retracted"]
    between = (other for other in others if chronology(first) < chronology(other) < chronology(second))
    return first.kind != "lesson" and any(fingerprint(other.text) != fingerprint(first.text) for other in between)


def _is_disposable(draft: Draft, entry: Entry) -> bool:
    return entry.origin != "import" and draft.is_as_written(entry)
