"""An entry, and how a new one is named."""

import re
import unicodedata

from gitmem.core.records import keyword_record, replace
from gitmem.core.text import digest, normalise, slug

KINDS = ("fact", "decision", "preference", "lesson")
STATUSES = ("active", "superseded", "expired", "retracted")
ORIGINS = ("label", "offline", "model", "manual", "import")
IMPORTANCE = {"fact": 0.7, "decision": 0.85, "preference": 0.8, "lesson": 0.8}
ENTRIES = "bank/entries"
MAX_TEXT = 10_000


@keyword_record
class Entry:
    """One thing worth remembering. docs/format.md describes the fields."""

    id: str
    kind: str
    subject: str
    status: str = "active"
    importance: float
    project: str | None = None
    tags: tuple[str, ...] = ()
    valid_from: str | None = None
    valid_until: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    supersedes: tuple[str, ...] = ()
    superseded_by: tuple[str, ...] = ()
    source_path: str | None = None
    source_line: int | None = None
    origin: str = "manual"
    expires: str | None = None
    pinned: bool = False
    private: bool = False
    text: str
    path: str


HEADER_FIELDS = tuple(name for name in Entry.__annotations__ if name not in ("text", "path"))
# What an extractor decides, as opposed to what the lifecycle keeps up. A change to one of these is a hand edit.
CONTENT_FIELDS = (
    "kind", "subject", "importance", "project", "tags", "valid_from", "expires", "pinned", "private", "text",
)  # fmt: skip


def content_digest(entry: Entry) -> str:
    values = (getattr(entry, name) for name in CONTENT_FIELDS)
    return digest(*("\n".join(value) if isinstance(value, tuple) else value or "" for value in values), size=12)


def with_content_of(entry: Entry, other: Entry) -> Entry:
    """The entry with the other's content and source, but its own id, path and links."""
    names = (*CONTENT_FIELDS, "source_path", "source_line", "origin")
    return replace(entry, **{name: getattr(other, name) for name in names})


def retracted(entry: Entry) -> Entry:
    return replace(entry, status="retracted", supersedes=(), superseded_by=(), valid_until=None)


def clean_subject(subject: str) -> str:
    """`Workflow: Upstream Sync` and `workflow:upstream-sync` are one subject."""
    if subject.isascii() and subject.replace(":", "").replace("-", "").isalnum():
        return ":".join(filter(None, subject.lower().split(":")))
    parts = unicodedata.normalize("NFKC", subject).lower().replace("`", "").split(":")
    return ":".join(filter(None, (re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", "-", part.strip()) for part in parts)))


def unique_subject(topic: str, text: str, entry_id: str) -> str:
    """For a statement that has no subject of its own, and so must never replace another."""
    return f"{topic}:{slug(text, 32) or 'entry'}-{entry_id[-16:][:6]}"


def has_unique_subject(entry: Entry) -> bool:
    return entry.subject.endswith("-" + entry.id[-16:][:6])


def is_guessed(subject: str) -> bool:
    """Whether it was made by `unique_subject`, for this entry or for the first of its chain."""
    return bool(re.fullmatch("-[0-9a-f]{6}", subject[-7:]))


def manual_id(*parts: str) -> str:
    return "entry:" + digest("manual", *map(normalise, parts))


def entry_path(entry_id: str, text: str, day: str) -> str:
    return f"{ENTRIES}/{day[:4]}/{day[5:7]}/{slug(text) or 'entry'}-{entry_id[6:14]}.md"


def within(subject: str, prefix: str) -> bool:
    return subject == prefix or subject.startswith(prefix + ":")


def chronology(entry: Entry) -> tuple[str, str, int, str]:
    """A sort key: oldest first. An entry that is not committed yet has no date, and comes last."""
    return entry.valid_from or "9", entry.source_path or "\uffff", entry.source_line or 0, entry.id
