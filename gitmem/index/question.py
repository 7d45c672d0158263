"""A question taken apart: the days that it names, the people whom it is about, and the rest."""

import re
from datetime import date
from typing import NamedTuple

from gitmem.core import clues, periods, terms
from gitmem.core.periods import Period
from gitmem.index import query
from gitmem.index.catalog import Catalog
from gitmem.index.filters import Filters

EVERYWHERE, AT_LEAST = 0.05, 20  # a name is in this share of the lines, and this many


class Question(NamedTuple):
    words: str  # for BM25
    gist: str  # for an embedding model
    names: frozenset[str]  # in lower case
    needed: set[str]  # as in `clues.needed`
    period: Period | None


def read(catalog: Catalog, text: str, today: str) -> Question:
    newest = catalog.db.execute("SELECT max(day) FROM files WHERE role = 'note' AND day <= ?", (today,)).fetchone()[0]
    period = _period(text, today, newest or today)
    gist = without_period(text, today)
    found = frozenset(_names(catalog, gist))
    # A name that is in every other line would make all of those look alike. BM25 and `speaker` count it instead.
    bare = re.sub(rf"(?i)\s*\b(?:{'|'.join(found)})\b(?:['’]s\b)?", "", gist) if found else gist
    words = period.rest if period and not period.written else text
    return Question(words, bare if _has_a_topic(bare) else gist, found, clues.needed(gist), period)


def without_period(text: str, today: str) -> str:
    period = _period(text, today, today)
    return period.rest if period and _has_a_topic(period.rest) else text


def _period(text: str, today: str, latest: str) -> Period | None:
    """Words in quotes are to be found as they are."""
    return None if '"' in text else periods.find(text, date.fromisoformat(today), date.fromisoformat(latest))


def _has_a_topic(text: str) -> bool:
    return any(word not in terms.STOP_WORDS for word in terms.words(text))


def _names(catalog: Catalog, text: str) -> list[str]:
    """Very common words that the notes write with a capital, however the question has them."""
    searcher, found = catalog.index.searcher(), []
    for word in {word for word in terms.words(text) if word.isalpha() and word not in terms.STOP_WORDS}:
        if query.frequency(searcher, word) >= max(AT_LEAST, EVERYWHERE * searcher.num_docs):
            naming = query.naming(word, Filters(type="chunk"))
            some = catalog.chunks(list(query.matches(searcher, naming, 30))) if naming else {}
            written = [form for chunk in some.values() for form in re.findall(rf"(?i)\b{word}\b", chunk.text)]
            found += [word] if written and all(form.istitle() for form in written) else []
    return found
