"""The tantivy index. It holds terms and filters; texts and statuses are in the catalog beside it."""

import os
import zlib
from datetime import date
from functools import cache
from pathlib import Path

import tantivy

from gitmem.core import dates, terms
from gitmem.core.collections import BANK
from gitmem.core.entry import Entry

VERSION = 2  # raise it when the same text would be indexed differently
POSITION_BITS = 24  # a document's id is its file's number, then its position there; an entry has position 0
_EPOCH = date(1900, 1, 1).toordinal()


@cache
def analyzer() -> tantivy.TextAnalyzer:
    """Each stemmer leaves the other's script alone."""
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(tantivy.Filter.stemmer("english")).filter(tantivy.Filter.stemmer("russian")).build()


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("body", "context"):
        builder.add_text_field(name, tokenizer_name="terms")
    builder.add_text_field("filter", tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field("file", indexed=True)
    builder.add_unsigned_field("id", fast=True)
    builder.add_unsigned_field("day", fast=True)
    builder.add_float_field("newness", fast=True)
    return builder.build()


def open_index(folder: Path) -> tantivy.Index:
    folder.mkdir(exist_ok=True)
    index = tantivy.Index(schema(), str(folder))
    index.register_tokenizer("terms", analyzer())
    index.config_reader("manual")
    return index


def manifest(folder: Path) -> str:
    """Changes when the index is committed to, and when one of its files is lost or cut short."""
    try:
        meta = (folder / "meta.json").read_bytes()
        segments = meta.decode(errors="replace").replace("-", "")  # an interrupted writer leaves others behind
        with os.scandir(folder) as found:
            sizes = sorted((item.name, item.stat().st_size) for item in found if item.name[:32] in segments)
        return f"{zlib.crc32(repr(sizes).encode())} {zlib.crc32(meta)}"
    except OSError:
        return "missing"


def document(
    file: int, position: int, text: str, context: str, day: str | None, filters: list[str]
) -> tantivy.Document:
    """`context` is already cut into terms, as many blocks share it."""
    doc = tantivy.Document()
    doc.add_text("body", terms.for_index(text))
    doc.add_text("context", context)
    for value in filters:
        doc.add_text("filter", value)
    doc.add_unsigned("file", file)
    doc.add_unsigned("id", file << POSITION_BITS | position)
    number = dates.ordinal(day) if day else 0
    doc.add_unsigned("day", number)
    # Just enough to put the newest first among equal scores, before tantivy cuts the list.
    doc.add_float("newness", max(0, (number or _EPOCH + 40_000) - _EPOCH) * 1e-6)
    return doc


def context_terms(words: str, day: str | None) -> str:
    return " ".join([terms.for_index(words), *(terms.words(dates.as_words(day)) if day else [])])


def entry_document(file: int, entry: Entry) -> tantivy.Document:
    parts = entry.subject.split(":")
    filters = ["type entry", f"collection {BANK}", f"kind {entry.kind}", f"project {(entry.project or '').casefold()}"]
    filters += [f"subject {':'.join(parts[:n])}" for n in range(1, min(len(parts), 20) + 1)]
    about = " ".join([entry.subject, entry.kind, entry.project or "", *entry.tags, entry.id[6:]])
    return document(file, 0, entry.text, context_terms(about, entry.valid_from), entry.valid_from, filters)
