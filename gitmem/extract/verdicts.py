"""A model's reply, checked item by item against the batch that it was shown."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from gitmem.core import dates
from gitmem.core.clues import stems
from gitmem.core.entry import IMPORTANCE, KINDS, clean_subject
from gitmem.core.problems import GitmemError, Problem
from gitmem.core.records import record
from gitmem.core.secrets import redact
from gitmem.core.text import one_line, printable
from gitmem.extract.candidate import Candidate
from gitmem.extract.prompt import Batch, Statement

MAX_TEXT = 1_000
_LISTS = ("entries", "same", "skip")
_LITERAL = r"\w+://[^\s<>\"')\]]*[\w/]|\d{2,}"  # what a model must copy, and cannot work out


@record
class Verdict:
    """What the model made of one statement. With nothing set, it is not worth keeping."""

    candidate: Candidate | None = None
    replaces: str | None = None  # an entry's id, or the key of another statement
    same_as: str | None = None  # likewise


class Malformed(GitmemError):
    pass


def read(text: str, batch: Batch) -> tuple[dict[str, Verdict], list[Problem]]:
    """The verdicts by key, and a problem for each statement that got none."""
    verdicts, faults = check(_lists(text), batch)
    places = ((batch.statements[number - 1], fault) for number, fault in faults.items())
    return verdicts, [Problem(s.path, s.block.line, f"the model {fault}") for s, fault in places]


def check(lists: Mapping[str, Sequence[Any]], batch: Batch) -> tuple[dict[str, Verdict], dict[int, str]]:
    """The verdicts by key; and by its number, what the model did wrong for each statement that got none."""
    items = [(name, item if isinstance(item, dict) else {"n": item}) for name in _LISTS for item in lists[name]]
    by_number = {str(item.get("n")): (name, item) for name, item in items}
    answers = Counter(n for _, n in {(name, str(item.get("n"))) for name, item in items})
    for n, times in Counter(str(item.get("n")) for name, item in items if name == "entries").items():
        answers[n] += times - 1
    verdicts, faults = {}, {}
    for number, statement in enumerate(batch.statements, 1):
        try:
            if answers[str(number)] != 1:
                raise Malformed("answered more than once" if answers[str(number)] else "did not answer")
            verdicts[statement.key] = _verdict(*by_number[str(number)], statement, batch)
        except Malformed as error:
            faults[number] = str(error)
    return verdicts, faults


def _lists(text: str) -> dict[str, list[Any]]:
    """The last object with those lists, wherever it is among a model's thoughts, fences and courtesies."""
    for start in reversed(
        [*re.finditer(r'\{\s*"(?:entries|same|skip)"', text)][-5:] or [*re.finditer(r"^\s*\{", text)]
    ):
        with suppress(ValueError, RecursionError):
            found = json.JSONDecoder().raw_decode(text[start.start() :].lstrip())[0]
            lists = {name: found.get(name) or [] for name in _LISTS}
            if found.keys() & set(_LISTS) and all(isinstance(value, list) for value in lists.values()):
                return lists
    raise Malformed("the reply is not the JSON that was asked for")


def _verdict(name: str, item: dict[str, Any], statement: Statement, batch: Batch) -> Verdict:
    if name == "skip":
        return Verdict()
    if name == "same":
        return Verdict(same_as=_reference(item.get("as"), statement, batch))
    replaces = _reference(item["replaces"], statement, batch) if item.get("replaces") else None
    kind, text = _string(item.get("kind"), 20).lower(), _string(item.get("text"), MAX_TEXT + 1)
    if kind not in KINDS:
        raise Malformed("gave a kind that does not exist")
    if not 0 < len(text) <= MAX_TEXT or re.match(r"[<>]{7}", text):
        raise Malformed(f"gave no text, or more than {MAX_TEXT:,} characters")
    _check_source(text, statement, batch)
    importance = item.get("importance")
    if not isinstance(importance, int | float) or not 0 <= importance <= 1:
        importance = IMPORTANCE[kind]
    expires = dates.parse(_string(item.get("expires"), 30))
    parts = item["subject"].split(":", 8) if isinstance(item.get("subject"), str) else []
    tags = (_string(tag, 40) for tag in (item["tags"] if isinstance(item.get("tags"), list) else []))
    candidate = Candidate(
        kind,
        text,
        round(min(max(float(importance), 0.55), 0.95), 2),
        subject=clean_subject(":".join(_string(part, 40) for part in parts)) or None,
        project=_string(item.get("project"), 60) or None,
        tags=tuple(tag for tag in tags if tag),
        expires=expires[:10] if expires and expires[:10] >= (statement.block.date or "")[:10] else None,
    )
    return Verdict(candidate, replaces)


def _string(value: object, limit: int) -> str:
    return printable(redact(one_line(value[: 2 * MAX_TEXT])))[:limit] if isinstance(value, str) else ""


def _reference(value: object, statement: Statement, batch: Batch) -> str:
    name = str(value).strip()
    shown = {str(n): other.key for n, other in enumerate(batch.statements, 1) if other is not statement}
    shown |= {alias: entry.id for entry in batch.known for alias in (entry.id, entry.id.removeprefix("entry:"))}
    if name not in shown:
        raise Malformed("named an entry that it was not shown")
    return shown[name]


def _check_source(text: str, statement: Statement, batch: Batch) -> None:
    """Against a text that belongs to another number, or to none."""
    said, own = set(stems(text)), set(stems(statement.block.text))
    near = own | set(stems(statement.context))
    section = " ".join(other.block.text for other in batch.statements if other.path == statement.path)
    best = max(len(said.intersection(stems(other.block.text))) for other in batch.statements)
    if not said & own or len(said & near) < max(len(said) / 5, best / 2):
        raise Malformed("gave a text that is not about this statement")
    source = " ".join([section, statement.context, statement.block.date or "", *(e.text for e in batch.known)])
    source += source.replace(",", "")
    if any(literal not in source for literal in re.findall(_LITERAL, re.sub(r"\d{4}-\d\d-\d\d", "", text))):
        raise Malformed("gave a number or an address that is not in the note")
