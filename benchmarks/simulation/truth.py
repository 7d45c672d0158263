"""What the writers did, kept apart from what gitmem made of it."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass
class Statement:
    """A labelled line with a token."""

    subject: str
    day: str
    path: str
    words: str  # the newest wording
    line_removed: bool = False
    deleted: bool = False  # these two are about its entry
    retracted: bool = False
    edits: set[str] = field(default_factory=set)  # words that were added to its entry by hand, and must be there
    was_edited: bool = False


class Repeat(NamedTuple):
    """A labelled line with one of a few answers, which come and go."""

    subject: str
    day: str
    words: str


class Act(NamedTuple):
    kind: str  # append, rewrite (a note), edit or delete (an entry)
    path: str


@dataclass
class Truth:
    statements: dict[str, Statement] = field(default_factory=dict)  # by token
    repeats: list[Repeat] = field(default_factory=list)
    lines: set[tuple[str, str]] = field(default_factory=set)  # every other line that was written, after its path
    acts: list[Act] = field(default_factory=list)
