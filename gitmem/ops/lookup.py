"""`search` and `list`: finding entries and lines in the memory as the working tree has it."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple, TypeVar

from gitmem.core import dates, lifecycle
from gitmem.core.collections import SESSIONS
from gitmem.core.entry import KINDS, Entry, clean_subject
from gitmem.core.problems import GitmemError, check_limit
from gitmem.core.records import replace
from gitmem.core.text import count
from gitmem.index import ranking, resolving
from gitmem.index.catalog import Catalog
from gitmem.index.filters import Filters
from gitmem.index.hit import Hit
from gitmem.index.keywords import Keywords
from gitmem.index.recovery import with_catalog
from gitmem.store import access, files
from gitmem.store.history import History, with_history
from gitmem.store.tables import Entries
from gitmem.store.workspace import Workspace

T = TypeVar("T")
MAX_QUERY = 2_000


class Wanted(NamedTuple):
    """What every mode of search is told beside the query."""

    filters: Filters
    limit: int
    min_score: float = 0.0
    explain: bool = False
    count_access: bool = False
    times: bool = True  # when each entry was committed, which a tool's reply leaves out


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
    return filters._replace(subject=subject, project=project, since=since, until=until, as_of=as_of)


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
    if SESSIONS in wanted.filters.collections and not (workspace.revision or workspace.shared or workspace.kept):
        from gitmem.ops import transcripts

        transcripts.catch_up(workspace)
    workspace.sources.require(wanted.filters.collections)
    return query.encode("utf-8", "replace").decode(), wanted._replace(filters=checked(wanted.filters))


def find(workspace: Workspace, wanted: Wanted, method: Callable[[Catalog, Filters], Keywords]) -> list[Hit]:
    def work(catalog: Catalog) -> list[Hit]:
        retrieval = method(catalog, wanted.filters)
        hits = ranking.search(retrieval, wanted.limit, min_score=wanted.min_score, explain=wanted.explain)
        warn_of_unread_files(catalog)
        return hits

    hits = as_on_disk(workspace, work, lambda hit: hit.path)
    entries = {hit.path: hit.entry for hit in hits if hit.entry}
    # A look into the past says little of use today.
    if wanted.count_access and not (wanted.filters.as_of or workspace.revision):
        access.record(workspace, [entry.id for entry in entries.values()])
    if not wanted.times:
        return hits
    entries = {entry.path: entry for entry in with_times(workspace, [*entries.values()])}
    return [replace(hit, entry=entries[hit.path]) if hit.entry else hit for hit in hits]


def as_on_disk(workspace: Workspace, work: Callable[[Catalog], list[T]], path: Callable[[T], str]) -> list[T]:
    """Results whose own files are checked, even where the workspace is too large to check all."""

    def checked_work(catalog: Catalog) -> list[T] | None:
        found = work(catalog)
        return None if catalog.is_behind_on(map(path, found)) else found

    found = with_catalog(workspace, checked_work)
    return with_catalog(workspace, work, thorough=True) if found is None else found


def warn_of_unread_files(catalog: Catalog) -> None:
    """An empty result must not hide that part of the memory could not be read."""
    if catalog.workspace.shared:  # whether a file is private may be the very thing that could not be read
        if catalog.unread_files() or catalog.workspace.sources.problems:
            catalog.workspace.warn("some files are left out; see `gitmem status`")
        return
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
        return [entry for entry in seen if entry and filters.admits(entry) and catalog.shows(entry)]

    return with_times(workspace, lifecycle.in_order(with_catalog(workspace, work, thorough=True))[::-1][:limit])


def by_id(table: Entries, name: str, shows: Callable[[Entry], bool] = lambda entry: True) -> Entry:
    """By its id, the start of its id with or without `entry:`, or the path of its file."""
    name = files.display_name(name.strip())
    found = table.get(name) or table.at(name)
    matches = [found] if found else table.with_id_prefix("entry:" + name.lower().removeprefix("entry:"))
    matches = list(filter(shows, matches))
    if not found and len(name.removeprefix("entry:")) < 4:
        raise GitmemError(f"{name!r} is too short for an id; give at least four characters of it")
    if len(matches) > 1:
        raise GitmemError(f"{name} is the start of {len(matches)} ids; give more of it")
    if not matches:
        raise GitmemError(f"there is no entry {name}; `gitmem list` shows the ids, and `gitmem log` deleted entries")
    return matches[0]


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
