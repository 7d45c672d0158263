"""What a check gives back."""

from collections.abc import Callable
from typing import NamedTuple

from gitmem.core.problems import Problem
from gitmem.store.workspace import Workspace

Repair = Callable[[Workspace], object]


class Finding(NamedTuple):
    problem: Problem
    repair: Repair | None = None  # only if it is safe; one that several findings share is run once


Result = tuple[str, list[Finding]]  # what was looked at, and what is wrong with it


def found(path: str, message: str, repair: Repair | None = None) -> Finding:
    return Finding(Problem(path, None, message), repair)
