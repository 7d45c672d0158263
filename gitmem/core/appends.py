"""Two versions of a note that were both only added to."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitmem.core import header
from gitmem.core.decoding import encoding_of


class Merged(NamedTuple):
    data: bytes
    clean: bool = True  # if not, it has conflict markers


ByLine = Callable[[bytes, bytes, bytes], Merged]  # git's own merge of a base, ours and theirs

_POINTER = "version https://git-lfs"  # git hands over what a filter has made of a file
_HEADING = r" {0,3}#{1,6}(?:\s|$)"
_BULLET = r"(?:[-*+]|\d{1,9}[.)])\s"
_FRESH = rf"\s*$|{_HEADING}|{_BULLET}|```|~~~|\**\w+(?:\(.*\))?\**:"


class _Context(NamedTuple):
    """What the next line would be part of."""

    heading: str = ""
    awaited: str = ""  # what closes the open fence or comment


def merge(base: bytes, ours: bytes, theirs: bytes, by_line: ByLine, *, theirs_first: bool) -> Merged:
    """Both additions whole, one after the other. Any other change makes it an ordinary merge by line."""
    encoding = encoding_of(ours or theirs)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        texts = [data.decode(encoding, errors) for data in (base, ours, theirs)]
    except UnicodeDecodeError:
        texts = []
    is_text = texts and not any("\0" in text or text.startswith(_POINTER) for text in texts)
    if is_text and all(encoding_of(data) == encoding for data in (base, theirs) if data):
        lines = _joined(_lines(texts[0]), _lines(texts[1]), _lines(texts[2]), by_line, theirs_first)
        if lines is not None:
            mark = "\ufeff" if any(text.startswith("\ufeff") for text in texts[1:]) else ""
            return Merged((mark + _with_ends(lines, texts)).encode(encoding, errors))
    return by_line(base, ours, theirs)


def _lines(text: str) -> list[str]:
    lines = [line.removesuffix("\r") for line in text.removeprefix("\ufeff").split("\n")]
    return lines if lines[-1] else lines[:-1]


def _with_ends(lines: Sequence[str], texts: Sequence[str]) -> str:
    """A line keeps the end that it had, as long as a side has it in the same place. Later ones follow the first."""
    sides = [re.findall(r"[^\n]*\n", text.removeprefix("\ufeff")) for text in texts]
    kept = []
    for line, written in zip(
        lines, sides[2] if sides[1][:1] == sides[0][:1] != sides[2][:1] else sides[1], strict=False
    ):
        if written.removesuffix("\n").removesuffix("\r") != line:
            break
        kept.append(written)
    end = "\r\n" if next((side[0] for side in (kept, *sides) if side), "").endswith("\r\n") else "\n"
    return "".join([*kept, *(line + end for line in lines[len(kept) :])])


def _joined(
    base: list[str], ours: list[str], theirs: list[str], by_line: ByLine, theirs_first: bool
) -> list[str] | None:
    while base and not base[-1].strip():
        base.pop()
    sides = [theirs, ours] if theirs_first else [ours, theirs]
    ends = [_end_of(base, side) for side in sides]
    if None in ends:
        return None
    heads, tails = zip(*((side[:end], side[end:]) for side, end in zip(sides, ends, strict=True)), strict=True)
    head = max(heads, key=len)
    if base not in heads and heads[0] != heads[1]:
        merged = by_line(*("\n".join([*lines, ""]).encode("utf-8", "surrogatepass") for lines in (base, *heads)))
        if merged.clean:
            head = _lines(merged.data.decode("utf-8", "surrogatepass"))
        elif not (head := _woven(base, *heads)):
            return None
    if heads[0] == base != heads[1]:
        tails = tails[::-1]  # where the base ends in that side is only a guess, so nothing is put there
    options = [option for first, second in (tails, tails[::-1]) if (option := _in_turn(head, first, second))]
    return min(options, key=lambda option: option[0])[1] if options else None


def _end_of(base: Sequence[str], side: Sequence[str]) -> int | None:
    """Where the base ends in a side that still has all of it. Lines between are what an earlier merge put there."""
    at = 0
    for line in base:
        try:
            at = side.index(line, at) + 1
        except ValueError:
            return None
    return at


def _woven(base: list[str], first: list[str], second: list[str]) -> list[str]:
    """Earlier merges have put lines of each side at one place. Nothing, if that is in frontmatter or a fence."""
    contexts, frontmatter = _contexts(base, _Context()), header.closing_line(base) or -1
    gaps, lines = [_gaps(base, side, contexts) for side in (first, second)], []
    for at, (line, one, other) in enumerate(zip([*base, None], *gaps, strict=True)):
        if not (one and other):
            lines += one or other
        elif at > frontmatter and not contexts[at].awaited and (both := _in_turn(lines, one, other)):
            lines = both[1]
        else:
            return []
        lines += [] if line is None else [line]
    return lines


def _gaps(base: list[str], side: list[str], contexts: list[_Context]) -> list[list[str]]:
    """What a side has before each line of the base, and after the last."""
    gaps: list[list[str]] = [[]]
    for line in side:
        if len(gaps) <= len(base) and line == base[len(gaps) - 1]:
            gaps.append([])
        else:
            gaps[-1].append(line)
    for at in range(len(base), 0, -1):  # a new fence before an old one starts with the same line
        if contexts[at].awaited and gaps[at][-1:] == [base[at - 1]]:
            gaps[at - 1], gaps[at] = [*gaps[at - 1], base[at - 1], *gaps[at][:-1]], []
    return gaps


def _in_turn(head: list[str], first: list[str], second: list[str]) -> tuple[bool, list[str]] | None:
    """The note in this order, after whether that moves lines below another heading or bullet. None if it breaks any."""
    start = _contexts(head, _Context())[-1]
    after, own = _contexts(first, start)[-1], _contexts(second, start)
    cut = _repeated(first, second)
    if not any(line.strip() for line in second[cut:]):
        return False, head + first
    while cut and (own[cut].awaited != start.awaited or not _can_cut(first, second, cut)):
        cut -= 1
    in_frontmatter = not head and first and cut <= (header.closing_line(second) or -1)
    if after.awaited != start.awaited or in_frontmatter:
        return None
    rest, lines = second[cut:], head + first
    opening = next(line for line in rest if line.strip())
    moved = own[cut].heading != after.heading and not re.match(_HEADING, opening)
    if moved and own[cut].heading != start.heading and own[cut].heading.lstrip().startswith("##"):
        rest, moved = [own[cut].heading, *rest], False  # both began this section, and the first has left it
    goes_on = re.match(rf"\s|$|\||{_BULLET}", rest[0]) or start.awaited
    if first and lines[-1].strip() and not goes_on:
        lines.append("")  # or markdown would take it for more of the last statement
    return moved or bool(first and not cut and opening[0] in " \t|"), lines + rest


def _repeated(first: Sequence[str], second: Sequence[str]) -> int:
    """How many of the second's first lines the first has too, in a row."""
    text = "\n".join(["", *first, ""])
    return bisect_left(range(1, len(second) + 1), True, key=lambda n: "\n".join(["", *second[:n], ""]) not in text)


def _can_cut(first: list[str], second: list[str], cut: int) -> bool:
    ended = re.match(rf"\s*$|{_HEADING}", second[cut - 1]) and not second[cut][:1].isspace()
    return bool(ended or re.match(_FRESH, second[cut]) or first[-cut:] == second[:cut])


def _contexts(lines: Sequence[str], context: _Context) -> list[_Context]:
    """Before each line, and after the last."""
    found = [context]
    for line in lines:
        bare = line.strip()
        if awaited := context.awaited:
            if "-->" in bare if awaited == "-->" else bare.startswith(awaited) and not bare.strip(awaited[0]):
                context = context._replace(awaited="")
        elif fence := re.match(rf"(?:{_BULLET})?(`{{3,}}(?=[^`]*$)|~{{3,}})", bare):
            context = context._replace(awaited=fence[1])
        elif bare.startswith("<!--") and "-->" not in bare:
            context = context._replace(awaited="-->")
        elif re.match(_HEADING, line):
            context = _Context(line)
        found.append(context)
    return found
