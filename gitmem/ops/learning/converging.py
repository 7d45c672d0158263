"""After a merge: making of each subject's entries the one chain that a single writer would have made."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from itertools import pairwise

from gitmem.core import lifecycle
from gitmem.core.entry import Entry, chronology, has_unique_subject
from gitmem.core.notes import Block
from gitmem.ops.learning import chains, sayings
from gitmem.ops.learning.scribe import load
from gitmem.store.draft import Draft

Order = Callable[[Entry], tuple[str, str, int, str]]


def converge(draft: Draft) -> None:
    subjects = Counter(entry.subject for entry in draft.entries.all() if _is_chained(entry))
    order = _order(draft)
    for subject in sorted(subject for subject, size in subjects.items() if size > 1):
        if not _is_straight(_members(draft, subject)):
            _join_ends(draft, subject, order)
            _straighten(draft, subject, order)
        _resume_restated(draft, subject)


def _is_chained(entry: Entry) -> bool:
    closed_by_hand = entry.status == "superseded" and not entry.superseded_by
    return entry.kind != "lesson" and entry.origin != "import" and entry.status != "retracted" and not closed_by_hand


def _members(draft: Draft, subject: str) -> list[Entry]:
    return list(filter(_is_chained, draft.entries.on_subject(subject)))


def _links(members: list[Entry]) -> list[tuple[str, str]]:
    """The older and the newer of each."""
    ids = {entry.id for entry in members}
    return [(older, entry.id) for entry in members for older in entry.supersedes if older in ids]


def _is_straight(members: list[Entry]) -> bool:
    links = _links(members)
    following = dict(links)
    first = {entry.id for entry in members}.difference(following.values())
    if len(first) != 1 or not len(links) == len(following) == len(set(following.values())):
        return False
    at, length = first.pop(), 1
    while at in following:
        at, length = following[at], length + 1
    return length == len(members)


def _order(draft: Draft) -> Order:
    """By the line that a statement has now, since two clones that append to a note both start at the same one."""

    @cache
    def statements(path: str) -> dict[str, Block]:
        found = draft.committed.blob_at(path)
        return load(draft.committed, path, found[0]).statements() if found else {}

    @cache
    def places(subject: str) -> Counter[tuple[str, str]]:
        return Counter(chronology(entry)[:2] for entry in draft.entries.on_subject(subject))

    def key(entry: Entry) -> tuple[str, str, int, str]:
        day, path, line, entry_id = chronology(entry)
        if places(entry.subject)[day, path] > 1:
            keys = (row.key for row in draft.ledger.about(entry.id) if row.content and row.path == path)
            line = min((statements(path)[key].line for key in keys if key in statements(path)), default=line)
        return day, path, line, entry_id

    return key


def _join_ends(draft: Draft, subject: str, order: Order) -> None:
    """Of two entries that are active on one subject, the later replaces the earlier."""
    resolved = (lifecycle.resolved(entry, draft.entries, draft.day) for entry in _members(draft, subject))
    active = sorted((entry for entry in resolved if entry.status == "active"), key=order)
    if any(draft.ledger.kept_apart(entry.id) for entry in active[1:]):
        return
    for older, newer in pairwise(active):
        if "offline" in (older.origin, newer.origin) and not _past(draft, older) & _past(draft, newer):
            # A guessed subject is no proof that they answer the same question.
            if newer.id not in draft.ledger.paired(older.id, "unsure"):
                sayings.doubt(draft, newer, [older])
        else:
            chains.relink(draft, newer, remove=older.supersedes, add=[older.id])
            draft.mirror(older.id, *older.supersedes)


def _past(draft: Draft, entry: Entry) -> set[str]:
    """All that it has replaced, directly or not."""
    found: set[str] = set()
    todo = [entry]
    while todo:
        new = set(todo.pop().supersedes) - found
        found |= new
        todo += filter(None, map(draft.entries.get, new))
    return found


def _straighten(draft: Draft, subject: str, order: Order) -> None:
    """Branches of a chain are interleaved by date. Nothing comes before what it has replaced."""
    members = _members(draft, subject)
    for end in members:
        if any(later.subject == subject for later in lifecycle.successors(end, draft.entries)):
            continue
        ids = _past(draft, draft.entries.at(end.path) or end) | {end.id}
        chain = [entry for entry in _members(draft, subject) if entry.id in ids]
        if _is_straight(chain) or any(draft.ledger.kept_apart(entry.id) & ids for entry in chain):
            continue
        links = _links(chain)
        if len(dict(links)) == len(links) < len(chain) and any(entry.origin == "offline" for entry in chain):
            continue  # one entry has replaced several guesses, which need not have replaced each other
        ids = {entry.id for entry in chain}
        line = _in_turn(draft, chain, order)
        for before, entry in zip([None, *line], line, strict=False):
            chains.relink(draft, entry, remove=ids, add=[before.id] if before else [])
        draft.mirror(*ids)


def _in_turn(draft: Draft, chain: list[Entry], order: Order) -> list[Entry]:
    waiting = {entry.id: entry for entry in sorted(chain, key=order)}
    before = defaultdict(set)
    for entry in chain:
        for later in lifecycle.successors(entry, draft.entries):  # which leaves out the link that closes a cycle
            before[later.id].add(entry.id)
    line = []
    while waiting:
        line.append(waiting.pop(next((i for i in waiting if before[i].isdisjoint(waiting)), next(iter(waiting)))))
    return line


def _resume_restated(draft: Draft, subject: str) -> None:
    """One clone has replaced an answer, and on a later day another has given it again."""
    todo = _members(draft, subject)
    while todo:
        entry = todo.pop()
        rows = [row for row in draft.ledger.about(entry.id) if row.outcome == "restated"]
        said = [row for row in rows if row.extractor.startswith(("label/", "manual/")) and row.date]
        if not said or has_unique_subject(entry) or draft.ledger.paired(entry.id, "settled"):
            continue
        later = lifecycle.successors(draft.entries.at(entry.path) or entry, draft.entries)
        if len(later) != 1 or later[0].subject != subject or not draft.is_unedited(later[0]):
            continue
        day = (later[0].valid_from or "9")[:10]
        if again := [row for row in said if (row.date or "")[:10] > day]:
            sayings.say_again(draft, entry, min(again, key=lambda row: (row.date, row.path, row.line)))
            todo = _members(draft, subject)
