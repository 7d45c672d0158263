"""Keeping what is private out of the replies to a shared session's writes."""

from collections.abc import Sequence
from dataclasses import replace

from gitmem.core.entry import Entry
from gitmem.index.catalog import Catalog
from gitmem.index.recovery import with_catalog
from gitmem.store.draft import Report
from gitmem.store.workspace import Workspace


def shown(workspace: Workspace, entries: Sequence[Entry]) -> list[Entry]:
    if not workspace.shared:
        return list(entries)
    return with_catalog(workspace, lambda catalog: list(filter(catalog.shows, entries)))


def report(workspace: Workspace, done: Report) -> Report:
    def work(catalog: Catalog) -> Report:
        def some(entries: Sequence[Entry]) -> tuple[Entry, ...]:
            return tuple(filter(catalog.shows, entries))

        # A problem may quote any line or entry.
        quiet = replace(done, problems=(), learned=some(done.learned), replaced=some(done.replaced))
        return replace(quiet, corrected=some(done.corrected), restored=some(done.restored), removed=some(done.removed))

    return with_catalog(workspace, work) if workspace.shared else done
