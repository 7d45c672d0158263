"""A search result."""

from gitmem.core.entry import Entry
from gitmem.core.records import keyword_record


@keyword_record
class Hit:
    """A search result: an entry, or a chunk of a note."""

    type: str  # "entry" or "chunk"
    path: str
    line_start: int
    line_end: int
    text: str
    score: float
    heading: str | None
    date: str | None
    collection: str
    entry: Entry | None = None
    stale_lines: tuple[int, ...] = ()  # lines of a chunk whose statement no longer holds
    replaced_by: tuple[Entry, ...] = ()  # for a stale chunk or an inactive entry, what holds now, or held then
    context: str | None = None  # the descriptions of its workspace, collection and folders, a line each
    authoritative: bool = False
    duplicates: tuple[str, ...] = ()  # the other places, as "path:line", that say the same
    explain: dict[str, float] | None = None  # if asked for, each signal behind the score
