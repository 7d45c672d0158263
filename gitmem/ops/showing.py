"""`show`, `get` and `subjects`: one entry, lines of a file, and what there are entries about."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from gitmem.core import generated, secrets
from gitmem.core.decoding import decode
from gitmem.core.entry import ENTRIES, Entry, clean_subject
from gitmem.core.problems import GitmemError, Unreadable
from gitmem.core.records import record
from gitmem.core.text import uncoloured
from gitmem.index.catalog import Catalog
from gitmem.index.recovery import with_catalog
from gitmem.ops.lookup import by_id, with_times
from gitmem.store import access, files, tombstones
from gitmem.store.workspace import Workspace


@record
class Passage:
    """Lines of a memory file, without credentials. They count from 1, and the end is inclusive."""

    path: str
    line_start: int
    line_end: int
    text: str


@record
class Subject:
    subject: str
    entries: int
    active: int
    latest: str | None  # the `valid_from` of its newest entry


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
    path, lines = read(workspace, path)
    if lines is None:
        raise GitmemError(f"{path}: no such file")
    first, last = 1 if start is None else start, len(lines) if end is None else min(end, len(lines))
    if not 1 <= first <= last:
        raise GitmemError(f"{path} has lines 1 to {len(lines)}; there is nothing in the range that was asked for")
    return Passage(path, first, last, "\n".join(lines[first - 1 : last]))


def read(workspace: Workspace, path: str) -> tuple[str, list[str] | None]:
    """The path as gitmem names it, and the file's lines. A file that is hidden is like one that is missing."""
    path = re.sub(r"^(?:\./)+", "", path.removeprefix(f"{workspace.root}/"))
    if "\0" in path or workspace.sources.role(path) in (None, "ledger"):
        raise GitmemError(f"{path} is not a memory file: only notes, entries and the files of collections can be read")
    if workspace.shared:
        return path, with_catalog(workspace, lambda catalog: shown_lines(catalog, path))
    return path, _lines(workspace, path)


def shown_lines(catalog: Catalog, path: str) -> list[str] | None:
    """In a shared session, lines that are hidden are empty."""
    if not (veil := catalog.veil):
        return _lines(catalog.workspace, path)
    entry = catalog.entries.at(path)
    # Only under the very name that was indexed: a disk may take `Secret.md` or `a//b.md` for another.
    known = (entry and catalog.shows(entry)) if path.startswith(ENTRIES) else catalog.has_read(path)
    if not known or veil.hides_file(path) or (lines := _lines(catalog.workspace, path)) is None:
        return None
    hidden = {number for number, said in catalog.stated_in(path).items() if veil.hides(said)}
    hidden |= {n + 1 for n in generated.covered(lines)}
    return ["" if number in hidden else line for number, line in enumerate(lines, 1)]


def _lines(workspace: Workspace, path: str) -> list[str] | None:
    try:
        file = files.inside(Path("/") if path.startswith("/") else workspace.root, path)
        if file.exists() and not file.is_file():  # a pipe would never end
            raise Unreadable(None, "is not a file")
        if (data := files.read(file)) is None:
            return None
        text = decode(path, data)[0]
        # As the index reads a note. A colour code can also hide the start of a credential.
        lines = secrets.redact(text if path.startswith(ENTRIES) else uncoloured(text)).removesuffix("\n").split("\n")
        if not (gone := tombstones.load(workspace.root)):
            return lines
        if path.startswith(ENTRIES):
            return None if gone.has_path(path) else lines
        from gitmem.core import notes

        return gone.shown_lines(notes.parse(path, data), lines)
    except Unreadable as error:
        raise GitmemError(str(error.at(path))) from None


def subjects(workspace: Workspace, prefix: str) -> list[Subject]:
    def work(catalog: Catalog) -> Iterable[Entry]:
        stored = catalog.entries.with_subject_prefix(clean_subject(files.display_name(prefix)))
        return [catalog.resolved(entry) for entry in stored if catalog.shows(entry)]

    groups = defaultdict(list)
    for entry in with_catalog(workspace, work, thorough=True):
        groups[entry.subject].append(entry)
    return [
        Subject(
            name, len(group), sum(e.status == "active" for e in group), max(e.valid_from or "" for e in group) or None
        )
        for name, group in sorted(groups.items())
    ]
