"""`log`: how the knowledge on a subject changed, from the entries and the commits that touched them."""

import re
from itertools import groupby

from gitmem.core import lifecycle, terms
from gitmem.core.entry import Entry, clean_subject, within
from gitmem.core.problems import GitmemError, check_limit
from gitmem.core.records import record, replace
from gitmem.index import ranking
from gitmem.index.catalog import Catalog
from gitmem.index.filters import Filters
from gitmem.index.fulltext import analyzer
from gitmem.index.keywords import Keywords
from gitmem.ops import lookup
from gitmem.store import files
from gitmem.store.history import History, with_history
from gitmem.store.workspace import Workspace

MAX_SUBJECTS = 20  # that plain words can stand for


@record
class Commit:
    sha: str
    date: str
    author: str
    action: str  # added, edited, superseded, retracted or deleted


@record
class Trace:
    entry: Entry  # a deleted one as it last was, with the status "deleted"
    commits: tuple[Commit, ...]


def log(workspace: Workspace, subject: str | None, limit: int | None) -> list[Trace]:
    """Oldest first; `limit` keeps the newest."""
    check_limit(limit)
    if len(subject or "") > lookup.MAX_QUERY:
        raise GitmemError(f"the subject is longer than the limit of {lookup.MAX_QUERY:,} characters")

    def work(catalog: Catalog, history: History) -> list[Trace]:
        lookup.warn_of_unread_files(catalog)
        table = catalog.entries
        deleted = [row for row in history.deletions() if table.is_gone(row[0])]
        if subject and subject.strip():
            stored, ids = _select(catalog, deleted, files.display_name(subject.strip()))
        else:
            stored, ids = table.newest(None if catalog.veil else limit), [row[0] for row in deleted]
        gone = [replace(entry, status="deleted") for entry in history.last_versions(ids)]
        ordered = lifecycle.in_order(filter(catalog.shows, [*stored, *gone]))[-limit if limit else 0 :]
        return [_trace(history, e if e.status == "deleted" else catalog.resolved(e)) for e in ordered]

    def with_both(catalog: Catalog) -> list[Trace]:
        return with_history(workspace, lambda history: work(catalog, history))

    return lookup.as_on_disk(workspace, with_both, lambda trace: trace.entry.path)


def _select(catalog: Catalog, deleted: list[tuple[str, str, str]], typed: str) -> tuple[list[Entry], list[str]]:
    """The entries, and the ids of deleted ones, for a subject, the start of one, an id, or plain words."""
    table, name = catalog.entries, clean_subject(typed)
    starting = {entry.subject for entry in table.with_subject_prefix(name)} if name else set()
    starting |= {subject for _, subject, _ in deleted if name and subject.startswith(name)}
    subjects = {subject for subject in starting if within(subject, name)}
    if not subjects and re.fullmatch(r"(?:entry:)?[0-9a-f]{4,}", name):
        prefix = "entry:" + name.removeprefix("entry:")
        subjects = {entry.subject for entry in table.with_id_prefix(prefix)}
        subjects |= {subject for entry_id, subject, _ in deleted if entry_id.startswith(prefix)}
    if not subjects and (entry := table.get(typed) or table.at(typed)):
        subjects = {entry.subject}
    if not subjects and not name.startswith("entry:"):
        subjects = (starting if re.search("[:-]", typed) else set()) or _by_words(catalog, deleted, typed, starting)

    found = {entry.id: entry for subject in subjects for entry in table.on_subject(subject)}
    todo = list(found.values())
    while todo:  # a chain can cross from one subject to another
        entry = todo.pop()
        for other in [*filter(None, map(table.get, entry.supersedes)), *table.claimants(entry.id)]:
            if other.id not in found:
                found[other.id] = other
                todo.append(other)
    return list(found.values()), [entry_id for entry_id, subject, _ in deleted if subject in subjects]


def _by_words(catalog: Catalog, deleted: list[tuple[str, str, str]], typed: str, starting: set[str]) -> set[str]:
    """Subjects that have all the words; else those of entries that do; else the one that has most of them."""

    def stems(text: str) -> set[str]:
        return set(analyzer().analyze(" ".join(word for word in terms.words(text) if word not in terms.STOP_WORDS)))

    hits = ranking.search(Keywords(catalog, typed, Filters(type="entry", include_inactive=True)), 200)
    known = [(hit.entry.subject, hit.text) for hit in hits if hit.entry] + [row[1:] for row in deleted]
    wanted = stems(typed)
    complete = [subject for subject, text in known if wanted and wanted <= stems(f"{subject} {text}")]
    named = [subject for subject in complete if wanted <= stems(subject) and not re.search("-[0-9a-f]{6}$", subject)]
    if subjects := list(dict.fromkeys(named or complete))[:MAX_SUBJECTS] or list(starting):
        return set(subjects)
    shared = [(len(wanted & stems(f"{subject} {text}")), subject) for subject, text in known]
    most, subject = max(shared, key=lambda pair: pair[0], default=(0, ""))
    return {subject} if most and 2 * most >= len(wanted) else set()


def _trace(history: History, entry: Entry) -> Trace:
    commits = []
    for _, group in groupby(history.events(entry), key=lambda event: event.sha):
        events = list(group)  # two, if the commit moved the file
        before = next((event.change for event in events if event.change.before), None)
        after = next((event.change for event in events if event.change.after), None)
        action = "edited" if before and after else "added" if after else "deleted"
        if before and after:
            old, new = history.version(before.path, before.before), history.version(after.path, after.after)
            if new and new.status in ("superseded", "retracted") and (not old or old.status != new.status):
                action = new.status
        commits.append(Commit(events[0].sha, events[0].date, events[0].author, action))
    return Trace(lookup.timed(entry, [commit.date for commit in commits]), tuple(commits))
