"""`search`, `list`, `show`, `get` and `subjects`: reading the memory as the working tree has it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from gitmem.core import dates, lifecycle, secrets
from gitmem.core.decoding import decode
from gitmem.core.entry import KINDS, Entry, clean_subject
from gitmem.core.problems import GitmemError, Unreadable, check_limit
from gitmem.core.text import count
from gitmem.index import ranking, resolving
from gitmem.index.catalog import Catalog, with_catalog
from gitmem.index.filters import Filters
from gitmem.index.hit import Hit
from gitmem.index.keywords import Keywords
from gitmem.store import access, files
from gitmem.store.history import History, with_history
from gitmem.store.tables import Entries
from gitmem.store.workspace import Workspace

MAX_QUERY = 2_000


@dataclass(frozen=True)
class Passage:
    """Lines of a memory file, without credentials. They count from 1, and the end is inclusive."""

    path: str
    line_start: int
    line_end: int
    text: str


@dataclass(frozen=True)
class Subject:
    subject: str
    entries: int
    active: int
    latest: str | None  # the `valid_from` of its newest entry


class Wanted(NamedTuple):
    """What every mode of search is told beside the query."""

    filters: Filters
    limit: int
    min_score: float = 0.0
    explain: bool = False
    count_access: bool = False


def checked(filters: Filters) -> Filters:
    if filters.kind not in (None, *KINDS):
        raise GitmemError(f"the kind must be one of {', '.join(KINDS)}, not {filters.kind!r}")
    if filters.type not in (None, "entry", "chunk"):
        raise GitmemError(f"the type must be entry or chunk, not {filters.type!r}")
    subject = filters.subject and clean_subject(files.display_name(filters.subject))
    project = filters.project and files.display_name(filters.project)
    since, until, as_of = (
        value and value[:10] for value in map(as_date, (filters.since, filters.until, filters.as_of))
    )
    return replace(filters, subject=subject, project=project, since=since, until=until, as_of=as_of)


def as_date(value: str | None) -> str | None:
    if value is None or (date := dates.parse(value)):
        return value and date
    raise GitmemError(f"{value!r} is not a date such as 2026-04-14")


def search(workspace: Workspace, query: str, wanted: Wanted) -> list[Hit]:
    query, wanted = checked_search(workspace, query, wanted)
    return find(workspace, wanted, lambda catalog, filters: Keywords(catalog, query, filters))


def checked_search(workspace: Workspace, query: str, wanted: Wanted) -> tuple[str, Wanted]:
    if len(query) > MAX_QUERY:
        raise GitmemError(f"the query is longer than the limit of {MAX_QUERY:,} characters")
    check_limit(wanted.limit)
    if not 0 <= wanted.min_score <= 1:
        raise GitmemError("the least score must be from 0 to 1")
    names = workspace.sources.names()
    if unknown := [name for name in wanted.filters.collections if name not in names]:
        raise GitmemError(f"there is no collection {unknown[0]!r}; there are {', '.join(names)}")
    return query.encode("utf-8", "replace").decode(), wanted._replace(filters=checked(wanted.filters))


def find(workspace: Workspace, wanted: Wanted, method: Callable[[Catalog, Filters], Keywords]) -> list[Hit]:
    def work(catalog: Catalog) -> list[Hit]:
        retrieval = method(catalog, wanted.filters)
        hits = ranking.search(retrieval, wanted.limit, min_score=wanted.min_score, explain=wanted.explain)
        warn_of_unread_files(catalog)
        return hits

    hits = with_catalog(workspace, work)
    entries = {entry.path: entry for entry in with_times(workspace, [hit.entry for hit in hits if hit.entry])}
    # A look into the past says little of use today.
    if wanted.count_access and not (wanted.filters.as_of or workspace.revision):
        access.record(workspace, [entry.id for entry in entries.values()])
    return [replace(hit, entry=entries[hit.path]) if hit.entry else hit for hit in hits]


def warn_of_unread_files(catalog: Catalog) -> None:
    """An empty result must not hide that part of the memory could not be read."""
    if unread := catalog.unread_files():
        catalog.workspace.warn(f"{count(len(unread), 'file')} left out, such as {unread[0]}; see `gitmem status`")
    for problem in catalog.workspace.sources.problems:
        catalog.workspace.warn(str(problem))


def entries(workspace: Workspace, filters: Filters, limit: int | None) -> list[Entry]:
    """Newest first."""
    check_limit(limit)
    filters = checked(filters)

    def work(catalog: Catalog) -> list[Entry]:
        warn_of_unread_files(catalog)
        stored = catalog.entries.with_subject_prefix(filters.subject) if filters.subject else catalog.entries.all()
        seen = (resolving.seen_on(catalog, entry, filters.as_of) for entry in stored)
        return [entry for entry in seen if entry and filters.admits(entry)]

    return with_times(workspace, lifecycle.in_order(with_catalog(workspace, work, thorough=True))[::-1][:limit])


def by_id(table: Entries, name: str) -> Entry:
    """By its id, the start of its id with or without `entry:`, or the path of its file."""
    name = files.display_name(name.strip())
    found = table.get(name) or table.at(name)
    matches = [found] if found else table.with_id_prefix("entry:" + name.lower().removeprefix("entry:"))
    if not found and len(name.removeprefix("entry:")) < 4:
        raise GitmemError(f"{name!r} is too short for an id; give at least four characters of it")
    if len(matches) > 1:
        raise GitmemError(f"{name} is the start of {len(matches)} ids; give more of it")
    if not matches:
        raise GitmemError(f"there is no entry {name}; `gitmem list` shows the ids, and `gitmem log` deleted entries")
    return matches[0]


def show(workspace: Workspace, name: str) -> tuple[Entry, Passage | None]:
    """The entry, and the lines that say it wherever they are in their note by now."""

    def work(catalog: Catalog) -> tuple[Entry, Passage | None]:
        entry = by_id(catalog.entries, name)
        keys = {row.key for row in catalog.ledger.about(entry.id)}
        chunks = catalog.chunks_of(entry.source_path or "")
        first = next((chunk for chunk in chunks if chunk.key in keys), None)
        said = [chunk for chunk in chunks if first and chunk.key == first.key]
        if not keys:
            said = [chunk for chunk in chunks if chunk.line <= (entry.source_line or 0) <= chunk.last]
        return catalog.resolved(entry), get(workspace, said[0].path, said[0].line, said[-1].last) if said else None

    entry, source = with_catalog(workspace, work, thorough=True)
    access.record(workspace, [entry.id])
    return with_times(workspace, [entry])[0], source


def get(workspace: Workspace, path: str, start: int | None, end: int | None) -> Passage:
    path = re.sub(r"^(?:\./)+", "", path.removeprefix(f"{workspace.root}/"))
    if "\0" in path or workspace.sources.role(path) in (None, "ledger"):
        raise GitmemError(f"{path} is not a memory file: only notes, entries and the files of collections can be read")
    try:
        data = files.read(files.inside(Path("/") if path.startswith("/") else workspace.root, path))
        if data is None:
            raise Unreadable(None, "no such file")
        lines = secrets.redact(decode(path, data)[0]).removesuffix("\n").split("\n")
    except Unreadable as error:
        raise GitmemError(str(error.at(path))) from None
    first, last = 1 if start is None else start, len(lines) if end is None else min(end, len(lines))
    if not 1 <= first <= last:
        raise GitmemError(f"{path} has lines 1 to {len(lines)}; there is nothing in the range that was asked for")
    return Passage(path, first, last, "\n".join(lines[first - 1 : last]))


def subjects(workspace: Workspace, prefix: str) -> list[Subject]:
    def work(catalog: Catalog) -> Iterable[Entry]:
        return list(
            map(catalog.resolved, catalog.entries.with_subject_prefix(clean_subject(files.display_name(prefix))))
        )

    groups = defaultdict(list)
    for entry in with_catalog(workspace, work, thorough=True):
        groups[entry.subject].append(entry)
    return [
        Subject(
            name, len(group), sum(e.status == "active" for e in group), max(e.valid_from or "" for e in group) or None
        )
        for name, group in sorted(groups.items())
    ]


def with_times(workspace: Workspace, found: Sequence[Entry]) -> list[Entry]:
    """With `created_at` and `updated_at` from the commit log."""

    def work(history: History) -> list[Entry]:
        return [timed(entry, [event.date for event in history.events(entry)]) for entry in found]

    return with_history(workspace, work) if found else []


def timed(entry: Entry, times: list[str]) -> Entry:
    if not times:
        return entry
    last = max(times, key=datetime.fromisoformat)
    updated = last if len(times) > 1 else entry.updated_at or last
    return replace(entry, created_at=entry.created_at or times[0], updated_at=updated)
