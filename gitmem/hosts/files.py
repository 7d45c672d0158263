"""Reading files that belong to a host, so that they can be written back with all but an edit as it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gitmem.core.decoding import encoding_of, too_large
from gitmem.core.problems import GitmemError, Unreadable
from gitmem.core.secrets import redact

MAX_BYTES = 100_000_000  # Claude Code's own state file can be tens of megabytes
_MARK = "\ufeff"


class Content(NamedTuple):
    data: bytes | None  # None if there is no file
    text: str = ""  # without a byte order mark, and with LF in a file that has CRLF throughout
    mark: str = ""
    newline: str = "\n"

    def encoded(self, text: str) -> bytes:
        return (self.mark + text.replace("\n", self.newline)).encode()


def raw(path: Path) -> bytes | None:
    if not os.path.lexists(os.path.realpath(path)):
        return None
    if not path.is_file():
        raise Unreadable(None, "is not a file")
    if path.stat().st_size > MAX_BYTES:
        raise too_large(MAX_BYTES)
    return path.read_bytes()


def read(path: Path) -> Content:
    if (data := raw(path)) is None:
        return Content(None)
    if (encoding := encoding_of(data)) != "utf-8":
        raise Unreadable(1, f"is {encoding.upper()}; save it as UTF-8")
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise Unreadable(data.count(b"\n", 0, error.start) + 1, "not valid UTF-8; save it as UTF-8") from None
    newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
    return Content(data, text.removeprefix(_MARK).replace(newline, "\n"), _MARK * text.startswith(_MARK), newline)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise GitmemError(f"{path}{redact(str(error.at('')))}; nothing was changed") from None
