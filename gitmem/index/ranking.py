"""From matching documents to hits: context, the lifecycle, and then importance, recency and use."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from gitmem.core import dates, lifecycle
from gitmem.core.entry import Entry
from gitmem.index import currency, query
from gitmem.index.catalog import Catalog, Chunk, OutOfStep
from gitmem.index.currency import Ranked
from gitmem.index.fulltext import POSITION_BITS
from gitmem.index.hit import Hit
from gitmem.index.query import Filters
from gitmem.store import access

NEIGHBOURS = {-2: 0.15, -1: 0.35, 1: 0.2, 2: 0.1}  # the share that a block gets of the scores around it
FILE_SHARE = 0.5  # and of the best score in its file
# The most that each of these adds to relevance, as a share of it.
IMPORTANCE, RECENCY, USE = 0.25, 0.1, 0.05
RECENCY_HALF_LIFE_DAYS = 90


def search(catalog: Catalog, text: str, filters: Filters, limit: int) -> list[Hit]:
    searcher = catalog.index.searcher()
    built = query.build(text, filters, searcher)
    if built is None or not searcher.num_docs:
        return []
    # More than asked for, as the last step can reorder them and stale documents drop out.
    wanted = limit + max(30, limit // 2)
    depth = max(500, 4 * wanted)
    while True:
        found = searcher.search(built, min(depth, searcher.num_docs), False, weight_by_field="newness").hits
        ids = searcher.fast_field_values("id", [address for _, address in found])
        scores = _with_context({int(i or 0): float(score) for i, (score, _) in zip(ids, found, strict=True)})
        hits: dict[tuple[str, int], Hit] = {}
        keys: dict[tuple[str, int], str | None] = {}
        for hit in _hits(catalog, scores, filters, keys):
            first = hits.setdefault((hit.path, hit.line_start), hit)
            if hit.heading and not first.heading:
                hits[hit.path, hit.line_start] = replace(first, heading=hit.heading)
            if len(hits) >= wanted:
                break
        if len(hits) >= limit or len(found) < depth:
            ranked = _weighed(catalog, list(hits.values()), keys, filters.as_of or catalog.today)
            ranked = currency.reorder(catalog, text, ranked, partial(_fetch, catalog, filters))
            return [replace(item.hit, score=round(item.score, 4)) for item in ranked[:limit]]
        depth *= 4


def _with_context(own: dict[int, float]) -> dict[int, float]:
    """A line means little alone: the answer is often beside the words of the question, in a note that is about them."""
    best: dict[int, float] = defaultdict(float)
    for document, score in own.items():
        best[document >> POSITION_BITS] = max(best[document >> POSITION_BITS], score)
    return {
        document: score
        + sum(share * own.get(document + step, 0.0) for step, share in NEIGHBOURS.items())
        + FILE_SHARE * best[document >> POSITION_BITS]
        for document, score in own.items()
    }


def _hits(
    catalog: Catalog, scores: dict[int, float], filters: Filters, keys: dict[tuple[str, int], str | None]
) -> Iterator[Hit]:
    """Best first, and with repeats: an entry comes once for itself, and once for each line that says it.

    `keys` is filled with the statement at each place.
    """
    order = sorted(scores, key=scores.__getitem__, reverse=True)
    heads: dict[str, tuple[Entry, ...]] = {}
    for start in range(0, len(order), 100):
        chunks = catalog.chunks(order[start : start + 100])
        for document in order[start : start + 100]:
            score, chunk = scores[document], chunks.get(document)
            if chunk is None and document % (1 << POSITION_BITS):
                raise OutOfStep("it names a line that the catalog lacks")
            stored = catalog.entry_of_chunk(chunk, filters.as_of) if chunk else catalog.entry_of_document(document)
            if not stored:
                assert chunk
                keys[chunk.path, chunk.line] = chunk.key
                yield _chunk_hit(chunk, score)
                continue
            entry = seen_on(catalog, stored, filters.as_of)
            if (not entry or entry.superseded_by) and stored.id not in heads:
                heads[stored.id] = _in_its_place(catalog, stored, filters.as_of)
            current = heads.get(stored.id, ())
            # What replaced a match is the answer, even if it shares no word with the question.
            yield from (_entry_hit(catalog, other, score) for other in current if filters.admits(other))
            if not entry:  # a line without a date of its own is as late as its entry
                yield from [_chunk_hit(chunk, score)] if chunk and chunk.date else []
            elif filters.admits(entry):
                yield replace(_entry_hit(catalog, entry, score, chunk), replaced_by=current)
            elif chunk and entry.status == "active":
                yield _chunk_hit(chunk, score)
            elif chunk and (filters.type == "chunk" or filters.include_inactive or filters.since or filters.until):
                stale = tuple(range(chunk.line, chunk.last + 1))
                yield replace(_chunk_hit(chunk, score), stale_lines=stale, replaced_by=current)


def seen_on(catalog: Catalog, stored: Entry, day: str | None) -> Entry | None:
    """The entry with its status on that day, or else today. None if it is from a later day."""
    if not day:
        return catalog.resolved(stored)
    from gitmem.core import past

    return past.on_day(stored, catalog.entries, day) if past.has_begun(stored, day, catalog.today) else None


def _in_its_place(catalog: Catalog, stored: Entry, day: str | None) -> tuple[Entry, ...]:
    if not day:
        newest = map(catalog.resolved, lifecycle.heads(stored, catalog.entries))
        return tuple(other for other in newest if other.status == "active")
    from gitmem.core import past

    return tuple(past.holders(stored, catalog.entries, day, catalog.today))


def _heading(chunk: Chunk | None) -> str | None:
    return " > ".join(json.loads(chunk.headings)) or None if chunk else None


def _chunk_hit(chunk: Chunk, score: float) -> Hit:
    collection = "workspace-core" if chunk.path == "MEMORY.md" else "daily-notes"
    return Hit(
        type="chunk",
        path=chunk.path,
        line_start=chunk.line,
        line_end=chunk.last,
        text=chunk.text,
        score=score,
        heading=_heading(chunk),
        date=chunk.date,
        collection=collection,
    )


def _entry_hit(catalog: Catalog, entry: Entry, score: float, source: Chunk | None = None) -> Hit:
    first, last = catalog.entries.lines(entry.path)
    return Hit(
        type="entry",
        path=entry.path,
        line_start=first,
        line_end=last,
        text=entry.text,
        score=score,
        heading=_heading(source),
        date=entry.valid_from,
        collection="memory-bank",
        entry=entry,
    )


def _weighed(catalog: Catalog, hits: list[Hit], keys: dict[tuple[str, int], str | None], today: str) -> list[Ranked]:
    uses = access.counts(catalog.workspace, [hit.entry.id for hit in hits if hit.entry])
    # Age counts from the newest hit, not from today, so that an old workspace ranks as it did when it was in use.
    newest = min(max((dates.ordinal(hit.date) for hit in hits if hit.date), default=0), dates.ordinal(today))

    def weight(hit: Hit) -> float:
        if hit.stale_lines or (hit.entry and hit.entry.status != "active"):
            return 0.9  # below its replacement, which has at least the same relevance
        age = max(0, newest - dates.ordinal(hit.date)) if hit.date else RECENCY_HALF_LIFE_DAYS
        total: float = 1 + RECENCY * 0.5 ** (age / RECENCY_HALF_LIFE_DAYS)
        if hit.entry:
            total += IMPORTANCE * hit.entry.importance + USE * min(1, math.log1p(uses.get(hit.entry.id, 0)) / 4)
        return total

    near = catalog.ledger.by_key(filter(None, keys.values()))
    found = []
    for hit in hits:
        key = keys.get((hit.path, hit.line_start))
        lasting = hit.entry.status == "active" if hit.entry else key in near
        found.append(Ranked(hit, key, lasting, hit.score * weight(hit)))
    return found


def _fetch(catalog: Catalog, filters: Filters, name: str) -> Ranked | None:
    """What stands for an entry's id or a statement's key today, as a hit that matched nothing."""
    rows = catalog.ledger.by_key([name]).get(name, [])
    if stored := next(filter(None, map(catalog.entries.get, [name, *(row.entry or "" for row in rows)])), None):
        found = filter(None, [seen_on(catalog, stored, filters.as_of), *_in_its_place(catalog, stored, filters.as_of)])
        entry = next((entry for entry in found if entry.status == "active" and filters.admits(entry)), None)
        return Ranked(_entry_hit(catalog, entry, 0), None, True) if entry else None
    if not rows or filters.type == "entry" or filters.kind or filters.project or filters.subject:
        return None
    chunk = next((chunk for chunk in catalog.chunks_of(rows[-1].path) if chunk.key == name), None)
    if (
        not chunk
        or not filters.admits_date(chunk.date)
        or (filters.as_of and (chunk.date or "9")[:10] > filters.as_of[:10])
    ):
        return None
    return Ranked(_chunk_hit(chunk, 0), name, True)
