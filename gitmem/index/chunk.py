"""A chunk of a note, as the catalog keeps it."""

from typing import NamedTuple


class Chunk(NamedTuple):
    path: str
    collection: str
    line: int
    last: int
    text: str
    headings: str  # a JSON array
    date: str | None
    key: str | None  # of its statement
    said: str | None  # the fingerprint of its labelled text
    about: str  # as in `passages.about`
