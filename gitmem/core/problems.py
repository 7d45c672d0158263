"""The two ways in which things go wrong: a problem with one file, and a failure of the whole command."""

from collections.abc import Callable

from gitmem.core.records import record

Warn = Callable[[str], None]
Progress = Callable[[str, int, int], None]  # what, done, total


@record
class Problem:
    """Something wrong with one file. The work on all other files goes on."""

    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}" if self.line else f"{self.path}: {self.message}"


class GitmemError(Exception):
    """An expected failure. Its message is one line that says what to do next."""


class Unreadable(GitmemError):
    """A text that cannot be used. The caller knows its path, and turns this into a `Problem`."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line

    def at(self, path: str) -> Problem:
        return Problem(path, self.line, str(self))


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise GitmemError("the limit must be at least 1")
