"""A shortcut through the markdown that most notes consist of: headings, tidy lists, paragraphs and closed fences.

It is ten times quicker than mistune, and spares a commit that import. It gives up on anything else, and a property
test holds it to mistune's result.
"""

import re
from collections.abc import Sequence

# The form, the first line and the one after the last, the level or the lists around it, and the width of its marker.
Span = tuple[str, int, int, int, int]

_MARKER = r"[-*+]|[0-9]{1,9}[.)]"
_LINE = re.compile(rf"( *+)((?:{_MARKER}) )?+(?![\s>]|(?:#+|[-*+]|\d+[.)])(?:\s|$)|```|~~~|<!--|[-=*_\s]*+$)")
_HEADING = re.compile(r"#{1,6} (?=\S)")


def section(lines: Sequence[str], start: int) -> tuple[list[Span], int] | None:
    """The blocks from `start` up to the next heading, and where that is. None if they are not all plain."""
    spans: list[Span] = []
    indents: list[int] = []  # where the text of each open list item starts
    n, in_paragraph = start, False
    while n < len(lines):
        line = lines[n]
        if match := _LINE.match(line):
            indent, width = match.end(1), match.end()
            if in_paragraph and indent == width:
                form, first, _, depth, width = spans[-1]
                spans[-1] = form, first, n + 1, depth, width
            else:
                sibling = bool(indents) and indent < indents[-1]
                while indents and indent < indents[-1]:
                    indents.pop()
                if indent > (indents[-1] if indents else 0) + 3 or len(indents) > 3:
                    return None
                if indent < width:
                    if in_paragraph and not sibling and match[2][:-2] not in ("", "1"):
                        return None  # only a list that starts at 1 may cut a paragraph short
                    indents.append(width)
                spans.append(("item" if indent < width else "paragraph", n, n + 1, len(indents), width))
            in_paragraph = True
        elif not line.strip(" \t") or (line == "---" and not in_paragraph):
            indents, in_paragraph = [] if line == "---" else indents, False
        elif (match := _HEADING.match(line)) and not line.rstrip().endswith("#"):
            if n > start:
                break
            spans.append(("heading", n, n + 1, match.end() - 1, match.end()))
        elif line.startswith("```") and "`" not in line[3:] and (last := _closing_fence(lines, n)):
            spans.append(("code", n, last + 1, 0, 0))
            n, indents, in_paragraph = last, [], False
        else:
            return None
        n += 1
    return spans, n


def end_of_doubt(lines: Sequence[str], start: int) -> int:
    """The next heading at which no block that began from `start` on can still be open."""
    for n in range(start, len(lines)):
        line = lines[n]
        if "```" in line or "~~~" in line or "<!--" in line:
            break
        if n > start and not lines[n - 1] and _HEADING.match(line):
            return n
    return len(lines)


def _closing_fence(lines: Sequence[str], start: int) -> int | None:
    found = next((n for n in range(start + 1, len(lines)) if "```" in lines[n]), None)
    return found if found and lines[found] == "```" else None
