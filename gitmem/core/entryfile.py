"""An entry as a markdown file: read it, write a new one, and change one without disturbing the rest of it."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

from gitmem.core import dates, header, secrets
from gitmem.core.decoding import decode, encoding_of, with_lf
from gitmem.core.entry import (
    HEADER_FIELDS,
    IMPORTANCE,
    KINDS,
    ORIGINS,
    STATUSES,
    Entry,
    clean_subject,
    manual_id,
    unique_subject,
)
from gitmem.core.problems import Problem, Unreadable
from gitmem.core.records import record
from gitmem.core.text import shorten

MAX_BYTES = 200_000
REQUIRED = ("id", "kind", "subject", "status", "importance", "valid_from", "origin")
_REQUIRED = frozenset(REQUIRED)
_EMPTY: tuple[object, ...] = ("", "null", "~", [])
_DATES = ("valid_from", "valid_until", "created_at", "updated_at", "expires")


@record
class EntryFile:
    entry: Entry  # with defaults in place of what is missing, and without credentials
    missing: tuple[str, ...]  # required fields that the file leaves out
    lines: tuple[int, int]  # where the text is
    problems: list[Problem]


def parse(path: str, data: bytes) -> EntryFile:
    return as_written(path, data) or in_full(path, data)


def as_written(path: str, data: bytes) -> EntryFile | None:
    """A shortcut for a file as gitmem writes it: simple fields, none missing, and one clean line of text."""
    if not data.startswith(b"---\n") or len(data) > header.MAX_CHARACTERS:
        return None
    try:
        _, *head, rule, body, end = data.decode().split("\n")
        values = dict(map(_field, head))
    except ValueError:
        return None
    if rule != "---" or end or not (body and body.isprintable() and body == body.strip()):
        return None
    if not values.keys() >= _REQUIRED or body.startswith(("<<<<<<<", ">>>>>>>")) or secrets.scan(path, body)[1]:
        return None
    line = len(head) + 3
    return EntryFile(Entry(**values, text=body, path=path), (), (line, line), [])


@lru_cache(maxsize=4096)  # but for their ids, entries consist of the same few lines
def _field(line: str) -> tuple[str, Any]:
    name, raw = header.simple_field(line)
    if name not in _READERS or raw in _EMPTY or (value := _READERS[name](raw)) == "":
        raise ValueError(line)
    return name, value


def in_full(path: str, data: bytes) -> EntryFile:
    text, problems = decode(path, data, MAX_BYTES)
    text = with_lf(text)
    if marker := re.search(r"^(?:<{7}|>{7}) ", text, re.MULTILINE):
        raise Unreadable(text.count("\n", 0, marker.start()) + 1, "conflict markers; resolve the conflict")
    lines = text.split("\n")
    start, close = _bounds(lines)
    head = lines[start + 1 : close]
    values: dict[str, Any] = {}
    for name, raw in header.load(head, start + 2).items():
        if name in _READERS and raw not in _EMPTY:
            try:
                values[name] = _READERS[name](raw)
            except ValueError as error:
                line = start + 2 + (header.line_of(head, name) or 0)
                shown = f", not {shorten(secrets.redact(raw), 40)!r}" if isinstance(raw, str) else ""
                raise Unreadable(line, f"`{name}` must be {error}{shown}") from None
    if "kind" not in values:
        raise Unreadable(start + 1, f"`kind` is missing; add one of {', '.join(KINDS)}")
    filled = [n for n in range(close + 1, len(lines)) if lines[n].strip()]
    if not filled:
        raise Unreadable(close + 1, "there is no text below the frontmatter")
    body, found = secrets.scan(path, "\n" * filled[0] + "\n".join(line.rstrip() for line in lines[filled[0] :]))
    missing = tuple(name for name in REQUIRED if not values.get(name) and values.get(name) != 0)
    body = body.strip()
    values["id"] = values.get("id") or manual_id(path, body)
    values["subject"] = values.get("subject") or unique_subject(values["kind"], body, values["id"])
    values.setdefault("importance", IMPORTANCE[values["kind"]])
    entry = Entry(**values, text=body, path=path)
    return EntryFile(entry, missing, (filled[0] + 1, filled[-1] + 1), problems + found)


def read_field(name: str, raw: object) -> object:
    """A field's value from a string or a list of them. A `ValueError` says what it must be instead."""
    return _READERS[name](raw)


def salvage_id(data: bytes) -> str | None:
    """The id in a file that cannot be parsed, so that a typo in an entry does not pass for its deletion."""
    head = data[:4000].decode(encoding_of(data[:4000]), "replace")
    match = re.search(r"""(?i)(?:^|[\r\n])id:\s*["'“]?([\w:.-]+)""", head)
    return match[1] if match else None


def render(entry: Entry) -> bytes:
    head = [f"{name}: {value}" for name in HEADER_FIELDS if (value := _written(entry, name)) is not None]
    return "\n".join(["---", *head, "---", entry.text, ""]).encode()


def update(data: bytes, entry: Entry) -> bytes:
    """The file changed to say `entry`, in as few lines as possible."""
    return _patch(data, entry, _differences(parse(entry.path, data), entry))


