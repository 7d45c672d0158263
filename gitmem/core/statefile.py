"""A `bank/state.json` as a whole: its items, with their lines, and one id for each."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from gitmem.core import dates, nesting, slips, stateitem
from gitmem.core.decoding import UNKNOWN, decode
from gitmem.core.problems import Problem, Progress, Unreadable
from gitmem.core.records import record, replace
from gitmem.core.stateitem import Item
from gitmem.core.text import digest, fingerprint

STATE = "bank/state.json"
VERSION = 3
MAX_BYTES, MAX_ITEMS = 100_000_000, 200_000
# A raw tab or line end in a text is not ambiguous. NaN becomes a string, as export must write valid JSON.
_DECODER = json.JSONDecoder(strict=False, parse_constant=str)


@record
class State:
    path: str
    items: list[Item]
    skipped: int
    problems: list[Problem]


def parse(path: str, data: bytes, today: str, progress: Progress) -> State:
    """Raises `Unreadable` if there is nothing to import. A bad item is a problem, and the others go on."""
    text, problems = decode(path, data, MAX_BYTES)
    whole, garbled = _parsed(text), bool(problems) and UNKNOWN in text
    top = whole if isinstance(whole, dict) else {"entries": whole}
    if not isinstance(raws := top.get("entries"), list):
        raise Unreadable(None, 'has no list of entries; it should read {"version": 3, "entries": [...]}')
    if len(raws) > MAX_ITEMS:
        raise Unreadable(None, f"has more than the limit of {MAX_ITEMS:,} entries; import it in parts")
    if isinstance(version := top.get("version"), int) and version > VERSION:
        problems.append(Problem(path, None, f"has version {version}, and was read as version {VERSION}"))

    day = dates.parse(str(top.get("updated_at"))) or today
    lines = list(_lines(text, raws))
    items, bad = [], []
    for number, raw in enumerate(raws, 1):
        progress("Reading entries", number, len(raws))
        line = lines[number - 1] if number <= len(lines) else None
        try:
            if garbled and UNKNOWN in str(raw):
                raise Unreadable(None, "it has bytes that cannot be read")
            items.append(replace(stateitem.read(raw, day), number=number, line=line))
        except Unreadable as error:
            bad.append(Problem(path, line, f"item {number} was skipped: {error}"))
    if bad and not items:
        raise Unreadable(bad[0].line, f"no item can be imported; {bad[0].message}")
    return State(path, items, len(bad), problems + bad)


def _parsed(text: str) -> Any:
    nesting.check_json(text, "; import it in parts")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno}: {error.msg}{slips.in_json(text, error.pos)}"
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            cause = "not valid JSON: the file breaks off here" if text.strip() else "the file is empty"
        raise Unreadable(error.lineno, cause) from None
    except ValueError:
        raise Unreadable(None, "not usable as JSON: it has an endless number") from None


def _lines(text: str, raws: list[Any]) -> Iterator[int]:
    """The line on which each item starts, as far as that can be told."""
    opening, gap = re.search(r'\A\s*\[|"entries"\s*:\s*\[', text), re.compile(r"[\s,]*")
    end, counted, line = opening.end() if opening else len(text), 0, 1
    with suppress(ValueError):
        for raw in raws:
            start = found.end() if (found := gap.match(text, end)) else end
            value, end = _DECODER.raw_decode(text, start)
            if value != raw:
                return
            line, counted = line + text.count("\n", counted, start), start
            yield line


def distinct(items: list[Item], is_taken: Callable[[str], bool]) -> dict[str, Item]:
    """By id. Copies of one entry give way to the latest; another text under a used id gets an id of its own."""
    copies: dict[tuple[str, str], Item] = {}
    for item in items:
        name = (item.entry.id, fingerprint(item.entry.text))
        if name not in copies or (item.entry.updated_at or "") >= (copies[name].entry.updated_at or ""):
            copies[name] = item
    found: dict[str, Item] = {}
    for name, item in copies.items():
        # An earlier import may have met the two in the other order.
        own = "entry:" + digest("import", *name)
        if item.entry.id in found or is_taken(own):
            kept = {key: value for key, value in item.kept.items() if key != "id"}
            warnings = (*item.warnings, f"its id {item.entry.id} is another entry's too, so it is now {own}")
            item = replace(item, entry=replace(item.entry, id=own), kept=kept, warnings=warnings)
        found[item.entry.id] = item
    return found
