"""A second hop: from the best candidates along their `[[links]]`, tags and rare names, to evidence in other notes."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from gitmem.core import terms
from gitmem.core.text import slug
from gitmem.index import query
from gitmem.index.catalog import Catalog
from gitmem.index.evidence import Evidence
from gitmem.index.fulltext import POSITION_BITS

STARTS = (1.0, 0.7, 0.5)  # how much a hop from each of the best candidates counts
LINK, TAG, NAME = 1.5, 1.0, 0.8
MAX_BRIDGES, MAX_REACHED = 6, 40  # from one candidate, and by one bridge; what is in more lines connects nothing
_LINK = r"\[\[([^\[\]|#\n]{1,100})(?:[|#][^\[\]\n]{0,100})?\]\]|\]\(([^()\s:#]{1,200})\.md(?:#[^()\s]*)?\)"
_TAG = r"(?<![\w&/\[])[#@]\w[\w/-]{1,40}|\b[A-Z]{2,10}-\d{1,7}\b"
_NAME = r"\b[A-ZÀ-ÞА-Я]\w{2,30}|`[^`\s]{3,40}`"


def follow(evidence: Evidence, best: Sequence[int]) -> dict[int, float]:
    """The strength of the best hop to each document that one reaches."""
    catalog, asked = evidence.catalog, set(terms.words(evidence.texts[0]))
    chunks, reached = catalog.chunks(best[: len(STARTS)]), dict[int, float]()
    for start, share in zip(best, STARTS, strict=False):
        entry = None if start in chunks else catalog.entry_of_document(start)
        stands_for = entry or catalog.entry_of_chunk(chunks[start])
        if stands_for and catalog.resolved(stands_for).status != "active" and not evidence.filters.as_of:
            continue  # its names lead to what no longer holds
        text = " ".join([entry.text, *entry.tags]) if entry else chunks[start].text
        for weight, documents in _bridges(evidence, text[:2_000], asked):
            for document in documents:
                if document >> POSITION_BITS != start >> POSITION_BITS and document not in best[: len(STARTS)]:
                    reached[document] = max(reached.get(document, 0.0), share * weight)
    return reached


def _bridges(evidence: Evidence, text: str, asked: set[str]) -> Iterator[tuple[float, list[int]]]:
    links = [wiki or unquote(markdown) for wiki, markdown in re.findall(_LINK, text)]
    for target in links[:MAX_BRIDGES]:
        yield LINK, _in_note(evidence.catalog, target)
    words = [
        *((TAG, word) for word in (*links, *re.findall(_TAG, text))),
        *((NAME, w) for w in re.findall(_NAME, text)),
    ]
    new = {word: weight for weight, word in words[::-1] if set(terms.words(word)) - asked - terms.STOP_WORDS}
    for word in sorted(new, key=lambda word: -new[word])[:MAX_BRIDGES]:
        naming = query.naming(word, evidence.filters)
        found = list(query.matches(evidence.searcher, naming, MAX_REACHED + 1)) if naming else []
        if 1 < len(found) <= MAX_REACHED:
            if word[0].isalpha() and word not in links:  # a word that only begins a sentence is no name
                texts = " ".join(chunk.text for chunk in evidence.catalog.chunks(found).values())
                if re.search(rf"(?<![\w@#-]){re.escape(word.lower())}\b", texts):
                    continue
            yield new[word] * min(1.0, 4 / len(found)) ** 0.5, found


def _in_note(catalog: Catalog, target: str) -> list[int]:
    """The first chunks of the files that a link may mean: `[[Ana Silva]]` is also `people/ana-silva.md`."""
    if not (name := slug(target.removesuffix(".md").rpartition("/")[2], 100)):
        return []
    like = "%" + re.sub("[^a-z0-9]+", "%", name) + "%"
    rows = catalog.db.execute("SELECT id, path FROM files WHERE role IN ('note', 'document') AND path LIKE ?", (like,))
    files = [number for number, path in rows if slug(path.rpartition("/")[2].rpartition(".")[0], 100) == name]
    return [file << POSITION_BITS | position for file in files[:3] for position in range(1, MAX_REACHED + 1)]
