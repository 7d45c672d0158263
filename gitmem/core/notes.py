"""A note as blocks: the units that are searched, and the statements that are offered to the extractors."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from gitmem.core import dates, generated, header, labels, markdown, secrets
from gitmem.core.decoding import UNKNOWN, decode
from gitmem.core.entry import MAX_TEXT
from gitmem.core.markdown import Leaf
from gitmem.core.problems import Problem, Unreadable
from gitmem.core.text import digest_of, normalise, plain, uncoloured

CURATED = "MEMORY.md"
MAX_LINES = 100_000
_NOT_MARKDOWN = {
    "{\\rtf": "skipped: rich text (RTF); save it as plain text",
    "version https://git-lfs": "skipped: a Git LFS pointer; keep notes out of LFS",
}


class Block(NamedTuple):
    form: str  # as in `Leaf`, or "meta" for frontmatter
    line: int
    end: int  # inclusive
    source: str  # the lines as written, less credentials
    text: str
    headings: tuple[str, ...]
    parents: tuple[str, ...]  # the lead-in and the bullets above it, outermost first
    date: str | None
    quoted: bool = False
    key: str | None = None  # names the statement wherever its lines move; None if this is no statement
    continues: bool = False  # part of the statement that an earlier block began


class Note(NamedTuple):
    path: str
    blocks: list[Block]
    project: str | None
    private: bool
    problems: list[Problem]

    def statements(self) -> dict[str, Block]:
        return {block.key: block for block in self.blocks if block.key and not block.continues}


def parse(path: str, data: bytes) -> Note:
    try:
        text, problems = _text(path, data)
    except Unreadable as error:
        return Note(path, [], None, True, [error.at(path)])  # for all that is known, it is private
    text, found = secrets.scan(path, uncoloured(text))
    problems += found
    numbers, lines = _lines(text)
    fields, body = _frontmatter(path, lines, problems)
    meant = _meant_as_frontmatter(lines)
    if not body and any(re.match(r"(?:date|project|private) ?[:=：]", line) for line in meant):
        message = "the frontmatter was not read; write it as `key: value` lines between two lines of `---`"
        problems.append(Problem(path, numbers[lines.index(meant[0])], message))
    visible, conflicted = _mask(path, lines, body, numbers, problems)
    if not text.isascii():
        visible = list(map(_composed, visible))
    if "\\*" in text or "&#x20;" in text or "&nbsp;" in text:
        visible = list(map(_unescaped, visible))
    leaves = ([Leaf("meta", 1, body - 1)] if body > 2 else []) + markdown.leaves(visible)
    date = _own_date(path, fields, lines[:body], problems)

    blocks: list[Block] = []
    seen: dict[str, int] = {}
    statement: str | None = None
    above: tuple[str, ...] = ()
    section = ""
    for leaf, headings, parents, day, continues in _outline(_join_labelled(leaves), date):
        form, start, end, words, _, quoted, _ = leaf
        line = numbers[start]
        if form == "unclosed":
            problems.append(
                Problem(path, line, "one of several unclosed fences or comments; what is below it makes no entries")
            )
        if headings is not above:
            above, section = headings, "\n".join(map(normalise, headings))
        if not continues:
            statement = None
            if len(words) > MAX_TEXT and labels.parse(words):
                problems.append(
                    Problem(path, line, f"makes no entry: longer than the limit of {MAX_TEXT:,} characters")
                )
            elif _is_statement(form, words) and start not in conflicted:
                identity = f"{normalise(words)}\0{section}\0{(day or '')[:10]}"
                occurrence = seen[identity] = seen.get(identity, 0) + 1
                statement = digest_of(f"{identity}\0{occurrence}")[:16]
        if start < end:
            source = "\n".join(lines[start:end]).rstrip()
            last = numbers[start + source.count("\n")]
            blocks.append(Block(form, line, last, source, words, headings, parents, day, quoted, statement, continues))

    private = path in (CURATED, "USER.md") or _is_marked_private(fields, meant)
    return Note(path, blocks, _project(path, fields), private, sorted(problems, key=lambda p: p.line or 0))


def _text(path: str, data: bytes) -> tuple[str, list[Problem]]:
    text, problems = decode(path, data)
    if len(text) > MAX_LINES and text.count("\n", 0, -1) + text.count("\r", 0, -1) >= MAX_LINES:
        raise Unreadable(None, f"skipped: longer than the limit of {MAX_LINES:,} lines; split it into smaller files")
    for start, message in _NOT_MARKDOWN.items():
        if text.startswith(start):
            raise Unreadable(None, message)
    return text, problems


def _lines(text: str) -> tuple[Sequence[int], list[str]]:
    """A lone CR ends a line for a reader, but not for git, whose numbers are the ones reported."""
    lines = text.split("\n")
    if "\r" not in text:
        return range(1, len(lines) + 1), lines
    rows = [(number, part) for number, line in enumerate(lines, 1) for part in line.split("\r")]
    return [number for number, _ in rows], [line for _, line in rows]


def _composed(text: str) -> str:
    """macOS may write é as two characters, and to a pattern the second is no letter."""
    return unicodedata.normalize("NFC", text) if len(text) <= markdown.MAX_PARSED_LINE else text


def _unescaped(line: str) -> str:
    """An editor that shows formatting saves a typed indent as entities, and typed bold with backslashes."""
    line = re.sub(r"^(?:&#x20;|&nbsp;| ){1,100}", lambda indent: re.sub("&[^;]+;", " ", indent[0]), line)
    bare = line.replace("\\*", "*")
    return bare if bare != line and labels.parse(re.sub(r"^ *\\?[-*+] ", "", bare)) else line


def _frontmatter(path: str, lines: list[str], problems: list[Problem]) -> tuple[dict[str, object], int]:
    """The fields, and the index of the first line after them. Two rules with prose between them are not frontmatter."""
    top = next((n for n, line in enumerate(lines) if line.strip()), 0)
    close = header.closing_line(lines[top:])
    head = lines[top + 1 : top + close] if close else []
    first = next((line for line in head if line.strip() and not line.startswith("#")), "")
    if not close or not re.match(r"""["']?\w[\w -]{0,40}["']?:(?:\s|$)""", first):
        return {}, 0
    if any(labels.parse(line.removeprefix("- ")) for line in head if not line[:1].islower()):
        return {}, 0
    try:
        return header.load(head, top + 2), top + close + 1
    except Unreadable as error:
        problems.append(error.at(path))
        simple = (re.fullmatch(r"(date|private): *['\"]?([^'\"]+)['\"]?\s*", line) for line in head)
        return {match[1]: match[2].strip() for match in simple if match}, top + close + 1


def _meant_as_frontmatter(lines: list[str]) -> list[str]:
    """An opening rule and the lines below it, even if it is TOML's, has an editor's dashes or is never closed."""
    top = next((n for n, line in enumerate(lines[:100]) if line.strip()), 0)
    if not lines[top].lstrip().startswith(("--", "+++", "—", "–", "-—", "-–")) or lines[top].strip(" \t-+—–"):
        return []
    head = lines[top : top + 100]
    close = next((n for n in range(1, len(head)) if head[n].strip() in (head[0].strip(), "---", "...")), None)
    return head[:close] if close else [head[0], *takewhile(str.strip, head[1:])]


def _is_marked_private(fields: dict[str, object], meant: list[str]) -> bool:
    """A slip must not publish a note: any value but a plain no counts, even in frontmatter that is not YAML."""
    if (value := fields.get("private")) is None:
        typed = (re.match(r"(?i)\s*private\s*[:=：]\W*(\w*)", line) for line in meant)
        value = next((match[1] for match in typed if match), "")
    return str(value).lower() not in ("", "false", "no", "off", "0", "null")


def _own_date(path: str, fields: dict[str, object], head: list[str], problems: list[Problem]) -> str | None:
    if stated := fields.get("date"):
        if isinstance(stated, str) and (date := dates.parse(stated)):
            return date
        line = (header.line_of(head, "date") or 0) + 1
        problems.append(Problem(path, line, "`date` was ignored: it must be a date such as 2026-04-14"))
    return dates.from_path(path)


def _project(path: str, fields: dict[str, object]) -> str | None:
    if isinstance(stated := fields.get("project"), str) and stated.strip():
        return _composed(stated.strip())
    folder = re.search(r"(?:^|/)projects/([^/]+?)(?:/|\.\w+$)", _composed(dates.without_conflict_mark(path)))
    return folder[1] if folder and not dates.from_path(folder[1]) else None


def _mask(
    path: str, lines: list[str], body: int, numbers: Sequence[int], problems: list[Problem]
) -> tuple[list[str], set[int]]:
    """The lines with all blanked that is not the user's prose, and the indexes of those inside a merge conflict."""
    visible = [""] * body + lines[body:]
    conflicted: set[int] = set()
    foreign, start = generated.covered(visible), None
    for n in [n for n, line in enumerate(visible) if line.startswith(("<<<<<<<", ">>>>>>>"))]:
        line = visible[n]
        if re.match(r"<{7}(?: |$)", line):
            start = n
        elif re.match(r">{7}(?: |$)", line) and start is not None:
            problems.append(Problem(path, numbers[start], "conflict markers; the lines between them make no entries"))
            conflicted.update(range(start, n))
            for inside in range(start, n + 1):
                if re.match(r"([<>=|])\1{6}(?: |$)", visible[inside]):
                    visible[inside] = ""
            start = None
    for n in foreign:
        visible[n] = ""
    return visible, conflicted


def _join_labelled(leaves: list[Leaf]) -> Iterator[tuple[Leaf, bool]]:
    """Each leaf, and whether it continues a label above it, as the list below "Decision:" does."""
    n = 0
    while n < len(leaves):
        leaf, end = leaves[n], n + 1
        label = labels.parse(leaf.text)
        if label and (not label.text or label.text.rstrip("*").endswith((":", "："))):
            depth = 0 if leaf.form == "heading" else leaf.depth
            while end < len(leaves) and _may_continue(leaves[end]) and leaves[end].depth > depth:
                end += 1
            following = leaves[end] if end < len(leaves) else None
            if end == n + 1 and not label.text and following and following.form == "paragraph":
                end += _may_continue(following)
            parts = [part.text.rstrip(";") for part in leaves[n + 1 : end]]
            joined = " ".join(p if p.endswith((".", ":", "。", "：")) else p + ";" for p in parts).rstrip(";")
            leaf = leaf._replace(text=f"{leaf.text} {joined}".rstrip())
        yield leaf, False
        for part in leaves[n + 1 : end]:
            yield part, True
        n = end


def _may_continue(leaf: Leaf) -> bool:
    return leaf.form in ("item", "paragraph") and not labels.parse(leaf.text)


def _outline(
    joined: Iterator[tuple[Leaf, bool]], date: str | None
) -> Iterator[tuple[Leaf, tuple[str, ...], tuple[str, ...], str | None, bool]]:
    """Each leaf with its headings, parents and date. A heading is left out when the text below it stands for it."""
    leaves = list(joined)
    title = _title([leaf for leaf, _ in leaves if leaf.form not in ("meta", "comment")])
    if title:
        date = date or dates.from_heading(title.text)
    sections: list[tuple[int, str, str | None]] = []
    parents: list[tuple[int, str]] = []
    headings: tuple[str, ...] = ()
    day = date
    for n, (leaf, continues) in enumerate(leaves):
        if leaf.form == "heading":
            sections = [section for section in sections if section[0] < leaf.depth]
            own = None if leaf is title else dates.from_heading(leaf.text)
            day = own or (sections[-1][2] if sections else date)
            following = leaves[n + 1][0] if n + 1 < len(leaves) else None
            empty = not following or (following.form == "heading" and following.depth <= leaf.depth)
            if empty or labels.parse(leaf.text) or len(leaf.text) > 200 or "](" in leaf.text:
                yield leaf, tuple(section[1] for section in sections), (), day, False
            sections.append((leaf.depth, plain(leaf.text)[:200], day))
            headings, parents = tuple(section[1] for section in sections), []
            continue
        while leaf.text and parents and parents[-1][0] >= leaf.depth:
            parents.pop()
        above = tuple([parent[1] for parent in parents]) if parents else ()
        if leaf.columns:
            above += (leaf.columns[:200],)
        yield leaf, headings, above, day, continues
        if leaf.form == "item" or (leaf.form == "paragraph" and leaf.text.endswith((":", "：", "**"))):
            parents.append((leaf.depth, leaf.text[:200]))


def _title(leaves: list[Leaf]) -> Leaf | None:
    """The first heading, unless it is just the first of several dated sections."""
    headings = [leaf for leaf in leaves if leaf.form == "heading"]
    if not headings or (headings[0] is not leaves[0] and headings[0].depth > 1):
        return None
    first, *rest = headings
    return None if any(leaf.depth <= first.depth and dates.from_heading(leaf.text) for leaf in rest) else first


def _is_statement(form: str, text: str) -> bool:
    if not text or len(text) > MAX_TEXT or UNKNOWN in text:
        return False
    return form in ("item", "paragraph", "row") or (form == "heading" and bool(labels.parse(text)))
