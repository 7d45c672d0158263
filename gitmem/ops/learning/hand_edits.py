"""Entry files that a person added, changed or deleted. What they did stands, and the links are made to match."""

from gitmem.core.entry import Entry, chronology
from gitmem.core.ledger import Pair
from gitmem.core.problems import Problem
from gitmem.core.records import replace
from gitmem.git import history
from gitmem.ops.learning import chains, deletions
from gitmem.store.draft import Draft
from gitmem.store.tables import Entries


def adopt(draft: Draft, edits: list[tuple[Entry | None, Entry | None]]) -> None:
    """Changes that are consistent already, such as those of a revert or a squash merge, pass through untouched."""
    entries = draft.entries
    befores = {before.id: before for before, _ in edits if before}
    afters = sorted((after for _, after in edits if after), key=chronology)
    gone = {i: entry for i, entry in befores.items() if entries.is_gone(i)}
    chains.close_gaps(draft, gone)
    deletions.record(draft, (i for i in gone if _was_extracted(draft, i)))
    for written in afters:
        if (before := befores.get(written.id)) and before.status != written.status:
            _follow_status(draft, before, written)
    for written in afters:
        before, entry = befores.get(written.id), entries.at(written.path) or written
        if before:
            extended = before.expires != entry.expires and (entry.expires or "9")[:10] >= draft.day
            if extended and before.status == entry.status == "expired":
                entry = draft.put(replace(entry, status="active"))
            if before.subject != entry.subject or before.valid_from or not entry.valid_from:
                entry = chains.move(draft, before, entry)
            if entry.status == "superseded":
                _follow_named_successors(draft, before, written)
            draft.mirror(*before.supersedes)
            unlinked = (entries.get(i) for i in before.supersedes if i not in written.supersedes)
            both_hold = (
                o for o in unlinked if o and o.subject == entry.subject and o.status == entry.status == "active"
            )
            draft.record(*(Pair("apart", older.id, entry.id) for older in both_hold))
        else:
            deletions.cancel(draft, entry.id)
            entry = _welcome(draft, entry)
        draft.mirror(entry.id, *entry.supersedes)
        draft.problems += dangling_links(draft.entries, entry)
    complete(draft)


def complete(draft: Draft) -> None:
    """Fill in files that were committed without the hooks, and have only a kind and a text."""
    committed = draft.committed
    for entry in draft.entries.incomplete():
        if not entry.valid_from and committed.commit:
            workspace = committed.workspace
            days = history.line_days(workspace.repo, committed.commit, workspace.prefix + entry.path)
            entry = replace(entry, valid_from=min(days.values(), default=None))
        _welcome(draft, entry)


def dangling_links(entries: Entries, entry: Entry) -> list[Problem]:
    unknown = filter(entries.is_gone, entry.supersedes)
    advice = "correct the id, or if that entry was deleted, run `gitmem consolidate --apply`"
    return [Problem(entry.path, None, f"supersedes {i}, which does not exist; {advice}") for i in unknown]


def _was_extracted(draft: Draft, entry_id: str) -> bool:
    """Then another clone may make it too. Not after a revert, which takes its rows along, or if gitmem dropped it."""
    rows = draft.ledger.about(entry_id)
    return bool(rows) and all(row.outcome != "dropped" for row in rows)


def _welcome(draft: Draft, entry: Entry) -> Entry:
    if sum(other.id == entry.id for other in draft.entries.with_id_prefix(entry.id)) > 1:
        draft.problems.append(
            Problem(entry.path, None, "has the id of another entry; delete its `id` line for a new one")
        )
        return draft.put(entry)
    draft.learned.add(entry.id)
    own_chain = {other.id for other in draft.entries.on_subject(entry.subject)}
    linked = own_chain.intersection(entry.supersedes) or draft.entries.claimants(entry.id)
    if linked or entry.status != "active" or entry.origin == "import":
        entry = draft.put(entry)
        draft.mirror(*entry.supersedes)
        return entry
    return chains.place(draft, entry)


def _follow_status(draft: Draft, before: Entry, written: Entry) -> None:
    entry = draft.entries.at(written.path) or written
    if written.status == "retracted":
        chains.withdraw(draft, entry)
    elif written.status == "superseded":
        if not written.superseded_by and not draft.entries.claimants(entry.id):
            for other in chains.neighbours(draft, entry)[1]:
                chains.relink(draft, other, add=[entry.id])
    else:
        for other in draft.entries.claimants(entry.id):
            chains.relink(draft, other, remove=[entry.id])
            draft.record(Pair("apart", entry.id, other.id))
        until = None if before.status == "superseded" and entry.valid_until == before.valid_until else entry.valid_until
        entry = draft.put(replace(entry, status=written.status, superseded_by=(), valid_until=until))
        if before.status == "retracted":
            chains.place(draft, entry, stay_active=True)


def _follow_named_successors(draft: Draft, before: Entry, written: Entry) -> None:
    for entry_id in written.superseded_by:
        if entry_id not in before.superseded_by and (other := draft.entries.get(entry_id)):
            chains.relink(draft, other, add=[written.id])
