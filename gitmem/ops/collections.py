"""`collections`: what is searched."""

from dataclasses import dataclass

from gitmem.core.collections import BANK, CORE, CORE_FILES, NOTES, SESSIONS, SESSIONS_FOLDER
from gitmem.core.problems import Problem
from gitmem.index.catalog import Catalog
from gitmem.index.recovery import with_catalog
from gitmem.ops import lookup
from gitmem.store.contexts import Contexts
from gitmem.store.workspace import Workspace


@dataclass(frozen=True)
class Collection:
    name: str
    patterns: tuple[str, ...]  # from the workspace, or absolute
    files: int
    context: str | None
    authoritative: bool


def listed(workspace: Workspace) -> list[Collection]:
    def work(catalog: Catalog) -> dict[str, int]:
        lookup.warn_of_unread_files(catalog)
        return dict(catalog.db.execute("SELECT collection, count(*) FROM files WHERE role != 'ledger' GROUP BY 1"))

    def below(folder: str, pattern: str) -> str:
        return f"{folder}/{pattern}" if folder else pattern

    counts, contexts, sources = with_catalog(workspace, work, thorough=True), Contexts(workspace), workspace.sources
    folders = {NOTES: workspace.settings.notes, BANK: ("bank/entries",)}
    patterns = {name: tuple(below(folder, "**/*.md") for folder in found) for name, found in folders.items()}
    patterns |= {added.name: tuple(below(added.folder or "", p) for p in added.glob) for added in sources.added}
    patterns[CORE] = CORE_FILES
    if sources.has_sessions():  # beside any folder that the settings give the same name
        patterns[SESSIONS] = (*patterns.get(SESSIONS, ()), below(SESSIONS_FOLDER, "**/*.md"))
    folders |= {added.name: (added.folder or "",) for added in sources.added}
    return [
        Collection(
            name,
            patterns.get(name, ()),
            counts.get(name, 0),
            *contexts.of(name, *(below(folder, "any") for folder in folders.get(name, ()))),
        )
        for name in sources.names()
    ]


def problems(catalog: Catalog) -> list[Problem]:
    """With the descriptions of the folders that hold anything."""
    contexts = Contexts(catalog.workspace)
    contexts.of(CORE)
    for row in catalog.db.execute("SELECT collection, min(path) FROM files WHERE role != 'ledger' GROUP BY 1, folder"):
        contexts.of(*row)
    return contexts.problems
