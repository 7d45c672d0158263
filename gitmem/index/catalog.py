"""The memory as the working tree or a revision has it: a SQLite catalog and a tantivy index that are kept in step."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import tantivy

from gitmem.core import lifecycle
from gitmem.core.entry import Entry
from gitmem.core.ledger import Row
from gitmem.core.problems import Problem
from gitmem.index import fulltext, scan
from gitmem.index.chunk import Chunk
from gitmem.index.scan import Scan
from gitmem.store import bulk, files, tables, tombstones
from gitmem.store.database import open_cache
from gitmem.store.following import OutOfStep
from gitmem.store.workspace import Workspace, today

if TYPE_CHECKING:
    from gitmem.index.tree import Tree
    from gitmem.index.veil import Veil

FILE, FOLDER = "catalog.sqlite", "tantivy"
_SCHEMA = f"""{tables.SCHEMA}{scan.SCHEMA}
CREATE TABLE chunks (id INTEGER PRIMARY KEY, line INT, last INT, text, headings, date, key, said, about);
CREATE TABLE passages (id INTEGER PRIMARY KEY, key INT, day INT);
CREATE INDEX passages_key ON passages (key, day);
CREATE INDEX entries_weight ON entries ({", ".join(tables.WEIGHT)});
CREATE INDEX entries_day ON entries (day)"""
_CHUNK = "path, collection, line, last, text, headings, date, key, said, about"


class Catalog:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.today = workspace, workspace.revision.day if workspace.revision else today()
        self.folder = files.inside(workspace.local, FOLDER)
        settings, root = workspace.settings, workspace.root
        chosen = settings.notes, settings.exclude, settings.chunk_characters, settings.chunk_overlap
        self.db = open_cache(workspace.local / FILE, _SCHEMA, fulltext.VERSION, *chosen, *tombstones.names(root))
        self.entries, self.ledger = tables.Entries(self.db), tables.Ledger(self.db)
        self._is_fresh = self._is_checked = False

    @cached_property
    def index(self) -> tantivy.Index:
        return fulltext.open_index(self.folder)

    @cached_property
    def veil(self) -> "Veil | None":
        if not self.workspace.shared:
            return None
        from gitmem.index.veil import Veil

        return Veil(self)

    def shows(self, entry: Entry) -> bool:
        return not (self.veil and self.veil.hides(entry))

    def shows_file(self, path: str) -> bool:
        return not (self.veil and self.veil.hides_file(path))

    def resolved(self, entry: Entry) -> Entry:
        return self.entries.derived("resolved", entry, lambda: lifecycle.resolved(entry, self.entries, self.today))

    def refresh(self, *, thorough: bool) -> None:
        """A server's catalog does this once, and then only checks the index: one cut short under it would kill it."""
        expected = self.db.recall("manifest")
        if expected is not None and expected != fulltext.manifest(self.folder):
            raise OutOfStep("its files were damaged, or a write was cut short")
        if self._is_fresh:
            return
        if expected is None:
            from shutil import rmtree

            rmtree(self.folder, ignore_errors=True)
        found: Scan | Tree = Scan(self.workspace, self.db)
        if revision := self.workspace.revision:
            from gitmem.index import tree

            found = tree.Tree(self.workspace, self.db, revision.commit)
        bulk.restore_indexes(self.db)
        gone = self._regroup()
        found.run(thorough=thorough)
        found.changed |= dict.fromkeys(gone)
        if found.changed:
            from gitmem.index import building

            building.take(self, found)
        found.save()
        if self.db.recall("collections") != (version := self.workspace.sources.version()):
            self.db.remember("collections", version)
        self.db.commit()
        self._is_fresh, self._is_checked = True, not isinstance(found, Scan) or found.is_full

    def is_behind_on(self, paths: Iterable[str]) -> bool:
        """Whether one of these has an edit that a quick check of a large workspace has missed."""
        return not self._is_checked and Scan(self.workspace, self.db).differ(paths)

    def _regroup(self) -> list[str]:
        """After a change to the collections, only the files concerned are read again. Returns those that left."""
        sources = self.workspace.sources
        if self.db.recall("collections") == sources.version():
            return []
        known = self.db.execute("SELECT path, collection FROM files").fetchall()
        moved = [path for path, collection in known if collection != sources.collection(path)]
        self.db.executemany("UPDATE files SET stamp = '', digest = NULL WHERE path = ?", zip(moved))
        self.db.execute("UPDATE folders SET stamp = ''")
        self.db.execute("DELETE FROM listings")
        self.db.remember("revision", None)
        return [path for path in moved if not sources.role(path)]

    def chunks(self, ids: Sequence[int]) -> dict[int, Chunk]:
        query = f"""SELECT c.id, {_CHUNK}
            FROM chunks c JOIN files f ON f.id = c.id >> {fulltext.POSITION_BITS} WHERE c.id IN (?)"""
        return {row[0]: Chunk(*row[1:]) for row in self.db.among(query, ids)}

    def texts(self, ids: Sequence[int]) -> dict[int, str]:
        return dict(self.db.among("SELECT id, text FROM chunks WHERE id IN (?)", ids))

    def chunks_of(self, path: str) -> list[Chunk]:
        query = f"""SELECT {_CHUNK} FROM files f JOIN chunks c
            ON c.id >= f.id << {fulltext.POSITION_BITS} AND c.id < (f.id + 1) << {fulltext.POSITION_BITS}
            WHERE path = ?"""
        return [Chunk(*row) for row in self.db.execute(query, (path,))]

    def entry_of_document(self, document: int) -> Entry:
        row = self.db.execute("SELECT path FROM files WHERE id = ?", (document >> fulltext.POSITION_BITS,)).fetchone()
        if not row or not (entry := self.entries.at(row[0])):
            raise OutOfStep("it names an entry that the catalog lacks")
        return entry

    def entry_of_chunk(self, chunk: Chunk) -> Entry | None:
        return self.entries_of_chunks([chunk])[0]

    def entries_of_chunks(self, chunks: Collection[Chunk], day: str | None = None) -> list[Entry | None]:
        """The entry that each statement made or restated. If it stands for several, the latest by `day`."""
        rows = self.ledger.by_key(chunk.key for chunk in chunks if chunk.key)
        return [self._entry_of(chunk, rows.get(chunk.key or "", []), day) for chunk in chunks]

    def _entry_of(self, chunk: Chunk, rows: list[Row], day: str | None) -> Entry | None:
        if not (rows or chunk.said):
            return None
        ids = {row.entry for row in rows if row.entry}
        found = [entry for entry_id in ids if (entry := self.entries.get(entry_id))]
        if not ids and chunk.said:  # an edit nearby, not yet committed, has changed the statement's key
            same = [entry for entry in self.entries.saying(chunk.said) if entry.source_path == chunk.path]
            found = [entry for entry in same if chunk.date in (None, entry.valid_from)]
        found = [entry for entry in found if day and (entry.valid_from or "9")[:10] <= day] or found
        return lifecycle.in_order(found)[-1] if found[1:] else next(iter(found), None)

    def stated_in(self, path: str) -> dict[int, Entry]:
        """By the number of each line of a note, the entry that it made or restated."""
        said = zip(chunks := self.chunks_of(path), self.entries_of_chunks(chunks), strict=True)
        return {n: entry for chunk, entry in said if entry for n in range(chunk.line, chunk.last + 1)}

    def has_read(self, path: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM files WHERE path = ? AND digest NOT NULL", (path,)).fetchone())

    def notes_of(self, day: str) -> list[str]:
        query = "SELECT path FROM files WHERE role = 'note' AND day = ? ORDER BY path"
        return [row[0] for row in self.db.execute(query, (day,))]

    def problems(self) -> list[Problem]:
        found = [Problem(*row) for row in self.db.execute("SELECT * FROM problems")]
        return found + scan.problems(self.workspace, self.db) + self.workspace.sources.problems

    def unread_files(self) -> list[Problem]:
        """The problems that keep a whole file out of the index."""
        query = """SELECT * FROM problems p WHERE path IN (SELECT path FROM broken)
            OR (SELECT digest IS NULL FROM files WHERE path = p.path)"""
        return [Problem(*row) for row in self.db.execute(query)] + scan.problems(self.workspace, self.db)

    def count(self, role: str) -> int:
        return int(self.db.execute("SELECT count(*) FROM files WHERE role = ?", (role,)).fetchone()[0])
