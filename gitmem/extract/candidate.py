"""The interface of an extractor: a note's statements in, candidates for entries out."""

from collections.abc import Callable, Iterable, Mapping

from gitmem.core.notes import Block, Note
from gitmem.core.records import record


@record
class Candidate:
    kind: str
    text: str
    importance: float
    subject: str | None = None  # the question that it answers, if that can be told
    topic: str | None = None  # otherwise, what its unique subject starts with
    gist: str | None = None  # and goes on with
    supersedes: tuple[str, ...] = ()
    project: str | None = None
    tags: tuple[str, ...] = ()
    expires: str | None = None
    worth: float = 1.0  # the chance that it is worth keeping
    busy: float = 0.0  # from 0 to 1, how much its note is a log of the day's work


@record
class Extractor:
    name: str  # its entries' origin, a slash, and its version
    run: Callable[[Note, Iterable[Block]], Mapping[str, Candidate]]  # by statement key
