"""The interface of an extractor: a note's statements in, candidates for entries out."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from gitmem.core.notes import Block, Note

MAX_TAGS = 8
_NOT_TICKETS = ("UTF", "SHA", "ISO", "AES", "GPT", "UTC", "GMT", "RSA")
_TAG = rf"""(?x)
    (?<![\w@/`.])(?P<person>@[^\W\d_][\w-]{{1,38}})(?![\w/-]|\.\w)
  | (?i:\b(?:PR|pull\ request)\ ?\#?)(?P<pr>\d{{1,7}})\b
  | (?<![\w&/])(?P<number>(?:[A-Za-z][\w-]{{0,30}})?\#[1-9]\d{{0,6}})\b
  | \b(?!(?:{"|".join(_NOT_TICKETS)})-)(?P<ticket>[A-Z]{{2,10}}-\d{{2,7}})\b(?![.-]\d)
"""


@dataclass(frozen=True)
class Candidate:
    kind: str
    text: str
    importance: float
    subject: str | None = None  # only if a later statement on it should replace this one
    topic: str | None = None  # otherwise, what its unique subject starts with
    gist: str | None = None  # and goes on with, if the text only repeats the topic at first
    supersedes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Extractor:
    origin: str
    version: int
    run: Callable[[Note, Iterable[Block]], Mapping[str, Candidate]]  # by statement key

    @property
    def name(self) -> str:
        return f"{self.origin}/{self.version}"


def tags_in(text: str) -> tuple[str, ...]:
    """People, pull requests and tickets that a text mentions."""
    found = (f"PR #{m['pr']}" if m["pr"] else m[0].lower() if m["person"] else m[0] for m in re.finditer(_TAG, text))
    return tuple(dict.fromkeys(found))[:MAX_TAGS]
