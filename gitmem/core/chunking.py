"""Cutting a block that is too long for one hit. Headings, fences and paragraphs have parted the blocks already."""

import re
from collections.abc import Iterator

LOOK_BACK = 0.4  # the share of a chunk in which its end is looked for
# Where a chunk may end, and how good a place that is.
_BREAKS = (
    (r"\n(?=#{1,6} )", 100),
    (r"\n(?=\s*(?:```|~~~))", 90),
    (r"\n[ \t]*\n", 80),
    (r"[.!?][\"')\]]*[ \t]*\n", 65),
    (r"[.!?][\"')\]]*[ \t]+|[。！？]\n?", 50),
    (r"\n", 40),
    (r"[,;:][ \t]+|[，；、]", 15),
    (r"[ \t]+", 5),
)


def pieces(text: str, size: int, overlap: int) -> Iterator[tuple[int, str]]:
    """Each piece, of at most `size` characters, with the number of lines above it."""
    start = line = 0
    while start < len(text):
        end = following = len(text)
        if end - start > size:
            end = _best_break(text, start + size - int(size * LOOK_BACK), start + size, aim=start + size)
            following = _best_break(text, end - overlap, end - overlap // 3, aim=end - overlap) if overlap else end
            following = following if following > start else end
        piece = text[start:end]
        if body := re.sub(r"\A\s*\n", "", piece).rstrip():
            yield line + piece.rstrip().count("\n") - body.count("\n"), body
        line += text.count("\n", start, following)
        start = following


def _best_break(text: str, first: int, last: int, aim: int) -> int:
    """A good place counts for more than a near one."""
    near, width = text[first : last + 10], max(1, last - first)
    places = ((first + found.end(), worth) for pattern, worth in _BREAKS for found in re.finditer(pattern, near))
    rated = [(worth * (1 - 0.6 * ((at - aim) / width) ** 2), at) for at, worth in places if at <= last]
    return max(rated, default=(0, aim))[1]
