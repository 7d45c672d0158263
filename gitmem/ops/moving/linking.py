"""The links and statuses of a state.json. Each is applied once, so that what a person undid stays undone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from gitmem.core import lifecycle
from gitmem.core.entry import Entry
from gitmem.core.ledger import Row
from gitmem.core.records import replace
from gitmem.core.stateitem import Item
from gitmem.core.text import digest
from gitmem.ops.learning import chains
from gitmem.store.draft import Draft

EXTRACTOR = "import/1"
Link = tuple[str, str]  # the older id, and the newer


def usable(draft: Draft, items: Mapping[str, Item]) -> dict[Link, None]:
    """The links that either end states. Readers derive statuses from links, so one that would change a status that
    came with it is left out, as is one that leads nowhere."""

    def may_be(entry_id: str, *statuses: str) -> bool:
        if item := items.get(entry_id):
            return item.entry.status in statuses
        return draft.entries.get(entry_id) is not None

    stated = [(older, i) for i, item in items.items() for older in item.entry.supersedes]
    stated += ((i, newer) for i, item in items.items() for newer in item.entry.superseded_by)
    return dict.fromkeys(
        (older, newer)
        for older, newer in stated
        if older != newer and may_be(older, "superseded") and may_be(newer, "active", "superseded", "expired")
    )


def set_aside(entry: Entry, links: Mapping[Link, None]) -> dict[str, list[str]]:
    aside = {
        "supersedes": [older for older in entry.supersedes if (older, entry.id) not in links],
        "superseded_by": [newer for newer in entry.superseded_by if (entry.id, newer) not in links],
    }
    return {name: ids for name, ids in aside.items() if ids}


def apply(draft: Draft, items: Mapping[str, Item], links: Mapping[Link, None]) -> None:
    before = defaultdict(list)
    for older, newer in links:
        before[newer].append(older)
    keys = {link: digest("import", *link) for link in links}
    seen = draft.ledger.by_key(keys.values())
    closed: dict[str, None] = {}
    for (older, newer), key in keys.items():
        if key in seen or not (entry := _standing(draft, newer)):
            continue
        found = [other.id for other in _survivors(draft, older, before) if other.id not in entry.supersedes]
        if draft.learned.isdisjoint((older, newer)):
            found = [i for i in found if i not in draft.ledger.kept_apart(newer)]
        if found:
            chains.relink(draft, entry, add=found)
            draft.record(Row("passed", key, entry.valid_from, EXTRACTOR, entry.source_path or ""))
            closed |= dict.fromkeys(found)
    for entry in filter(None, map(draft.entries.get, closed)):
        _close(draft, entry, items[entry.id].entry if entry.id in items else entry)
    linked = {older for older, _ in links}
    for item in items.values():
        if item.entry.status != "active" and item.entry.id not in linked:
            _end(draft, item.entry)


def _standing(draft: Draft, entry_id: str) -> Entry | None:
    entry = draft.entries.get(entry_id)
    return entry if entry and entry.status != "retracted" else None


def _survivors(draft: Draft, older: str, before: Mapping[str, list[str]]) -> Iterator[Entry]:
    """Of A, B, C with B deleted here, C replaces A."""
    todo, seen = [older], {older}
    while todo:
        if entry := _standing(draft, entry_id := todo.pop()):
            yield entry
        else:
            todo += (other for other in before.get(entry_id, []) if other not in seen)
            seen.update(todo)


def _close(draft: Draft, entry: Entry, stated: Entry) -> None:
    """Mirror the links, but with the `valid_until` that came."""
    closed = replace(entry, status="superseded", superseded_by=(), updated_at=stated.updated_at or entry.updated_at)
    if later := lifecycle.successors(closed, draft.entries):
        until = (entry.status == "superseded" and entry.valid_until) or stated.valid_until or later[0].valid_from
        draft.put(replace(closed, superseded_by=tuple(other.id for other in later), valid_until=until))


def _end(draft: Draft, stated: Entry) -> None:
    """An entry that was retracted, expired or closed with nothing in its place."""
    entry, key = draft.entries.get(stated.id), digest("import", stated.id, stated.status)
    if not entry or entry.origin != "import" or draft.ledger.by_key([key]):
        return
    if entry.id not in draft.learned:
        if stated.status == "retracted" != entry.status:
            chains.withdraw(draft, entry)
        elif entry.status == "active" and not (stated.status == "expired" and entry.expires):
            updated = stated.updated_at or entry.updated_at
            draft.put(replace(entry, status=stated.status, valid_until=stated.valid_until, updated_at=updated))
        else:
            return
    draft.record(Row("passed", key, entry.valid_from, EXTRACTOR, entry.source_path or ""))


def take_over(draft: Draft, heirs: Mapping[str, str], links: Mapping[Link, None]) -> None:
    """Remove gitmem's own entries, each for the imported one that now has its links and its restatements."""
    table, touched = draft.entries, set()
    gone = list(filter(None, map(table.get, heirs)))
    edges = [(older, entry.id) for entry in gone for older in entry.supersedes]
    edges += ((entry.id, claimant.id) for entry in gone for claimant in table.claimants(entry.id))
    for entry in gone:
        heir = heirs[entry.id]
        own = {row.key for row in draft.ledger.about(heir)}
        rows = (row for row in draft.ledger.about(entry.id) if row.key not in own)
        draft.record(*(row._replace(outcome="restated", entry=heir, content=None) for row in rows))
        draft.remove(entry)
    for old, new in edges:
        if claimant := table.get(new):
            chains.relink(draft, claimant, remove=[old])
        older, newer = _standing(draft, heirs.get(old, old)), _standing(draft, heirs.get(new, new))
        # Between two imported entries, only the links that they came with count.
        if older and newer and ((older.id, newer.id) in links or not older.origin == newer.origin == "import"):
            chains.relink(draft, newer, add=[older.id])
        touched.add(heirs.get(old, old))
    draft.mirror(*sorted(touched))
