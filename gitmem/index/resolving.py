"""From matching documents to hits, by the lifecycle: a line gives way to its entry, and that to its replacement."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.core import lifecycle
from gitmem.core.collections import BANK
from gitmem.core.entry import Entry
from gitmem.core.records import replace
from gitmem.index.catalog import Catalog
from gitmem.index.chunk import Chunk
from gitmem.index.filters import Filters
from gitmem.index.fulltext import POSITION_BITS
from gitmem.index.hit import Hit
from gitmem.index.ranked import Ranked
from gitmem.store.following import OutOfStep

PAGE = 20


class Resolver(NamedTuple):
    catalog: Catalog
    filters: Filters
    is_asked_about: Callable[[str | None], bool]  # a day; what was said then is shown even if it no longer holds
    adds_replacing_lines: bool

    def best(self, scores: dict[int, float], wanted: int) -> list[Ranked]:
        found: dict[tuple[str, int], Ranked] = {}
        for item in self._all(scores):
            first = found.setdefault(item.place, item)
            if item.hit.heading and not first.hit.heading:
                first.hit = replace(first.hit, heading=item.hit.heading)
            if len(found) >= wanted:
                break
        near = self.catalog.ledger.by_key(item.key for item in found.values() if item.key)
        for item in found.values():
            item.lasting = item.hit.entry.status == "active" if item.hit.entry else item.key in near
        return list(found.values())

    def _all(self, scores: dict[int, float]) -> Iterator[Ranked]:
        """Best first, and with repeats: an entry comes once for itself, and once for each line that says it."""
        catalog, day = self.catalog, self.filters.as_of
        order = sorted(scores, key=scores.__getitem__, reverse=True)
        for start in range(0, len(order), PAGE):
            chunks = catalog.chunks(order[start : start + PAGE])
            said = dict(zip(chunks, catalog.entries_of_chunks(chunks.values(), day), strict=True))
            for document in order[start : start + PAGE]:
                score, chunk = scores[document], chunks.get(document)
                if chunk is None and document % (1 << POSITION_BITS):
                    raise OutOfStep("it names a line that the catalog lacks")
                stored = said[document] if chunk else catalog.entry_of_document(document)
                if (chunk and not catalog.shows_file(chunk.path)) or (stored and not catalog.shows(stored)):
                    continue
                if not stored:
                    assert chunk
                    yield Ranked(_chunk_hit(chunk), chunk.key, score, document)
                    continue
                entry = seen_on(catalog, stored, day)
                current = _in_its_place(catalog, stored, day) if not entry or entry.superseded_by else ()
                for hit, meant in self._standing_for(chunk, entry, current):
                    yield Ranked(hit, None, score, document, says=meant.id if meant else None)

    def _standing_for(
        self, chunk: Chunk | None, entry: Entry | None, current: tuple[Entry, ...]
    ) -> Iterator[tuple[Hit, Entry | None]]:
        """Each hit with the entry that it is, or says."""
        filters = self.filters
        for other in current:  # what replaced a match is the answer, even if it shares no word with the question
            if filters.admits(other):
                yield self._entry_hit(other), other
            elif filters.only_chunks and self.adds_replacing_lines and (said := self._line_of(other)):
                yield _chunk_hit(said), other
        if not entry:  # a line without a date of its own is as late as its entry
            yield from [(_chunk_hit(chunk), None)] if chunk and chunk.date else []
        elif filters.admits(entry):
            yield self._entry_hit(entry, chunk, current), entry
        elif chunk and entry.status == "active":
            yield _chunk_hit(chunk), entry
        elif chunk and (
            any((filters.only_chunks, filters.include_inactive, filters.since, filters.until))
            or (entry.status != "retracted" and self.is_asked_about(chunk.date))
        ):
            stale = tuple(range(chunk.line, chunk.last + 1))
            yield replace(_chunk_hit(chunk), stale_lines=stale, replaced_by=current), entry

    def _line_of(self, entry: Entry) -> Chunk | None:
        keys = {row.key for row in self.catalog.ledger.about(entry.id)}
        chunks = self.catalog.chunks_of(entry.source_path or "")
        return next((chunk for chunk in chunks if chunk.key in keys and self._admits(chunk)), None)

    def _admits(self, chunk: Chunk) -> bool:
        filters = self.filters
        is_later = filters.as_of and (chunk.date or "9")[:10] > filters.as_of[:10]
        is_there = filters.admits_collection(chunk.collection) and self.catalog.shows_file(chunk.path)
        return filters.admits_date(chunk.date) and is_there and not is_later

    def fetch(self, name: str) -> Ranked | None:
        """What stands for an entry's id or a statement's key today, as a hit that matched nothing."""
        catalog, filters, day = self.catalog, self.filters, self.filters.as_of
        rows = catalog.ledger.by_key([name]).get(name, [])
        if stored := next(filter(None, map(catalog.entries.get, [name, *(row.entry or "" for row in rows)])), None):
            found = filter(
                catalog.shows, filter(None, [seen_on(catalog, stored, day), *_in_its_place(catalog, stored, day)])
            )
            entry = next((entry for entry in found if entry.status == "active" and filters.admits(entry)), None)
            return Ranked(self._entry_hit(entry), None, lasting=True, says=entry.id) if entry else None
        if not rows or filters.only_entries:
            return None
        chunk = next((chunk for chunk in catalog.chunks_of(rows[-1].path) if chunk.key == name), None)
        return Ranked(_chunk_hit(chunk), name, lasting=True) if chunk and self._admits(chunk) else None

    def _entry_hit(self, entry: Entry, source: Chunk | None = None, replaced_by: tuple[Entry, ...] = ()) -> Hit:
        first, last = self.catalog.entries.lines(entry.path)
        return Hit(
            type="entry",
            path=entry.path,
            line_start=first,
            line_end=last,
            text=entry.text,
            score=0,
            heading=_heading(source),
            date=entry.valid_from,
            collection=BANK,
            entry=entry,
            replaced_by=replaced_by,
        )


def seen_on(catalog: Catalog, stored: Entry, day: str | None) -> Entry | None:
    """The entry with its status on that day, or else today. None if it is from a later day."""
    if not day:
        return catalog.resolved(stored)
    from gitmem.core import past

    return past.on_day(stored, catalog.entries, day) if past.has_begun(stored, day, catalog.today) else None


def _in_its_place(catalog: Catalog, stored: Entry, day: str | None) -> tuple[Entry, ...]:
    if not day:
        newest = map(
            catalog.resolved, catalog.entries.derived("heads", stored, lambda: lifecycle.heads(stored, catalog.entries))
        )
        return tuple(other for other in newest if other.status == "active" and catalog.shows(other))
    from gitmem.core import past

    return tuple(filter(catalog.shows, past.holders(stored, catalog.entries, day, catalog.today)))


def _heading(chunk: Chunk | None) -> str | None:
    return " > ".join(json.loads(chunk.headings)) or None if chunk else None


def _chunk_hit(chunk: Chunk) -> Hit:
    return Hit(
        type="chunk",
        path=chunk.path,
        line_start=chunk.line,
        line_end=chunk.last,
        text=chunk.text,
        score=0,
        heading=_heading(chunk),
        date=chunk.date,
        collection=chunk.collection,
    )
