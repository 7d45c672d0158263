"""The steps that every mode shares: retrieval, the lifecycle, then importance, recency and use, and the cut."""

import math

from gitmem.core import dates
from gitmem.core.collections import is_session
from gitmem.core.records import replace
from gitmem.index import currency
from gitmem.index.catalog import Catalog
from gitmem.index.hit import Hit
from gitmem.index.keywords import Keywords
from gitmem.index.ranked import Ranked
from gitmem.index.resolving import Resolver
from gitmem.store import access
from gitmem.store.contexts import Contexts

CANDIDATES = 4  # for each hit that is wanted
# The most that each of these adds to relevance, as a share of it.
IMPORTANCE, RECENCY, USE, AUTHORITY = 0.25, 0.1, 0.05, 0.1
RECENCY_HALF_LIFE_DAYS = 90
STALE = 0.9
CHAT, CHAT_QUESTION = 0.5, 0.15  # a transcript has the words of a question again and again, and seldom the last word
TELLING = 3  # the hits from which the scale of scores is taken


def search(method: Keywords, limit: int, *, min_score: float = 0, explain: bool = False) -> list[Hit]:
    catalog = method.catalog
    contexts = catalog.workspace.keep("contexts", lambda: Contexts(catalog.workspace))
    resolver = Resolver(catalog, method.filters, method.is_asked_about, method.adds_replacing_lines())
    # More than asked for, as the later steps can reorder them and stale documents drop out.
    wanted = limit + max(30, limit // 2)
    depth = max(500, CANDIDATES * wanted)
    while True:
        scores, has_more = method.retrieve(depth)
        found = resolver.best(scores, wanted)
        has_more |= len(found) == wanted
        found = method.thin_out(found)
        if len(found) >= limit or not has_more:
            break
        depth, wanted = depth * 4, wanted * 4
    found = method.refine(found)
    _weigh(catalog, found, contexts, method.filters.as_of or catalog.today)
    if method.asks_for_the_present():
        found = currency.reorder(method, found, resolver.fetch)
    found = currency.with_replacements_first(found)
    scale, hits = method.scale(found[:TELLING]), []
    for item in found[:limit]:
        if (score := scale.score(item.score / found[0].score)) >= min_score:
            context, authoritative = _context(contexts, item.hit)
            why = _explained(method, item) if explain else None
            hits.append(replace(item.hit, score=score, context=context, authoritative=authoritative, explain=why))
    for problem in contexts.problems:
        catalog.workspace.warn(str(problem))
    return hits


def _weigh(catalog: Catalog, found: list[Ranked], contexts: Contexts, today: str) -> None:
    hits = [item.hit for item in found]
    uses = access.counts(catalog.workspace, [hit.entry.id for hit in hits if hit.entry])
    # Age counts from the newest hit, not from today, so that an old workspace ranks as it did when it was in use.
    newest = min(max((dates.ordinal(hit.date) for hit in hits if hit.date), default=0), dates.ordinal(today))
    for item, hit in zip(found, hits, strict=True):
        if item.is_stale:
            item.scale("stale", STALE)
            continue
        if is_session(hit.path):
            item.scale("chat", CHAT_QUESTION if hit.text.endswith(("?", "？")) else CHAT)
        age = max(0, newest - dates.ordinal(hit.date)) if hit.date else RECENCY_HALF_LIFE_DAYS
        item.scale("recency", 1 + RECENCY * 0.5 ** (age / RECENCY_HALF_LIFE_DAYS))
        item.scale("authority", 1 + AUTHORITY * _context(contexts, hit)[1])
        if hit.entry:
            item.scale("importance", 1 + IMPORTANCE * hit.entry.importance)
            item.scale("use", 1 + USE * min(1, math.log1p(uses.get(hit.entry.id, 0)) / 4))


def _context(contexts: Contexts, hit: Hit) -> tuple[str | None, bool]:
    """An entry stands for the line that said it, so it has that line's context too."""
    source = hit.entry.source_path if hit.entry else None
    return contexts.of(hit.collection, *filter(None, [source, hit.path]))


def _explained(method: Keywords, item: Ranked) -> dict[str, float]:
    signals = method.signals(item.document) if item.document else {}
    factors = {f"x_{name}": factor for name, factor in item.factors.items() if factor != 1}
    return {name: round(value, 4) for name, value in (signals | factors | {"relevance": item.score}).items()}
