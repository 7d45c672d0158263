"""The block structure of markdown, from mistune, with the exact lines of each block.

mistune's tokens carry no positions. But they come in document order and keep the end of every line, so each is
found again by walking forward through the source.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from gitmem.core import labels, plain_markdown
from gitmem.core.text import one_line

MAX_PARSED_LINE = 2_000  # the structure of a line shows in its start, and some of mistune's patterns are quadratic
MAX_DEPTH = 20  # of lists and quotes; deeper marks are text
MAX_REPAIRS = 5  # each costs another parse

_BULLET = re.compile(r"(?:[-*+•·◦▪‣–]|\d{1,3}[.)])\s+|[•◦▪‣]|-(?=\*\*|[A-Z][a-z]+[:(])")
_FIELD = re.compile(r"[✅❌⚠✓✔☑]|\W{0,4}\*\*[^*]{1,60}(?:[:：]\*\*|\*\*[:：])|[^\Wa-z\d][\w -]{0,24}(?:: |：)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: \t]+")


class Leaf(NamedTuple):
    form: str  # heading, item, paragraph, row, header (of a table), code, comment, or unclosed (one of those two)
    start: int  # indexes into the lines; the end is exclusive
    end: int
    text: str = ""  # on one line, without the marks of its bullet, heading or quote
    depth: int = 0  # a heading's level, or how many list items are around it
    quoted: bool = False
    columns: str = ""  # for a row, the header of its table


@cache
def _parser() -> Any:
    from mistune import BlockParser

    # Only comments count as HTML, since <div> would swallow the lines below it; and link targets stay text.
    rules = [rule for rule in BlockParser.DEFAULT_RULES if rule != "ref_link"]
    parser = BlockParser(block_quote_rules=rules, list_rules=rules, max_nested_level=MAX_DEPTH)
    parser.rules = list(rules)
    parser.specification.update(dict.fromkeys(("raw_html", "block_html"), "^ {0,3}<!--"))
    parser.extract_block_quote = _extract_quote  # type: ignore[assignment]
    return parser


class _OnlyTheQuote:
    """The parser as a quote sees it. mistune would parse the block that ends the quote from inside it, which files
    the two out of order, and overflows the stack where quotes and lists take turns.
    """

    def __init__(self, parser: Any) -> None:
        self.compile_sc = parser.compile_sc

    def parse_method(self, match: re.Match[str], state: Any) -> int | None:
        is_text = match.lastgroup == "fenced_code" and match["fenced_2"][0] == "`" and "`" in match["fenced_3"]
        return None if is_text else int(state.cursor)


def _extract_quote(match: re.Match[str], state: Any) -> tuple[str, None, set[int]]:
    text, _, lazy = type(_parser()).extract_block_quote(_OnlyTheQuote(_parser()), match, state)
    return text, None, lazy


def _tokens(source: str) -> list[dict[str, Any]]:
    state = _parser().state_cls()
    state.process(source + "\n")
    _parser().parse(state)
    return list(state.tokens)


def leaves(lines: Sequence[str]) -> list[Leaf]:
    parsed, start = _for_parser(lines), 0
    found: list[Leaf] = []
    while start < len(lines):
        if section := plain_markdown.section(parsed, start):
            spans, end = section
            found += _of_spans(spans, lines, parsed)
        else:
            end = plain_markdown.end_of_doubt(parsed, start)
            found += (x._replace(start=x.start + start, end=x.end + start) for x in in_full(lines[start:end]))
        start = end
    return found


def _for_parser(lines: Sequence[str]) -> list[str]:
    return [line[:MAX_PARSED_LINE].replace("\xa0", " ").replace("\u3000", " ") for line in lines]


def _of_spans(spans: list[plain_markdown.Span], lines: Sequence[str], parsed: list[str]) -> Iterator[Leaf]:
    for form, start, end, depth, width in spans:
        text = parsed[start][width:]
        if form == "code":
            yield Leaf(form, start, end)
        elif form == "heading":
            yield Leaf(form, start, end, text.strip(), depth)
        elif end == start + 1 and len(lines[start]) <= MAX_PARSED_LINE and not _BULLET.match(text):
            yield Leaf(form, start, end, one_line(text), depth + (depth > 0 and form != "item"))
        else:
            yield from _statements([text, *parsed[start + 1 : end]], lines, start, depth, False, form == "item")


def in_full(lines: Sequence[str]) -> list[Leaf]:
    """Without the shortcut."""
    walk = _Walk(lines)
    for _ in range(MAX_REPAIRS):
        walk.cursor = 0
        found = list(walk.visit(_tokens("\n".join(walk.parsed)), 0, False))
        stray = next((leaf.start for leaf in found if leaf.form == "unclosed"), None)
        if stray is None:
            break
        # By the book it swallows the rest of the file. In a note it is a slip, and the lines below are prose.
        walk.parsed[stray] = re.sub(r"`{3,}|~{3,}|<!--", "", walk.parsed[stray])
    return found


class _Walk:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.parsed = _for_parser(lines)
        self.cursor = 0

    def find(self, part: str, length: int) -> int:
        """Move past the next `length` lines that start with a line that holds `part`, and return the first."""
        part = part.strip()
        rest = range(self.cursor, len(self.parsed))
        start = next((n for n in rest if part in self.parsed[n]), min(self.cursor, len(self.parsed) - 1))
        self.cursor = min(start + length, len(self.parsed))
        return start

    def visit(self, tokens: list[dict[str, Any]], depth: int, quoted: bool, item: bool = False) -> Iterator[Leaf]:
        for token in tokens:
            kind = token["type"]
            if kind == "list":
                for child in token["children"]:
                    yield from self.visit(child["children"], depth + 1, quoted, item=True)
            elif kind == "block_quote":
                yield from self.visit(token["children"], depth, True)
            elif kind == "heading":
                yield from self.heading(token, depth, quoted, item)
            elif kind in ("paragraph", "block_text"):
                yield from self.paragraph(token["text"], depth, quoted, item)
            elif kind == "block_code" and token["style"] == "fenced":
                yield self.fence(token, depth)
            elif kind == "block_code" and _BULLET.match(token["raw"].lstrip()) and depth < MAX_DEPTH:
                # By the book this is code. In notes it is a list that was indented too far.
                yield from self.visit(_tokens(token["raw"]), depth + 1, quoted)
            elif kind in ("block_code", "block_html") and token["raw"].strip():
                raw = token["raw"].strip().split("\n")
                start = self.find(raw[0], len(raw))
                form = "code" if kind == "block_code" else "comment" if "-->" in raw[-1] else "unclosed"
                yield Leaf(form, start, self.cursor)
            item = item and kind == "blank_line"

    def fence(self, token: dict[str, Any], depth: int) -> Leaf:
        start = self.find(token["marker"], 1 + token["raw"].count("\n"))
        # A fence also ends with the quote or list item that it is in, and the next line may then open another.
        quotes = self.parsed[start].partition(token["marker"])[0].count(">")
        closing = rf"(?:\s*>){{{quotes}}}\s{{{0 if quotes else min(depth, 1)},}}{token['marker']}+\s*"
        closed = self.cursor < len(self.parsed) and bool(re.fullmatch(closing, self.parsed[self.cursor]))
        self.cursor += closed
        struck = token["marker"] == "~~~~" and not re.fullmatch(r"\w*", token.get("attrs", {}).get("info", ""))
        at_end = not closed and not any(self.parsed[n].strip() for n in range(self.cursor, len(self.parsed)))
        return Leaf("unclosed" if at_end or struck else "code", start, self.cursor)

    def heading(self, token: dict[str, Any], depth: int, quoted: bool, item: bool) -> Iterator[Leaf]:
        text = token["text"].strip()
        if token["style"] == "atx":
            start = self.find(text or "#", 1)
        elif "\n" in text or item or labels.parse(text) or text.endswith((".", "。")):
            yield from self.paragraph(text, depth, quoted, item)  # text with a rule below it, not a heading
            self.cursor += 1
            return
        else:
            start = self.find(text, 2)
        if text:
            yield Leaf("heading", start, self.cursor, text, token["attrs"]["level"], quoted)

    def paragraph(self, text: str, depth: int, quoted: bool, item: bool) -> Iterator[Leaf]:
        parts = text.strip().split("\n")
        start = self.find(parts[0], len(parts))
        return _statements(parts[: self.cursor - start], self.lines, start, depth, quoted, item)


def _statements(
    parts: list[str], lines: Sequence[str], start: int, depth: int, quoted: bool, item: bool
) -> Iterator[Leaf]:
    """One leaf for wrapped prose; one for each table row, and each line that starts a statement of its own."""
    parts = [part.strip() + lines[start + n][MAX_PARSED_LINE:] for n, part in enumerate(parts)]
    n, columns = 0, ""
    while n < len(parts):
        end = n + 1
        if end < len(parts) and "|" in parts[n] and _TABLE_RULE.fullmatch(parts[end]):
            columns, end = parts[n], end + 1
            yield Leaf("header", start + n, start + end, columns, depth + 1, quoted)
        elif columns and "|" in parts[n]:
            yield Leaf("row", start + n, start + end, parts[n], depth + 1, quoted, columns)
        else:
            while end < len(parts) and not _starts_statement(parts[end]):
                end += 1
            bullet = _BULLET.match(parts[n])
            words = one_line(" ".join(parts[n:end])[bullet.end() if bullet else 0 :])
            if item and n == 0:
                yield Leaf("item", start, start + end, words, depth, quoted)
            else:
                form = "item" if bullet else "paragraph"
                yield Leaf(form, start + n, start + end, words, depth + bool(depth or bullet), quoted)
        n = end


def _starts_statement(line: str) -> bool:
    return bool(line.startswith("|") or _BULLET.match(line) or _FIELD.match(line) or labels.parse(line))
