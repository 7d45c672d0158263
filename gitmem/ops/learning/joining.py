"""Making one chain of two, when they turn out to answer the same question."""

from functools import cmp_to_key
from itertools import pairwise

from gitmem.core import lifecycle
from gitmem.core.entry import Entry, is_guessed
from gitmem.ops.learning import chains, revising
from gitmem.store.draft import Draft


def chain_of(draft: Draft, entry: Entry) -> list[Entry]:
    """All that it is linked to, oldest first."""
    found, todo = {entry.id: entry}, [entry]
    while todo:
        current = todo.pop()
        linked = [*map(draft.entries.get, current.supersedes), *lifecycle.successors(current, draft.entries)]
        new = {other.id: other for other in linked if other and other.id not in found and other.status != "retracted"}
        found |= new
        todo += new.values()
    return lifecycle.in_order(found.values())


def is_ruled_on(draft: Draft, first: list[Entry], second: list[Entry]) -> bool:
    """A person has said that two of them both hold, or has settled them in another way."""
    ruled = {other for entry in first for how in ("apart", "settled") for other in draft.ledger.paired(entry.id, how)}
    return any(entry.id in ruled for entry in second)


def may_join(draft: Draft, first: list[Entry], second: list[Entry]) -> bool:
    """Whether that is gitmem's to decide. If not, it can still ask."""
    members = [*first, *second]
    named = {entry.subject for entry in members if entry.origin != "offline" and not is_guessed(entry.subject)}
    imported = [entry for entry in members if entry.origin == "import"]
    linear = all(b.supersedes == (a.id,) for chain in (first, second) for a, b in pairwise(chain))
    closed = any(entry.status == "superseded" and not entry.superseded_by for entry in members)
    return (
        linear
        and not closed
        and len(named) < 2  # two subjects that people gave are two questions
        and not any(entry.kind == "lesson" and entry.origin != "offline" for entry in members)
        and sum(entry.kind == "lesson" for entry in members) < 2  # they add up, though one may be a wrong guess
        and not any(entry.origin == "import" for entry in second)
        and all(entry.kind == second[0].kind for entry in imported[-1:])
        and not any(entry.pinned for entry in members)
    )


def in_time(draft: Draft, entries: list[Entry]) -> list[Entry]:
    def order(one: Entry, other: Entry) -> int:
        return 1 if chains.follows(draft, one, other) else -1

    return sorted(entries, key=cmp_to_key(order))


def join(draft: Draft, first: list[Entry], second: list[Entry]) -> None:
    members = in_time(draft, [*first, *second])
    ids = [entry.id for entry in members]
    chains.relink(draft, members[0], remove=ids)
    for older, newer in pairwise(members):
        chains.relink(draft, newer, remove=ids, add=[older.id])
    draft.mirror(*ids)
    # Under one subject, `log` shows them together, and the next statement on it replaces the right one.
    subject = min(members, key=lambda entry: (is_guessed(entry.subject), entry.origin == "offline")).subject
    leaks = len({entry.private for entry in members}) > 1  # a guessed subject has the words of its statement
    if not leaks and all(entry.id in ids for entry in draft.entries.on_subject(subject)):
        for entry in filter(None, map(draft.entries.get, ids)):
            revising.move_to_subject(draft, entry, subject)
