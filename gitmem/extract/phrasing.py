"""A statement reworded so that it reads on its own, and its subject."""

import re
from typing import NamedTuple

from gitmem.core import terms
from gitmem.core.notes import Block
from gitmem.core.text import one_line, plain, slug
from gitmem.extract import headings, mentions

KEY_VALUE = re.compile(r"(?P<key>[^:：`]{1,48}?)(?:\*\*)? ?(?::(?:\*\*)? |：(?:\*\*)? ?)(?P<value>\S.*)", re.DOTALL)
_ASIDES = {"note", "important", "critical", "reminder", "remember", "update", "fyi", "also", "注意", "备注", "важно"}
_POINTING = r"(?i)(?:it|its|it's|this|that|these|those|they|both|same|there|which|so|but|and|or|then)\b"


class Phrase(NamedTuple):
    text: str
    body: str  # the text without what it is about
    topic: str | None  # what it is about, as the start of a subject
    key: str | None  # which of that topic's settings it gives
    gist: str
    kind: str | None  # if a prefix such as "Consensus:" names one
    dangling: bool  # it points at something that it does not name


def of(block: Block) -> Phrase:
    body = _row(block) if block.form == "row" else block.text.replace("**", "")
    body = re.sub("<!--.*?-->", "", body) if "<!--" in body else body
    body = body[1:-1] if body[:1] == body[-1:] == "*" else body
    kind, body = headings.prefixed_kind(one_line(headings.without_marks(body)).rstrip(":："))
    aside, _, rest = body.replace("：", ":", 1).partition(":")
    body = rest.strip() if aside.strip().lower() in _ASIDES and rest.strip() else body
    names = headings.about(block)
    topic = _topic(names)
    said = set(terms.words(body))
    missing = [name for name in names if not said.issuperset(terms.words(name))]
    if body.partition(" ")[0] in mentions.people(body[:80]):
        missing = [name for name in missing if len(said) < 6]  # "Ana prefers ..." says whom it is about
    key, gist = None, _gist(body)
    if (pair := KEY_VALUE.fullmatch(body)) and len(terms.words(pair["key"])) <= 6:
        label, value = plain(pair["key"]), pair["value"]
        if headings.is_vague(label):
            gist = _gist(value)
        elif len(value.split()) <= 12:
            key = slug(label, 32) or None
        if missing:
            label = label[0].lower() + label[1:] if label[1:] == label[1:].lower() and " " not in label[:2] else label
            terse = len(value.split()) <= (2 if value[0].isalpha() else 5)
            body = f"{label} {value}" if key and terse else f"{label} - {value}"
    dangling = not names and (bool(re.match(_POINTING, body)) or (not key and len(said) < 3))
    text = f"{', '.join(missing)}: {body}" if missing else body
    return Phrase(text, body, topic, key, gist, kind, dangling)


def topic_of(block: Block) -> str | None:
    return _topic(headings.about(block))


def _row(block: Block) -> str:
    """The first cell says what the row is about, and the others are named by their columns."""
    cells, columns = (
        [cell.strip() for cell in re.split(r"(?<!\\)\|", row.replace("**", "").strip().strip("|"))]
        for row in (block.text, block.parents[-1] if block.parents else "")
    )
    if len(cells) == 2 or len(cells) != len(columns):
        return f"{cells[0]}: {', '.join(filter(None, cells[1:]))}" if cells[1:] else cells[0]
    named = [
        f"{column.lower()} {cell}".strip() for column, cell in zip(columns, cells, strict=True) if cell.strip("-—")
    ]
    return f"{named[0] if cells[0].isdigit() else cells[0]}: {', '.join(named[1:])}" if named else ""


def _topic(names: tuple[str, ...]) -> str | None:
    """An issue or pull request is a steadier name than its title, and lets `gitmem log` follow it."""
    if number := re.search(r"(?i)(?:\b(PR) ?#?|([a-z][\w-]*)#|#)(\d+)\b", " ".join(names)):
        return f"{(number[1] or number[2] or 'issue').lower()}:{number[3]}"
    return ":".join(filter(None, (slug(name, 32) for name in names))) or None


def _gist(body: str) -> str:
    """Its first words without the values, which would be wrong in the name of a later answer."""
    words = [word for word in plain(body[:300]).split() if word.lower() not in terms.STOP_WORDS]
    return " ".join([word for word in words if not re.search(r"\d|://", word)][:4]) or body
