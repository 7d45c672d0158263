"""`--at` and `diff`: the memory as a commit has it, and what changed between two commits or two days."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from gitmem.core import dates, lifecycle
from gitmem.core.entry import CONTENT_FIELDS, Entry
from gitmem.core.problems import GitmemError
from gitmem.git import history
from gitmem.index import resolving, snapshots
from gitmem.index.catalog import Catalog
from gitmem.index.recovery import with_catalog
from gitmem.ops import lookup
from gitmem.store.workspace import Workspace, today


@dataclass(frozen=True)
class Diff:
    """What changed, oldest first. Each entry is as it was at the end; a deleted one, as it was at the start."""

    learned: tuple[Entry, ...]
    replaced: tuple[tuple[Entry, tuple[Entry, ...]], ...]  # each with what replaced it
    corrected: tuple[tuple[Entry, Entry], ...]  # each with what it was before
    restored: tuple[Entry, ...]
    retracted: tuple[Entry, ...]
    expired: tuple[Entry, ...]
    deleted: tuple[Entry, ...]


@dataclass(frozen=True)
class _Side:
    entries: Mapping[str, Entry] = field(default_factory=dict)
    broken: frozenset[str] = frozenset()  # a typo in a file must not pass for its deletion


@contextmanager
def at(workspace: Workspace, revision: str) -> Iterator[Workspace | None]:
    """None if the revision has no workspace, and so knew nothing."""
    with snapshots.opened(workspace, _commit(workspace, revision)) as then:
        if then is None:
            workspace.warn(f"the workspace did not exist at {revision}")
        yield then


def diff(workspace: Workspace, start: str, end: str | None) -> Diff:
    first, last = _day(workspace, start), today() if end is None else _day(workspace, end)
    if first and last:
        if first > last:
            raise GitmemError(f"{first} is after {last}; give the earlier day first")
        return _compare(workspace, _side(workspace, first), _side(workspace, last))

    def commit(name: str, day: str | None) -> str | None:
        """Beside a revision, a day stands for what had been committed by the end of it."""
        return history.last_commit_by(workspace.repo, day) if day else _commit(workspace, name)

    old, new = commit(start, first), None if end is None else commit(end, last)
    with snapshots.opened(workspace, old) as then:
        before = _timed(then, _side(then)) if then else _Side()
    with snapshots.opened(workspace, new) as then:
        source = workspace if end is None else then
        return _compare(source, before, _side(source) if source else _Side())


def _commit(workspace: Workspace, revision: str) -> str:
    if revision.startswith("-"):
        raise GitmemError(f"{revision!r} is not a revision: it cannot start with a hyphen")
    if commit := history.resolve(workspace.repo, revision):
        return commit
    hint = "; for what was true on a day, use --as-of" if _is_iso(revision) else "; `git log --oneline` lists them"
    raise GitmemError(f"this repository has no commit {revision!r}{hint}")


def _is_iso(name: str) -> bool:
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?", name))


def _day(workspace: Workspace, name: str) -> str | None:
    """None for a revision. `20260414` can be a commit and `v2026.04.14` a tag, so only the ISO form goes before git."""
    spelled = re.fullmatch(r"\d[\d./_ 年月日-]+|[\w.,]+(?: [\w.,]+){2,3}", name) and dates.parse(name)
    if _is_iso(name) or (spelled and not history.resolve(workspace.repo, name)):
        return (lookup.as_date(name) or "")[:10]
    return None


def _side(workspace: Workspace, day: str | None = None) -> _Side:
    def work(catalog: Catalog) -> _Side:
        lookup.warn_of_unread_files(catalog)
        found = [entry for stored in catalog.entries.all() if (entry := resolving.seen_on(catalog, stored, day))]
        broken = frozenset(row[0] for row in catalog.db.execute("SELECT id FROM broken"))
        return _Side({entry.id: entry for entry in reversed(found)}, broken)

    return with_catalog(workspace, work, thorough=True)


def _timed(workspace: Workspace, side: _Side) -> _Side:
    return _Side({e.id: e for e in lookup.with_times(workspace, list(side.entries.values()))}, side.broken)


def _compare(workspace: Workspace | None, before: _Side, after: _Side) -> Diff:
    """`workspace` is the one that `after` was read from."""
    old, new = before.entries, dict(after.entries)

    def is_corrected(entry: Entry) -> bool:
        return entry.id in old and any(getattr(entry, name) != getattr(old[entry.id], name) for name in CONTENT_FIELDS)

    def has_moved(entry: Entry) -> bool:
        return entry.status != (old[entry.id].status if entry.id in old else "active")

    known = old.keys() | before.broken
    changed = [e for e in new.values() if e.id not in known or (e.id in old and (has_moved(e) or is_corrected(e)))]
    shown = {i: new[i] for entry in changed for i in (entry.id, *entry.superseded_by) if i in new}
    if workspace:
        new |= {entry.id: entry for entry in lookup.with_times(workspace, list(shown.values()))}
    changed = lifecycle.in_order(new[entry.id] for entry in changed)

    def became(status: str) -> tuple[Entry, ...]:
        return tuple(entry for entry in changed if entry.status == status and has_moved(entry))

    return Diff(
        learned=tuple(entry for entry in changed if entry.id not in old and entry.status != "retracted"),
        replaced=tuple((e, tuple(new[i] for i in e.superseded_by if i in new)) for e in became("superseded")),
        corrected=tuple((entry, old[entry.id]) for entry in changed if is_corrected(entry)),
        restored=became("active"),
        retracted=became("retracted"),
        expired=became("expired"),
        deleted=tuple(lifecycle.in_order(e for i, e in old.items() if i not in new and i not in after.broken)),
    )