def merge(path: str, before: bytes, after: bytes, edited: bytes) -> bytes:
    """Carry the change from `before` to `after` over to a hand-edited copy. Fields that the person changed stay."""
    old, new, theirs = parse(path, before), parse(path, after).entry, parse(path, edited)
    kept = set(_differences(old, theirs.entry)) - set(theirs.missing)
    return _patch(edited, new, [name for name in _differences(old, new) if name not in kept])


def _differences(file: EntryFile, entry: Entry) -> list[str]:
    names = (*HEADER_FIELDS, "text")
    return [name for name in names if name in file.missing or getattr(file.entry, name) != getattr(entry, name)]


def _patch(data: bytes, entry: Entry, names: Collection[str]) -> bytes:
    if not names:
        return data
    encoding = encoding_of(data)
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    text = data.decode(encoding, errors)
    newline = "\n" if "\n" in text else "\r"
    lines = text.split(newline)
    start, close = _bounds(lines)
    end = "\r" if lines[start].endswith("\r") else ""
    values = {name: _written(entry, name) for name in names if name != "text"}
    head = header.patch([line.removesuffix("\r") for line in lines[start + 1 : close]], values, HEADER_FIELDS)
    body = [*(line + end for line in entry.text.split("\n")), ""] if "text" in names else lines[close + 1 :]
    lines = [*lines[: start + 1], *(line + end for line in head), lines[close], *body]
    result = newline.join(lines).encode(encoding, errors)
    try:
        parse(entry.path, result)
    except Unreadable:
        raise Unreadable(start + 2, "cannot be updated; write its frontmatter as one `key: value` a line") from None
    return result


def _bounds(lines: list[str]) -> tuple[int, int]:
    start = next((n for n, line in enumerate(lines) if line.strip("\ufeff \t\r")), 0)
    close = header.closing_line(lines[start:])
    if close is None:
        raise Unreadable(start + 1, "an entry starts with frontmatter: a line `---`, `kind: fact`, and `---` again")
    return start, start + close


def _written(entry: Entry, name: str) -> str | None:
    value = getattr(entry, name)
    if value is None or value is False or value == ():
        return None
    if isinstance(value, tuple):
        if len(value) == 1 and name != "tags":
            return header.scalar(value[0])
        return f"[{', '.join(header.scalar(item, in_list=True) for item in value)}]"
    if isinstance(value, str):
        return value if name in _DATES else header.scalar(value)
    return str(value).lower()


def _text(raw: object) -> str:
    if not isinstance(raw, str):
        raise ValueError("a single value")
    return raw.strip()


def _one_of(choices: tuple[str, ...]) -> Callable[[object], str]:
    def read(raw: object) -> str:
        if _text(raw).lower() not in choices:
            raise ValueError("one of " + ", ".join(choices))
        return _text(raw).lower()

    return read


def _id(raw: object) -> str:
    if isinstance(raw, str) and len(raw) == 22 and raw.startswith("entry:") and raw[6:].isalnum():
        return raw
    if not re.fullmatch(r"[\w:.-]{1,100}", value := _text(raw)):
        raise ValueError("an id such as entry:5b80e2c7a41f6d03")
    return "entry:" + value if re.fullmatch("[0-9a-f]{16,20}", value) else value


def _ids(raw: object) -> tuple[str, ...]:
    return (_id(raw),) if isinstance(raw, str) and raw.strip() and "," not in raw else tuple(map(_id, _list(raw)))


def _list(raw: object) -> tuple[str, ...]:
    items = raw if isinstance(raw, list) else _text(raw).split(",")
    return tuple(dict.fromkeys(filter(None, map(_text, items))))


def _date(raw: object) -> str:
    if not (value := dates.parse(_text(raw))):
        raise ValueError("a date such as 2026-04-14")
    return value


def _importance(raw: object) -> float:
    value = _text(raw).replace(",", ".")
    if not re.fullmatch(r"[0-9]*\.?[0-9]+(?:e-[0-9]+)?", value) or float(value) > 1:
        raise ValueError("a number from 0 to 1")
    return float(value)


def _line(raw: object) -> int:
    if not ((value := _text(raw)).isascii() and value.isdigit() and len(value) <= 9):
        raise ValueError("a line number")
    return int(value)


def _flag(raw: object) -> bool:
    return _one_of(("true", "false", "yes", "no", "on", "off"))(raw) in ("true", "yes", "on")


_READERS: dict[str, Callable[[object], object]] = {
    "id": _id,
    "kind": _one_of(KINDS),
    "subject": lambda raw: clean_subject(_text(raw)),
    "status": _one_of(STATUSES),
    "importance": _importance,
    "project": lambda raw: secrets.redact(_text(raw)),
    "tags": lambda raw: tuple(map(secrets.redact, _list(raw))),
    "supersedes": _ids,
    "superseded_by": _ids,
    "source_path": _text,
    "source_line": _line,
    "origin": _one_of(ORIGINS),
    "pinned": _flag,
    "private": _flag,
    **dict.fromkeys(_DATES, _date),
}
