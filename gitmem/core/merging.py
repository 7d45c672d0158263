"""Merging two versions of a memory file, by what sort of file it is."""

import re
from contextlib import suppress
from difflib import SequenceMatcher

from gitmem.core import appends, entrymerge, memory_block, pages
from gitmem.core.appends import ByLine, Merged
from gitmem.core.entrymerge import IsUnedited
from gitmem.core.problems import Unreadable

Versions = tuple[bytes, bytes, bytes]  # the base, ours and theirs; the base is empty if both sides made the file


def merge(path: str, versions: Versions, by_line: ByLine, is_unedited: IsUnedited, *, theirs_first: bool) -> Merged:
    """`path` is from the workspace. `theirs_first` says whose additions to a note come first, where either can."""
    base, ours, theirs = versions
    if base in (ours, theirs) or ours == theirs:
        return Merged(theirs if ours == base else ours)
    if path.startswith("bank/entries/"):
        return entrymerge.merge(path, *versions, by_line, is_unedited)
    if path.startswith("bank/ledger/"):  # its name is a hash of its lines, so little but their ends can differ
        return Merged(b"\n".join([*max(ours.splitlines(), theirs.splitlines(), key=_fullest), b""]))
    if path.startswith("bank/"):
        return _page(versions, by_line)
    if path == "MEMORY.md":
        with suppress(Unreadable):
            return _curated(versions, by_line, theirs_first)
    return appends.merge(*versions, by_line, theirs_first=theirs_first)


def _fullest(lines: list[bytes] | list[str]) -> tuple[int, object]:
    return len(lines), lines


def _page(versions: Versions, by_line: ByLine) -> Merged:
    """A page without the header has been taken over by a person."""
    own = [data for data in versions[1:] if not pages.is_generated(data)]
    if own:
        return by_line(*versions) if own[1:] else Merged(own[0])
    lines = _listing(*(re.split(r"\r?\n", data.decode("utf-8", "surrogateescape")) for data in versions))
    return Merged("\n".join(lines).encode("utf-8", "surrogateescape"))


def _listing(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """Either would do until the next consolidation, but for an entry that the other side has taken out."""
    other, chosen = sorted((ours, theirs), key=_fullest)
    gone = {line for line in base if line.startswith("- ")}.difference(other)
    return [line for line in chosen if line not in gone]


def _curated(versions: Versions, by_line: ByLine, theirs_first: bool) -> Merged:
    """The user's text is merged without gitmem's block, which is then put back where it was."""
    files = [memory_block.read(data) for data in versions]
    base, ours, theirs = (file.replaced(file.written_inside()) for file in files)
    text = merge("", (base, ours, theirs), by_line, lambda _: False, theirs_first=theirs_first)
    blocks = [[line for line in file.block() if line not in map(str.strip, file.written_inside())] for file in files]
    if not (any(blocks[1:]) and (all(blocks[1:]) or not blocks[0])):
        return text
    merged = memory_block.read(text.data)
    places = [_place(file, merged.lines) for file in files if file.spans]
    at = next((place for place in places[1:] if place != places[0]), places[0]) if files[0].spans else min(places)
    return text._replace(data=merged.inserted(_listing(*blocks), at if text.clean else len(merged.lines)))


def _place(file: memory_block.Marked, lines: list[str]) -> int:
    """In the merged text, the index after the last line that came before this version's block."""
    own, start = [line.rstrip() for _, line in file.outside()], file.spans[0].start
    matches = SequenceMatcher(None, own, [line.rstrip() for line in lines]).get_matching_blocks()
    return max((b + min(size, start - a) for a, b, size in matches if size and a < start), default=0)
