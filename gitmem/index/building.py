"""Taking changed files into the catalog and the tantivy index."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import tantivy

from gitmem.core import dates
from gitmem.core.problems import Unreadable
from gitmem.index import documents, fulltext
from gitmem.index.documents import File, Parsed
from gitmem.index.scan import Scan
from gitmem.store import bulk, tables, tombstones, workers

if TYPE_CHECKING:
    from gitmem.core.tombstones import Tombstones
    from gitmem.index.catalog import Catalog
    from gitmem.index.tree import Tree

BATCH = 4_000  # files between two points that an interrupted build resumes from
MANY = 500  # files, from which on it pays to start workers


def take(catalog: "Catalog", found: "Scan | Tree") -> None:
    workspace, db, paths = catalog.workspace, catalog.db, sorted(found.changed)
    known = {path: row for path, *row in db.among("SELECT path, id, digest FROM files WHERE path IN (?)", paths)}
    first = db.execute("SELECT coalesce(max(id), 0) + 1 FROM files").fetchone()[0]
    todo, gone = [], tombstones.load(workspace.root)
    for number, path in enumerate(paths, first):
        role = workspace.sources.role(path) if found.changed[path] and not (gone and gone.has_path(path)) else None
        collection = workspace.sources.collection(path) if role else None
        todo.append(File(number, path, role or "", collection or "", known[path][1] if path in known else None))
    read: Callable[[File], Parsed] = partial(documents.from_disk, str(workspace.root), workspace.settings, gone)
    if not isinstance(found, Scan):
        read = partial(_from_tree, found, gone)
    present = [file for file in todo if file.role]
    many = len(present) >= MANY
    with (
        bulk.loading(db, is_empty=first == 1) if many else nullcontext(),
        workers.mapped(read, present, workers.available() if many and isinstance(found, Scan) else 0) as results,
    ):
        taken = enumerate(((file, next(results) if file.role else None) for file in todo), 1)
        for _ in range(0, len(todo), BATCH):
            batch = _Batch(catalog, many)
            for done, (file, parsed) in islice(taken, BATCH):
                workspace.progress("Indexing", done, len(todo))
                batch.take(file, parsed, found.times(file.path), known[file.path][0] if file.path in known else None)
            batch.commit()


def _from_tree(tree: "Tree", gone: "Tombstones | None", file: File) -> Parsed:
    try:
        return documents.parse(tree.workspace.settings, gone, file, tree.read(file.path))
    except Unreadable as error:
        return documents.unread(file, error)


class _Batch:
    def __init__(self, catalog: "Catalog", large: bool) -> None:
        self.catalog, self.db = catalog, catalog.db
        self._heap = 64_000_000 if large else 15_000_000  # the latter is the least that tantivy takes
        self._rows: dict[str, list[tuple[object, ...]]] = defaultdict(list)
        self._writer: tantivy.IndexWriter | None = None

    @property
    def writer(self) -> tantivy.IndexWriter:
        self._writer = self._writer or self.catalog.index.writer(self._heap, 1)
        return self._writer

    def take(self, file: File, parsed: Parsed | None, times: tuple[str, int] | None, old: int | None) -> None:
        if old and times and parsed and parsed.digest and parsed.digest == file.digest:
            self.db.execute("UPDATE files SET stamp = ?, mtime = ? WHERE id = ?", (*times, old))
            return
        if old:
            self._remove(old, file.path)
        if times and parsed:
            self._add(file, parsed, times)

    def _remove(self, number: int, path: str) -> None:
        span = number << fulltext.POSITION_BITS, (number + 1) << fulltext.POSITION_BITS
        self.db.execute("DELETE FROM chunks WHERE id >= ? AND id < ?", span)
        if self.db.execute("DELETE FROM passages WHERE id >= ? AND id < ?", span).rowcount:
            self.writer.delete_documents_by_query(tantivy.Query.term_query(fulltext.schema(), "file", number))
        self.db.execute("DELETE FROM files WHERE id = ?", (number,))
        self.catalog.entries.remove(path)
        self.catalog.ledger.remove(path)

    def _add(self, file: File, parsed: Parsed, times: tuple[str, int]) -> None:
        path, day = file.path, None if file.role in ("entry", "ledger") else dates.from_path(file.path)
        row = file.number, path, path.rpartition("/")[0], file.role, *times, day, parsed.digest
        self._rows["files"].append((*row, file.collection, int(parsed.private)))
        for table, rows in parsed.rows.items():
            self._rows[table] += rows
        if len(self._rows["files"]) >= 100:
            self._flush()
        if parsed.records is not None:
            self.catalog.ledger.add(parsed.records, path)
        if parsed.documents:
            add = self.writer.add_json
            for document in parsed.documents:
                add(document)

    def _flush(self) -> None:
        if chunks := self._rows.pop("chunks", None):
            self.db.executemany(documents.INSERT_CHUNK, chunks)
        while self._rows:
            tables.insert(self.db, *self._rows.popitem())

    def commit(self) -> None:
        self._flush()
        self.catalog.entries.lighten(0)
        if self._writer:
            self._writer.commit()
            self._writer.wait_merging_threads()
            self.catalog.index.reload()
            self.db.remember("manifest", fulltext.manifest(self.catalog.folder))
        self.db.commit()
