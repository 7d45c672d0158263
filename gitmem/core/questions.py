"""A file of questions for `eval`: a JSON object a line, with the places of each question's answers."""

import json
import re
from typing import NamedTuple

from gitmem.core import nesting, slips
from gitmem.core.decoding import UNKNOWN, decode
from gitmem.core.problems import GitmemError, Problem, Unreadable

_SHAPE = 'each line must be like {"question": "...", "current": ["memory/2026-04-14.md:9"]}'


class Place(NamedTuple):
    path: str  # or an entry's id
    first: int = 1
    last: int = 2**31

    def meets(self, other: "Place") -> bool:
        return self.path == other.path and self.first <= other.last and other.first <= self.last


class Asked(NamedTuple):
    line: int
    question: str
    current: tuple[Place, ...]
    stale: tuple[Place, ...]


def parse(path: str, data: bytes, root: str) -> list[Asked]:
    """A place may be given from the workspace, whose folder is `root`, or in full."""
    try:
        lines = re.split(r"\r\n|\r|\n", decode(path, data)[0])
        found = [
            _asked(number, line, root) for number, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")
        ]
    except Unreadable as error:
        raise GitmemError(str(error.at(path))) from None
    if not found:
        raise GitmemError(str(Problem(path, None, f"it has no questions; {_SHAPE}")))
    return found


def _asked(number: int, line: str, root: str) -> Asked:
    if UNKNOWN in line:
        raise Unreadable(number, "not valid UTF-8; save the file as UTF-8")
    try:
        nesting.check_brackets(line, number)
        row = json.loads(line := line.strip())
    except json.JSONDecodeError as error:
        advice = slips.in_json(line, error.pos) or f"; {_SHAPE}"
        raise Unreadable(number, f"not valid JSON ({error.msg}){advice}") from None
    except ValueError:
        raise Unreadable(number, "not usable as JSON: it has an endless number") from None
    if not (isinstance(row, dict) and isinstance(row.get("question"), str) and row["question"].strip()):
        raise Unreadable(number, f"it has no `question`; {_SHAPE}")
    current, stale = (_places(number, key, row.get(key) or [], root) for key in ("current", "stale"))
    if not current:
        raise Unreadable(number, f"it has no `current` answer; {_SHAPE}")
    return Asked(number, row["question"], current, stale)


def _places(number: int, key: str, given: object, root: str) -> tuple[Place, ...]:
    given = [given] if isinstance(given, str) else given
    if not (isinstance(given, list) and all(isinstance(text, str) for text in given)):
        raise Unreadable(number, f"`{key}` must be a list of places, as PATH, PATH:LINE, PATH:A-B or an entry's id")
    texts = (text.strip().replace("\\", "/").removeprefix("./").removeprefix(f"{root}/") for text in given)
    return tuple(dict.fromkeys(map(_place, texts)))


def _place(text: str) -> Place:
    lines = re.fullmatch(r"(?s)(?!entry:)(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", text)
    return Place(lines[1], int(lines[2]), int(lines[3] or lines[2])) if lines else Place(text)
