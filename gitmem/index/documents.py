"""A memory file as the catalog's rows and tantivy's documents. This needs neither of them, so a worker can do it."""

import json
import re
import zlib
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gitmem.core import chunking, dates, entryfile, labels, ledger, notes, passages, terms
from gitmem.core.collections import BANK, is_session
from gitmem.core.entry import Entry
from gitmem.core.problems import Problem, Unreadable
from gitmem.core.settings import Settings
from gitmem.core.text import fingerprint
from gitmem.index import fulltext
from gitmem.store import files, tables

if TYPE_CHECKING:
    from gitmem.core.tombstones import Tombstones

_EPOCH = dates.ordinal("1900-01-01")
_PASSED = re.compile(rb"\npassed \S+ \S+ \S.*")  # search has no use for these rows
_MAX_STEMS = 200_000
# Binding a None takes Python longer than SQLite takes for the row.
INSERT_CHUNK = "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), ?)"


class File(NamedTuple):
    number: int
    path: str
    role: str
    collection: str
    digest: str | None  # of the content that the catalog has


class Parsed(NamedTuple):
    digest: str | None  # None if the file could not be read
    rows: dict[str, list[tuple[object, ...]]]  # by table
    documents: list[str]  # in JSON, which tantivy takes far more quickly than field by field
    private: bool = False
    records: list[ledger.Record] | None = None


def from_disk(root: str, settings: Settings, gone: "Tombstones | None", file: File) -> Parsed:
    try:
        return parse(
            settings, gone, file, files.read(file.path if file.path.startswith("/") else f"{root}/{file.path}")
        )
    except Unreadable as error:
        return unread(file, error)


def unread(file: File, error: Unreadable | None = None) -> Parsed:
    return Parsed(None, _problems([error.at(file.path)] if error else []), [])


def _problems(problems: list[Problem]) -> dict[str, list[tuple[object, ...]]]:
    return {"problems": [(problem.path, problem.line, problem.message) for problem in problems]} if problems else {}


def parse(settings: Settings, gone: "Tombstones | None", file: File, data: bytes | None) -> Parsed:
    """Only the digest, if the catalog has this content already."""
    if data is None:
        return unread(file)
    digest = f"{len(data)} {zlib.crc32(data)}"
    if digest == file.digest:
        return Parsed(digest, {}, [])
    if file.role in ("note", "document"):
        note = notes.parse(file.path, data)
        return _of_note(digest, file, gone.searchable(note) if gone else note, settings)
    try:
        if file.role == "ledger":
            return Parsed(digest, {}, [], records=ledger.parse(_PASSED.sub(b"\n", data)))
        parsed = entryfile.parse(file.path, data)
    except Unreadable as error:
        broken: list[tuple[object, ...]] = [(file.path, entryfile.salvage_id(data))] if file.role == "entry" else []
        return Parsed(digest, _problems([error.at(file.path)]) | {"broken": broken}, [])
    entry = gone.shown(parsed.entry) if gone else parsed.entry
    return _of_entry(digest, file, entry, parsed) if entry else Parsed(digest, {}, [])


def _of_entry(digest: str, file: File, entry: Entry, parsed: entryfile.EntryFile) -> Parsed:
    number = file.number << fulltext.POSITION_BITS
    about = " ".join([entry.subject, entry.kind, entry.project or "", *entry.tags, entry.id[6:]])
    rows = tables.rows_of(entry, bool(parsed.missing), parsed.lines) | _problems(parsed.problems)
    rows["passages"] = [(number, passages.key(passages.of_entry(entry)), _ordinal(entry.valid_from))]
    return Parsed(
        digest, rows, [_document(number, entry.text, _fields(file, about, entry.valid_from, _filters(entry)))]
    )


def _filters(entry: Entry) -> str:
    parts = entry.subject.split(":")
    filters = ["type entry", f"collection {BANK}", f"kind {entry.kind}", f"project {(entry.project or '').casefold()}"]
    return json.dumps(filters + [f"subject {':'.join(parts[:n])}" for n in range(1, min(len(parts), 20) + 1)])


