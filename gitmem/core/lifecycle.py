"""What an entry's status really is.

`supersedes` is the truth. An entry's own `status`, `valid_until` and `superseded_by` only mirror it, and a merge, a
revert or a commit without the hooks can leave them behind, so every reader derives them here.
"""

from collections.abc import Iterable
from typing import Protocol

from gitmem.core.entry import Entry, chronology
from gitmem.core.records import replace


class Links(Protocol):
    def get(self, entry_id: str) -> Entry | None: ...

    def claimants(self, entry_id: str) -> list[Entry]:
        """The entries whose `supersedes` names this id."""

    def is_broken(self, entry_id: str) -> bool:
        """Whether the id belongs to a file that cannot be read."""


def successors(entry: Entry, links: Links) -> list[Entry]:
    """The entries that replace this one. Retracted and deleted entries in between are looked through."""
    # gitmem never writes "active" beside `superseded_by`: a person changed the status, and that wins.
    if entry.status == "retracted" or (entry.status == "active" and entry.superseded_by):
        return []
    todo = [entry.id, *(other for other in entry.superseded_by if links.get(other) is None)]
    seen, found = set(todo), []
    while todo:
        for other in links.claimants(todo.pop()):
            if other.id in seen:
                continue
            seen.add(other.id)
            if other.status == "retracted":
                todo.append(other.id)
            elif chronology(other) > chronology(entry) or not _reaches(other, entry.id, links):
                found.append(other)  # a cycle is cut where it runs back in time
    return sorted(found, key=chronology)


def _reaches(start: Entry, goal: str, links: Links) -> bool:
    todo, seen = [start.id], {start.id}
    while todo and goal not in seen:
        later = {other.id for other in links.claimants(todo.pop())} - seen
        seen |= later
        todo += later
    return goal in seen


def mirrored(entry: Entry, links: Links) -> Entry:
    """The entry as its file should read."""
    if later := successors(entry, links):
        ids = tuple(other.id for other in later)
        until = entry.valid_until if ids == entry.superseded_by and entry.valid_until else later[0].valid_from
        return replace(entry, status="superseded", superseded_by=ids, valid_until=until)
    if not entry.superseded_by or any(map(links.is_broken, entry.superseded_by)):
        return entry
    status = "active" if entry.status == "superseded" else entry.status
    return replace(entry, status=status, superseded_by=(), valid_until=None)


def resolved(entry: Entry, links: Links, today: str) -> Entry:
    """The entry as a reader should see it today."""
    entry = mirrored(entry, links)
    if entry.status == "active" and entry.expires and entry.expires[:10] < today:
        return replace(entry, status="expired")
    return entry


def heads(entry: Entry, links: Links) -> list[Entry]:
    """The newest ends of the chain that starts at this entry."""
    todo, seen, found = [entry], {entry.id}, []
    while todo:
        current = todo.pop()
        later = successors(current, links)
        if not later and current is not entry:
            found.append(current)
        todo += (other for other in later if other.id not in seen)
        seen.update(other.id for other in later)
    return found


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """Oldest first. Within one day, where dates cannot tell, an entry comes after what it replaced."""
    ordered = sorted(entries, key=chronology)
    waiting = {entry.id: entry for entry in ordered}
    result = []
    for entry in ordered:
        stack = [entry] if waiting.pop(entry.id, None) else []
        while stack:
            day = (stack[-1].valid_from or "")[:10]
            older = (waiting[i] for i in stack[-1].supersedes if i in waiting)
            if first := next((other for other in older if (other.valid_from or "")[:10] == day), None):
                stack.append(waiting.pop(first.id))
            else:
                result.append(stack.pop())
    return result
