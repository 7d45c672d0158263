"""The text that stands for a chunk or an entry before an embedding model or a reranker, and its key in the cache."""

import re
from collections.abc import Sequence

from gitmem.core.entry import Entry, is_guessed
from gitmem.core.text import digest_of, one_line, plain

MAX_CHARACTERS, MAX_ABOUT = 4_000, 120
_MARKS = re.compile(r"\s*(?:>\s*)*(?:[-*+•]\s+(?:\[[ xX]\]\s+)?|\d{1,3}[.)]\s+|#{1,6}\s+)?")


def about(name: str, headings: Sequence[str], parents: Sequence[str]) -> str:
    """What a block stands under. "Port: 5433" says nothing without that. `name` has the words of its file's name."""
    titles = [heading for heading in headings if not re.search(r"\b(?:19|20)\d\d\b", heading)] or [name]
    return one_line(plain(", ".join(filter(None, [*titles[-2:], *parents[-1:]])))).rstrip(":：")[-MAX_ABOUT:]


def body(text: str) -> str:
    text = text[:MAX_CHARACTERS]
    is_bullet = text.startswith("- ") and text[2:3].isalpha()
    return one_line(plain(text[2:] if is_bullet else _MARKS.sub("", text, 1))) or one_line(text)


def of_chunk(above: str, text: str) -> str:
    return f"{above}: {body(text)}" if above else body(text)


def of_entry(entry: Entry) -> str:
    """A subject that someone chose says what the entry is about."""
    chosen = entry.origin not in ("offline", "import") and not is_guessed(entry.subject)
    return of_chunk(re.sub("[:_-]+", " ", entry.subject)[:MAX_ABOUT] if chosen else "", entry.text)


def key(passage: str) -> int:
    return int(digest_of(passage)[:15], 16)