def _of_note(digest: str, file: File, note: notes.Note, settings: Settings) -> Parsed:
    """Only the statements of a note or a session have keys, as only they can stand for an entry."""
    path, number = file.path, file.number << fulltext.POSITION_BITS
    name = path.rpartition(".")[0].split("/", -1 if path.startswith("/") else 1)[-1]
    named = " ".join(word for word in name.replace("/", "-").split("-") if not word.isdigit())
    has_keys, filters = (
        file.role == "note" or is_session(path),
        json.dumps(["type chunk", f"collection {file.collection}"]),
    )
    shared: dict[object, tuple[str, str, str, int]] = {}
    # Most problems are about making entries, which a document never does.
    rows = _problems(note.problems if file.role == "note" or not note.blocks else [])
    rows |= {"chunks": [], "passages": []}
    found = Parsed(digest, rows, [], note.private)
    for block in note.blocks:
        if path in ("AGENTS.md", "MEMORY.md") and block.source in _boilerplate(path):
            continue
        if (place := (block.headings, block.parents, block.date)) not in shared:
            above = [heading for heading in block.headings if heading != (block.date or "")[:10]]
            shared[place] = (
                _fields(file, " ".join([named, *above, *block.parents]), block.date, filters),
                _as_json(block.headings),
                passages.about(named, above, block.parents),
                _ordinal(block.date),
            )
        fields, headings, about, day = shared[place]
        label = labels.parse(block.text) if has_keys else None
        key, said = (has_keys and block.key) or "", fingerprint(label.text) if label else ""
        for first, last, text in _pieces(block.source, block.line, block.end, settings):
            number += 1
            rows["chunks"].append((number, first, last, text, headings, block.date or "", key, said, about))
            rows["passages"].append((number, passages.key(passages.of_chunk(about, text)), day))
            found.documents.append(_document(number, text, fields))
    return found


_as_json = json.JSONEncoder(ensure_ascii=False).encode


def _pieces(source: str, first: int, last: int, settings: Settings) -> list[tuple[int, int, str]]:
    if len(source) <= settings.chunk_characters:
        return [(first, last, source)]
    pieces = chunking.pieces(source, settings.chunk_characters, settings.chunk_overlap)
    return [(min(first + above, last), min(first + above + text.count("\n"), last), text) for above, text in pieces]


@cache
def _boilerplate(name: str) -> str:
    """What `init` wrote is no memory, and its examples would pass for answers."""
    return (files.shipped("templates") / name).read_text("utf-8")


def _document(number: int, text: str, fields: str) -> str:
    return f'{{"id":{number},"body":"{_stemmed(text)}",{fields}}}'


def _fields(file: File, context: str, day: str | None, filters: str) -> str:
    """Those that many blocks share."""
    words, dated = _dated(day)
    return f'"context":"{_stemmed(context)} {words}","filter":{filters},"file":{file.number},{dated}'


@lru_cache(maxsize=100)
def _dated(day: str | None) -> tuple[str, str]:
    number, words = _ordinal(day), terms.words(dates.as_words(day)) if day else []
    # Just enough to put the newest first among equal scores, before tantivy cuts the list.
    newness = max(0, (number or _EPOCH + 40_000) - _EPOCH) * 1e-6
    return " ".join(map(_stem, words)), f'"day":{number},"newness":{newness}'


def _ordinal(day: str | None) -> int:
    return dates.ordinal(day) if day else 0


def _stemmed(text: str) -> str:
    """No term has a character that JSON would escape."""
    return " ".join(map(_stem, terms.for_index(text).split()))


class _Stems(dict[str, str]):
    """tantivy would stem each word anew wherever it stands, which is more than half of its work."""

    def __missing__(self, word: str) -> str:
        if len(self) > _MAX_STEMS:
            self.clear()
        stem = self[word] = " ".join(fulltext.analyzer().analyze(word))
        return stem


_stem = _Stems().__getitem__
