"""The memory as the working tree or a revision has it: a SQLite catalog and a tantivy index that are kept in step."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import tantivy

from gitmem.core import dates, lifecycle, passages
from gitmem.core.entry import Entry
from gitmem.core.ledger import Row
from gitmem.core.problems import Problem, Unreadable
from gitmem.index import fulltext, scan
from gitmem.index.chunk import Chunk
from gitmem.index.scan import Scan
from gitmem.store import files, tables
from gitmem.store.database import open_cache
from gitmem.store.workspace import Workspace, today

if TYPE_CHECKING:
    from gitmem.index.tree import Tree
    from gitmem.index.veil import Veil

FILE, FOLDER = "catalog.sqlite", "tantivy"
BATCH = 4_000  # files between two points that an interrupted build resumes from
_SCHEMA = f"""{tables.SCHEMA}{scan.SCHEMA}
CREATE TABLE chunks (id INTEGER PRIMARY KEY, line INT, last INT, text, headings, date, key, said, about);
CREATE TABLE passages (id INTEGER PRIMARY KEY, key INT, day INT);
CREATE INDEX passages_key ON passages (key, day);
CREATE INDEX entries_weight ON entries ({", ".join(tables.WEIGHT)});
CREATE INDEX entries_day ON entries (day)"""
_CHUNK = "path, collection, line, last, text, headings, date, key, said, about"


class OutOfStep(Exception):
    pass


class Catalog:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.today = workspace, workspace.revision.day if workspace.revision else today()
        self.folder = files.inside(workspace.local, FOLDER)
        settings = workspace.settings
        chosen = settings.notes, settings.exclude, settings.chunk_characters, settings.chunk_overlap
        self.db = open_cache(workspace.local / FILE, _SCHEMA, fulltext.VERSION, *chosen)
        self.entries, self.ledger = tables.Entries(self.db), tables.Ledger(self.db, only_links=True)
        self._is_fresh = False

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
        gone = self._regroup()
        found.run(thorough=thorough)
        found.changed |= dict.fromkeys(gone)
        paths = sorted(found.changed)
        for start in range(0, len(paths), BATCH):
            self._take(found, paths[start : start + BATCH], start, len(paths))
        found.save()
        if self.db.recall("collections") != (version := self.workspace.sources.version()):
            self.db.remember("collections", version)
        self.db.commit()
        self._is_fresh = True

    def _regroup(self) -> list[str]:
        """After a change to the collections, only the files concerned are read again. Returns those that left."""
        sources = self.workspace.sources
        if self.db.recall("collections") == sources.version():
            return []
        known = self.db.execute("SELECT path, collection FROM files").fetchall()
        moved = [path for path, collection in known if collection != sources.collection(path)]
        self.db.executemany("UPDATE files SET stamp = '', digest = NULL WHERE path = ?", zip(moved))
        self.db.execute("UPDATE folders SET stamp = ''")
        self.db.remember("revision", None)
        return [path for path in moved if not sources.role(path)]

    def _take(self, found: "Scan | Tree", paths: list[str], done: int, total: int) -> None:
        writer, heap = None, 64_000_000 if total > 100 else 15_000_000  # the latter is the least that tantivy takes
        for number, path in enumerate(paths, done + 1):
            self.workspace.progress("Indexing", number, total)
            outdated, documents = self._take_file(found, path)
            if not (outdated or documents):
                continue
            writer = writer or self.index.writer(heap, 1)
            if outdated:
                writer.delete_documents_by_query(tantivy.Query.term_query(fulltext.schema(), "file", outdated))
            for document in documents:
                writer.add_document(document)
        if writer:
            writer.commit()
            writer.wait_merging_threads()
            self.index.reload()
            self.db.remember("manifest", fulltext.manifest(self.folder))
        self.db.commit()

    def _take_file(self, found: "Scan | Tree", path: str) -> tuple[int | None, list[tantivy.Document]]:
        """Update the catalog. Returns the number of the file whose documents are out of date, and the new ones."""
        sources = self.workspace.sources
        role = sources.role(path)
        data, problems = None, []
        try:
            data = found.read(path)
        except Unreadable as error:
            problems = [error.at(path)]
        digest = None if data is None else f"{len(data)} {zlib.crc32(data)}"
        old = self.db.execute("SELECT id, digest FROM files WHERE path = ?", (path,)).fetchone()
        times = found.times(path)
        if old and times and digest and old[1] == digest:
            self.db.execute("UPDATE files SET stamp = ?, mtime = ? WHERE id = ?", (*times, old[0]))
            return None, []
        if old:
            first = old[0] << fulltext.POSITION_BITS
            span = first, first + (1 << fulltext.POSITION_BITS)
            for table in ("chunks", "passages"):
                self.db.execute(f"DELETE FROM {table} WHERE id >= ? AND id < ?", span)
            self.db.execute("DELETE FROM files WHERE id = ?", old[:1])
            self.entries.remove(path)
            self.ledger.remove(path)
        documents = []
        if times:
            row = (path, path.rpartition("/")[0], role, *times, dates.from_path(path), digest)
            insert = "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0)"
            file = self.db.execute(insert, (*row, sources.collection(path))).lastrowid or 0
            if data is None:
                tables.report(self.db, path, problems)
            elif role in ("note", "document"):
                documents = self._take_note(file, path, data)
            elif role == "ledger":
                self.ledger.load(path, data)
            elif entry := self.entries.load(path, data):
                documents = [fulltext.entry_document(file, entry)]
                self._add_passages([(file << fulltext.POSITION_BITS, passages.of_entry(entry), entry.valid_from)])
        return old[0] if old and role != "ledger" else None, documents

    def _take_note(self, file: int, path: str, data: bytes) -> list[tantivy.Document]:
        from gitmem.core import notes
        from gitmem.index import documents

        note, sources = notes.parse(path, data), self.workspace.sources
        if note.private:
            self.db.execute("UPDATE files SET private = 1 WHERE id = ?", (file,))
        # Most problems are about making entries, which a document never does.
        tables.report(self.db, path, note.problems if sources.role(path) == "note" or not note.blocks else [])
        found = list(documents.of_note(note, file, sources.collection(path) or "", self.workspace.settings))
        rows = ((number, *chunk[2:]) for number, chunk, _ in found)
        self.db.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self._add_passages((number, passages.of_chunk(c.about, c.text), c.date) for number, c, _ in found)
        return [document for _, _, document in found]

    def _add_passages(self, found: Iterable[tuple[int, str, str | None]]) -> None:
        rows = ((number, passages.key(text), dates.ordinal(day) if day else 0) for number, text, day in found)
        self.db.executemany("INSERT INTO passages VALUES (?, ?, ?)", rows)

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
