"""The tantivy index. It holds terms and filters; texts and statuses are in the catalog beside it."""

import os
import zlib
from functools import cache
from pathlib import Path

import tantivy

VERSION = 3  # raise it when the same text would be indexed differently
POSITION_BITS = 24  # a document's id is its file's number, then its position there; an entry has position 0


@cache
def analyzer() -> tantivy.TextAnalyzer:
    """The index is given stems. Each stemmer leaves the other's script alone."""
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(tantivy.Filter.stemmer("english")).filter(tantivy.Filter.stemmer("russian")).build()


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("body", "context"):
        builder.add_text_field(name, tokenizer_name="whitespace")
    builder.add_text_field("filter", tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field("file", indexed=True)
    builder.add_unsigned_field("id", fast=True)
    builder.add_unsigned_field("day", fast=True)
    builder.add_float_field("newness", fast=True)
    return builder.build()


def open_index(folder: Path) -> tantivy.Index:
    folder.mkdir(exist_ok=True)
    index = tantivy.Index(schema(), str(folder))
    index.config_reader("manual")
    return index


def manifest(folder: Path) -> str:
    """Changes when the index is committed to, and when one of its files is lost, cut short or overwritten."""
    try:
        meta = (folder / "meta.json").read_bytes()
        segments = meta.decode(errors="replace").replace("-", "")  # an interrupted writer leaves others behind
        with os.scandir(folder) as found:
            infos = {item.name: item.stat() for item in found if item.name[:32] in segments}
        written = os.stat(folder / "meta.json").st_mtime_ns
        if later := [name for name, info in infos.items() if info.st_mtime_ns > written]:  # overwritten, or only copied
            from gitmem.index.checksums import is_whole

            if not all(is_whole(folder / name) for name in later):
                return "damaged"
        sizes = sorted((name, info.st_size) for name, info in infos.items())
        return f"{zlib.crc32(repr(sizes).encode())} {zlib.crc32(meta)}"
    except OSError:
        return "missing"
