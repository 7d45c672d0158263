"""Bytes as editors really save them, turned into text."""

import codecs
import re

from gitmem.core.problems import Problem, Unreadable

MAX_FILE_BYTES = 10_000_000
TOO_LARGE = "skipped: larger than the limit of 10 MB; split it into smaller files"

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_BAD_BYTES = "[\udc80-\udcff]"


def encoding_of(data: bytes) -> str:
    """The codec that keeps a byte order mark as a character, so that encoding again gives the same bytes."""
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    head = data[:2000]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 8, 10 * min(even, odd), 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def decode(path: str, data: bytes) -> tuple[str, list[Problem]]:
    """Text with LF line ends. Characters that cannot be told become U+FFFD."""
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(None, TOO_LARGE)
    problems = []
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        text, outcome = _salvage(data, encoding)
        problems.append(Problem(path, line, f"not valid {encoding.upper()}: {outcome}; save the file as UTF-8"))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        if text.count("\ufffd") > len(text) / 10:
            raise Unreadable(line, "skipped: binary data, not text")
        problems.append(Problem(path, line, "NUL bytes were ignored; remove them"))
        text = text.replace("\0", "")
    return text.replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n"), problems


def _salvage(data: bytes, encoding: str) -> tuple[str, str]:
    if encoding == "utf-8":
        text = data.decode(encoding, "surrogateescape")
        # Western text has an accent here and there. Runs of such bytes are some other legacy encoding.
        if not re.search(_BAD_BYTES + "{4}", text):
            western = re.sub(_BAD_BYTES, lambda m: bytes([ord(m[0]) - 0xDC00]).decode("cp1252", "replace"), text)
            return western, "read as Windows-1252"
    return data.decode(encoding, "replace"), "lines with unreadable bytes make no entries"
