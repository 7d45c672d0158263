"""Bytes as editors really save them, turned into text."""

import codecs
import re

from gitmem.core.problems import Problem, Unreadable

MAX_FILE_BYTES = 10_000_000
TOO_LARGE = f"skipped: larger than the limit of {MAX_FILE_BYTES // 10**6} MB; split it into smaller files"
UNKNOWN = "\ufffd"  # stands for bytes that could not be read

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_WIDE_END = "\r\n".encode("utf-16-le")
# Whole lines of UTF-8. In UTF-16, a byte that looks like LF has a NUL or another such byte close before it.
_NARROW_LINES = rb"(?:[^\0\n]{0,3}\n)*+[^\0\n]{4}[^\0]*\n"


def encoding_of(data: bytes) -> str:
    """The codec that keeps a byte order mark as a character, so that encoding again gives the same bytes."""
    if _mixed_parts(data):
        return "utf-8"
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    head = data[:2000]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 8, 10 * min(even, odd), 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def decode(path: str, data: bytes, limit: int = MAX_FILE_BYTES) -> tuple[str, list[Problem]]:
    """Text with LF line ends. Characters that cannot be told become `UNKNOWN`."""
    if len(data) > limit:
        raise too_large(limit)
    problems = []
    if parts := _mixed_parts(data):
        line = parts[0][0].count(b"\n") + 1
        problems.append(Problem(path, line, "UTF-8 and UTF-16 are mixed, as PowerShell's >> does; save it as UTF-8"))
        data = b"".join(narrow + wide.decode("utf-16-le", "replace").encode() for narrow, wide in parts)
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        text, outcome = _salvage(data, encoding)
        problems.append(Problem(path, line, f"not valid {encoding.upper()}: {outcome}; save the file as UTF-8"))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        if text.count(UNKNOWN) > len(text) / 10:
            raise Unreadable(line, "skipped: binary data, not text")
        problems.append(Problem(path, line, "NUL bytes were ignored; remove them"))
        text = text.replace("\0", "")
    # Windows' `copy a+b` ends a file with Ctrl-Z, and leaves the second file's mark in the middle.
    return text.replace("\x1a", "").replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n"), problems


def too_large(limit: int) -> Unreadable:
    size = f"{limit // 10**6} MB" if limit >= 10**6 else f"{limit // 1000} kB"
    return Unreadable(None, TOO_LARGE if limit == MAX_FILE_BYTES else f"larger than the limit of {size}")


def with_lf(text: str) -> str:
    """For a file whose lines all end in a lone CR."""
    return text if "\n" in text else text.replace("\r", "\n")


def _mixed_parts(data: bytes) -> list[tuple[bytes, bytes]]:
    """If it has both, runs of UTF-8 lines with the UTF-16 line after each. PowerShell appends UTF-16 to any file."""
    if b"\0" not in data or _WIDE_END not in data:
        return []
    *pieces, last = data.split(_WIDE_END)
    parts = []
    for piece in pieces:
        narrow = re.match(_NARROW_LINES, piece) if b"\n" in piece else None
        end = narrow.end() if narrow else 0
        if (len(piece) - end) % 2:  # that LF was half of a character such as 上
            end = piece.rfind(b"\n", 0, end - 1) + 1 if end else 0
        parts.append((piece[:end], piece[end:] + _WIDE_END))
    parts.append((last, b"") if re.fullmatch(_NARROW_LINES, last) else (b"", last))
    return parts if any(narrow for narrow, _ in parts) else []


def _salvage(data: bytes, encoding: str) -> tuple[str, str]:
    if encoding == "utf-8":
        text = data.decode(encoding, "surrogateescape")
        # Western text has an accent here and there. Runs of such bytes are some other legacy encoding.
        if not re.search("[\udc80-\udcff]{4}", text):
            western = enumerate(bytes(range(0x80, 0x100)).decode("cp1252", "replace"), 0xDC80)
            return text.translate(dict(western)), "read as Windows-1252"
    return data.decode(encoding, "replace"), "lines with unreadable bytes make no entries"
