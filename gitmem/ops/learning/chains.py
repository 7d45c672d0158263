"""Chains of entries on one subject: putting an entry into its place in time, and taking it out again."""

from collections.abc import Iterable, Mapping

from gitmem.core import dates, lifecycle
from gitmem.core.entry import Entry, retracted
from gitmem.core.records import replace
from gitmem.store.draft import Draft


def follows(draft: Draft, other: Entry, entry: Entry) -> bool:
    """Whether `other` was said after `entry`: by date, then path and line, and where those cannot tell, by arrival."""
    if order := dates.compare(other.valid_from or draft.day, entry.valid_from or draft.day):
        return order > 0
    if not (other.source_path and entry.source_path):
        return False
    if other.source_path != entry.source_path:
        return other.source_path > entry.source_path and _is_dated(draft, other) and _is_dated(draft, entry)
    lines = draft.lines.get(entry.source_path)  # lines may have been added or deleted above since
    return ((other.source_line if lines is None else lines.get(other.id)) or 0) > (entry.source_line or 0)


def _is_dated(draft: Draft, entry: Entry) -> bool:
    """Whether its note gave its date. Only then is an entry's id the key of its statement."""
    if entry.id in draft.dated:
        return True
    return bool(draft.ledger.by_key([entry.id[6:]]))


def neighbours(draft: Draft, entry: Entry) -> tuple[list[Entry], list[Entry]]:
    """What held on its subject when the entry was said, and what came next."""
    if entry.kind == "lesson":
        return [], []
    apart = draft.ledger.kept_apart(entry.id) | {entry.id}
    earlier: list[Entry] = []
    later: list[Entry] = []
    for other in draft.entries.on_subject(entry.subject):
        rival = other.kind == entry.kind if other.origin == "import" else other.kind != "lesson"
        if rival and other.status != "retracted" and other.id not in apart:
            (later if follows(draft, other, entry) else earlier).append(other)
    replaced = {entry_id for other in earlier for entry_id in other.supersedes}
    previous = [other for other in earlier if other.id not in replaced and held_until(draft, other, entry)]
    ids = {other.id for other in previous}
    following = [other for other in later if ids.intersection(other.supersedes)]
    return previous, following or lifecycle.in_order(later)[:1]


def held_until(draft: Draft, older: Entry, entry: Entry) -> bool:
    """Whether nothing had withdrawn or replaced `older` by the time of `entry`."""
    if later := lifecycle.successors(older, draft.entries):
        return all(follows(draft, other, entry) for other in later)
    return lifecycle.mirrored(older, draft.entries).status in ("active", "expired")


def place(draft: Draft, entry: Entry, *, stay_active: bool = False) -> Entry:
    """Store an entry, linked into its subject's chain."""
    previous, following = neighbours(draft, entry)
    if stay_active and following:
        previous, following = [], []
    replaced = [other.id for other in previous]
    entry = draft.put(replace(entry, supersedes=tuple(dict.fromkeys([*entry.supersedes, *replaced]))))
    for other in following:
        relink(draft, other, remove=replaced, add=[entry.id])
    draft.mirror(entry.id, *entry.supersedes)
    return draft.entries.at(entry.path) or entry


def relink(draft: Draft, entry: Entry, remove: Iterable[str] = (), add: Iterable[str] = ()) -> None:
    """Change what an entry supersedes. Mirroring is left to the caller, who may have more to change first."""
    entry = draft.entries.at(entry.path) or entry
    unwanted = {*remove, entry.id}
    ids = tuple(
        dict.fromkeys([*(i for i in entry.supersedes if i not in unwanted), *(i for i in add if i != entry.id)])
    )
    if ids != entry.supersedes:
        draft.put(replace(entry, supersedes=ids))


def close_gaps(draft: Draft, gone: Mapping[str, Entry]) -> None:
    """Of A, B, C without B, C replaces A. Of A, B without B, A is active again."""

    def survivors(entry_id: str) -> list[str]:
        found: list[str] = []
        todo, seen = [entry_id], {entry_id}
        while todo:
            for older in gone[todo.pop()].supersedes:
                if older not in seen:
                    seen.add(older)
                    (todo if older in gone else found).append(older)
        return found

    for entry_id in gone:
        for claimant in draft.entries.claimants(entry_id):
            relink(draft, claimant, remove=[entry_id], add=survivors(entry_id))
    draft.mirror(*(older for entry in gone.values() for older in entry.supersedes))


def withdraw(draft: Draft, entry: Entry) -> None:
    """Take a retracted entry out of its chain."""
    draft.put(retracted(entry))
    close_gaps(draft, {entry.id: entry})


def move(draft: Draft, before: Entry, after: Entry) -> Entry:
    """Store a changed entry. If its subject, date or being a lesson has changed, so has its place."""
    places = [(entry.subject, entry.valid_from, entry.kind == "lesson") for entry in (before, after)]
    closed_by_hand = after.status == "superseded" and not after.superseded_by
    if places[0] == places[1] or after.status == "retracted" or closed_by_hand:
        return draft.put(after)
    chain = {other.id for other in draft.entries.on_subject(before.subject)}
    older = [entry_id for entry_id in after.supersedes if entry_id in chain]
    for claimant in draft.entries.claimants(after.id):
        if claimant.id in chain:
            relink(draft, claimant, remove=[after.id], add=older)
    after = draft.put(replace(after, supersedes=tuple(i for i in after.supersedes if i not in chain)))
    draft.mirror(after.id, *older)
    return place(draft, draft.entries.at(after.path) or after)


def repair(draft: Draft) -> None:
    """Close the gaps, and mend the mirrors, that commits without the hooks have left."""
    entries = draft.entries.all()
    for entry in entries:
        if entry.status == "retracted" and (entry.supersedes or draft.entries.claimants(entry.id)):
            withdraw(draft, draft.entries.at(entry.path) or entry)
        elif entry.status == "superseded":
            for other in lifecycle.successors(draft.entries.at(entry.path) or entry, draft.entries):
                relink(draft, other, add=[entry.id])
    for entry in entries:
        relink(draft, entry, remove=[i for i in entry.supersedes if draft.entries.is_gone(i) and draft.ledger.about(i)])
    draft.mirror(*(entry.id for entry in entries))
