"""The memory arranged for a person to look through: a page at a time, as it is today or as it was on a day."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Generic, TypeVar

from gitmem.core import dates, lifecycle, pages, past
from gitmem.core.entry import KINDS, Entry, chronology
from gitmem.index import resolving
from gitmem.index.catalog import Catalog
from gitmem.index.filters import Filters
from gitmem.index.recovery import with_catalog
from gitmem.ops import lookup, showing, trace
from gitmem.ops.trace import Commit
from gitmem.store.workspace import Workspace, today

T = TypeVar("T")
PAGE = 40
LATELY = 8
TIMELINE = 100  # entries
GROUPS = ("people", "projects", "prs", "topics")
_GLIMPSE = 24  # entities of each group, where all groups are shown
_WINDOW, _MARGIN, _LINE_CHARACTERS = 120, 5, 5_000


@dataclass(frozen=True)
class Page(Generic[T]):
    items: Sequence[T]
    total: int
    first: int  # the position of its first item, from 1
    number: int
    pages: int


@dataclass(frozen=True)
class Change:
    entry: Entry
    replaced: Sequence[Entry]


@dataclass(frozen=True)
class Beliefs:
    active: Page[Entry]  # the pinned first, and then the most important
    kinds: dict[str, int]  # of all active entries
    inactive: int
    lately: Sequence[Change]


@dataclass(frozen=True)
class Topic:
    subject: str
    entries: int
    latest: Entry  # the newest that is active, if any is


@dataclass(frozen=True)
class Entity:
    key: str  # as in the path of its generated page: `people/ana`
    title: str
    active: int


@dataclass(frozen=True)
class Span:
    entry: Entry
    commits: Sequence[Commit]
    start: str
    end: str | None  # the first day on which it did not hold, which is `start` if it never did
    held: bool  # on the day that was asked about


@dataclass(frozen=True)
class Timeline:
    spans: Sequence[Span]  # oldest first
    is_cut: bool  # there are older ones
    today: str


@dataclass(frozen=True)
class Excerpt:
    path: str
    first: int
    lines: Sequence[str]
    total: int
    earlier: int | None  # the first line of the excerpt before this one
    later: int | None


def paged(items: Sequence[T], number: int, size: int = PAGE) -> Page[T]:
    """A link may be to a page that the list has shrunk away from, and then gives the last."""
    last = max(1, -(-len(items) // size))
    start = (min(number, last) - 1) * size
    return Page(items[start : start + size], len(items), start + 1, min(number, last), last)


def beliefs(workspace: Workspace, as_of: str | None, kind: str | None, page: int) -> Beliefs:
    lookup.checked(Filters(kind=kind))
    known = _known(workspace, as_of)
    active = pages.pinned_first(entry for entry in known if entry.status == "active")
    kinds, by_id = Counter(entry.kind for entry in active), {entry.id: entry for entry in known}
    return Beliefs(
        active=paged([entry for entry in active if kind in (None, entry.kind)], page),
        kinds={name: kinds[name] for name in KINDS},
        inactive=len(known) - len(active),
        lately=[Change(e, [by_id[i] for i in e.supersedes if i in by_id]) for e in known[::-1][:LATELY]],
    )


def subjects(workspace: Workspace, as_of: str | None, words: str, order: str, page: int) -> Page[Topic]:
    """Those whose name has all of `words`, in the order "latest", "entries" or "name"."""
    wanted, groups = words.lower().split(), defaultdict(list)
    for entry in _known(workspace, as_of):
        if all(word in entry.subject for word in wanted):
            groups[entry.subject].append(entry)
    found = [
        Topic(name, len(group), max(group[::-1], key=lambda entry: entry.status == "active"))
        for name, group in sorted(groups.items())
    ]
    if order != "name":
        found.sort(key=lambda topic: (order == "entries" and topic.entries, chronology(topic.latest)), reverse=True)
    return paged(found, page)


def entities(workspace: Workspace, as_of: str | None, group: str | None, page: int) -> dict[str, Page[Entity]]:
    """A page of one group, or the start of each. Those with the most active entries come first."""
    active = [entry for entry in _known(workspace, as_of) if entry.status == "active"]
    found = [Entity(key, title, len(entries)) for key, (title, entries) in _entities(active).items()]
    found.sort(key=lambda entity: (-entity.active, entity.key))
    grouped = {name: [entity for entity in found if entity.key.startswith(f"{name}/")] for name in GROUPS}
    if group:
        return {group: paged(grouped[group], page, 5 * _GLIMPSE)}
    return {name: paged(members, 1, _GLIMPSE) for name, members in grouped.items()}


def entity(workspace: Workspace, as_of: str | None, key: str, page: int) -> tuple[str | None, Page[Entry]]:
    """Its title if it is known, and its entries: the active ones by kind, and then those that no longer hold."""
    title, found = _entities(_known(workspace, as_of)).get(key, (None, []))
    active = sorted(
        pages.pinned_first(e for e in found if e.status == "active"), key=lambda entry: KINDS.index(entry.kind)
    )
    return title, paged(active + [entry for entry in found[::-1] if entry.status != "active"], page)


def timeline(workspace: Workspace, as_of: str | None, subject: str) -> Timeline:
    """The whole of it, whatever the day."""
    day = lookup.checked(Filters(as_of=as_of)).as_of
    traces = trace.log(workspace, subject, TIMELINE + 1)

    def work(catalog: Catalog) -> list[Span]:
        spans = []
        for found in traces[-TIMELINE:]:
            stored = catalog.entries.get(found.entry.id)
            then = stored and resolving.seen_on(catalog, stored, day)
            start = (found.entry.valid_from or catalog.today)[:10]
            held = bool(then and then.status == "active")
            end = _end(catalog.resolved(stored) if stored else found.entry, start, catalog)
            spans.append(Span(found.entry, found.commits, start, end, held))
        return spans

    return Timeline(with_catalog(workspace, work), len(traces) > TIMELINE, today())


def excerpt(workspace: Workspace, path: str, line: int | None, start: int | None) -> Excerpt:
    """A screenful or two of a file: from `start`, or else from a little above `line`."""
    whole = showing.get(workspace, path, None, None)
    first = start or max(1, min(line or 1, whole.line_end) - 2 * _MARGIN)
    return _cut(whole, min(first, whole.line_end), _WINDOW)


def entry_in_context(workspace: Workspace, name: str) -> tuple[Entry, tuple[int, int] | None, Excerpt | None]:
    """The entry, the first and last line of its source, and those lines with the ones around them."""
    entry, said = showing.show(workspace, name)
    if not said:
        return entry, None, None
    first = max(1, said.line_start - _MARGIN)
    size = min(said.line_end + _MARGIN + 1 - first, _WINDOW)
    return entry, (said.line_start, said.line_end), _cut(showing.get(workspace, said.path, None, None), first, size)


def _cut(whole: showing.Passage, first: int, size: int) -> Excerpt:
    lines = whole.text.split("\n")[first - 1 : first - 1 + size]
    short = [line if len(line) <= _LINE_CHARACTERS else line[:_LINE_CHARACTERS] + "…" for line in lines]
    earlier, later = max(1, first - size), first + size
    return Excerpt(
        whole.path,
        first,
        short,
        whole.line_end,
        earlier if first > 1 else None,
        later if later <= whole.line_end else None,
    )


def _known(workspace: Workspace, as_of: str | None) -> list[Entry]:
    """Oldest first, each with the status that it had then. `list` would also look up the commits of every one."""
    day = lookup.checked(Filters(as_of=as_of)).as_of

    def work(catalog: Catalog) -> list[Entry]:
        lookup.warn_of_unread_files(catalog)
        return [entry for stored in catalog.entries.all() if (entry := resolving.seen_on(catalog, stored, day))]

    return lifecycle.in_order(with_catalog(workspace, work, thorough=True))


def _entities(entries: Sequence[Entry]) -> dict[str, tuple[str, list[Entry]]]:
    found = pages.entities(entries).items()
    return {path.removeprefix(f"{pages.ENTITIES}/").removesuffix(".md"): page for path, page in found}


def _end(entry: Entry, start: str, catalog: Catalog) -> str | None:
    if entry.status in ("retracted", "deleted"):
        return start
    ends = [past.end(entry, catalog.entries)] if past.is_closed(entry) else []
    if entry.expires and entry.expires[:10] < date.max.isoformat():
        ends.append(date.fromordinal(dates.ordinal(entry.expires) + 1).isoformat())
    return max(start, min(ends)) if ends else None
