"""Damage in `.memory/` that no command has run into yet, and the files that the index has to leave out."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gitmem.core.ledger import LEDGER
from gitmem.core.problems import Problem
from gitmem.core.text import count
from gitmem.index import catalog, checksums, recovery
from gitmem.index.catalog import Catalog
from gitmem.ops import collections, health
from gitmem.ops.doctor.findings import Finding, Result, found
from gitmem.store import access, database, vectors
from gitmem.store.workspace import Workspace

_REBUILT = ("catalog", "committed", "history")
_REMEMBERED = ("replies", "wordings")  # a model's answers, which are asked for again


def check(workspace: Workspace) -> Result:
    summary, problems = recovery.with_catalog(workspace, _survey, thorough=True)
    health.follow_head(workspace)
    # The ledger and credentials have checks of their own.
    unread = (Finding(p) for p in problems if not (p.path.startswith(LEDGER) or "like a credential" in p.message))
    return summary, [*_damage(workspace), *map(Finding, workspace.settings.problems), *unread]


def _survey(index: Catalog) -> tuple[str, list[Problem]]:
    summary = f"{count(index.count('note'), 'note')} and {count(index.count('entry'), 'entry')}"
    return summary, index.problems() + collections.problems(index)


def _damage(workspace: Workspace) -> Iterator[Finding]:
    for done, name in enumerate(names := (*_REBUILT, *_REMEMBERED), 1):
        with workspace.lock(name):
            fault = database.fault_in(file := workspace.local / f"{name}.sqlite")
            if name == "catalog" and not fault:
                file, fault = checksums.first_fault(workspace.local / catalog.FOLDER)
        workspace.progress("Checking the index", done, len(names))
        if fault:
            yield found(_shown(workspace, file), f"is damaged ({fault})", partial(_rebuild, name))
    if fault := access.fault(workspace):
        yield found(f".memory/{access.FILE}", f"is damaged ({fault})", _set_counts_aside)
    for identity in vectors.others(workspace, []):
        try:
            with vectors.opened(workspace, identity) as stored:
                stored.check()
        except vectors.Damaged as error:  # making them again takes long, and may cost money
            yield found(f".memory/{vectors.FOLDER}", str(error))


def _rebuild(name: str, workspace: Workspace) -> None:
    """The second look fills it."""
    with workspace.lock(name):
        database.discard(workspace.local / f"{name}.sqlite")


def _set_counts_aside(workspace: Workspace) -> None:
    if outcome := access.mend(workspace):
        workspace.warn(f".memory/{access.FILE} {outcome}")


def _shown(workspace: Workspace, file: Path) -> str:
    return str(file.relative_to(workspace.root) if file.is_relative_to(workspace.root) else file)
