"""Finding what is to be forgotten in a file or a commit message, in each form that gitmem or a person gave it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from typing import NamedTuple

from gitmem.core import labels, notes, pages, tombstones
from gitmem.core.decoding import decode
from gitmem.core.entry import Entry, has_unique_subject
from gitmem.core.notes import CURATED
from gitmem.core.problems import Unreadable
from gitmem.core.text import MARKS, normalise, plain, printable, shorten
from gitmem.core.tombstones import GONE, Tombstones, has_generated_name

_WORD = rf"(?:[^\W_]|[{MARKS}])+"
_QUOTING_TITLE = r"gitmem: (?:note|add \w+:) (.+)"


class Edit(NamedTuple):
    """What must happen to one line for the text to be gone from it."""

    line: int
    text: str  # of the whole line
    parts: tuple[tuple[str, str], ...] = ()  # each with what takes its place; without any, the line goes
    is_own: bool = False  # gitmem wrote it, and renews it when it forgets


def is_telling(text: str) -> bool:
    """Whether the same words elsewhere must be the same thing. "Port: 5433" or "Use Postgres" need not be."""
    if (label := labels.parse(text)) and label.text:
        return bool(label.subject) or is_telling(label.text)
    words = re.findall(_WORD, text := normalise(plain(text)))
    is_code = any(len(word) >= 10 and re.search(r"\d", word) and re.search("[a-z]", word) for word in words)
    return is_code or (len(words) >= 3 and len(text) >= 20) or sum(letter >= "\u2e80" for letter in text) >= 8


class Traces:
    """`entries` has every version, `keys` their statements, and `subjects` those that no other entry has."""

    def __init__(self, entries: Sequence[Entry], keys: Set[str], wordings: Iterable[str], subjects: Set[str]) -> None:
        telling = sorted(filter(is_telling, set(wordings)), key=len, reverse=True)
        ids, marks = Tombstones.of_entries(entries)
        self.tombstones = Tombstones(ids, marks.union(keys, map(tombstones.of_words, telling)))
        forms = dict.fromkeys(form for text in telling for form in (text, plain(text), json.dumps(text)[1:-1]))
        phrases = [form for form in forms if re.search(_WORD, form)]
        self._phrases = [re.compile(_pattern(phrase), re.IGNORECASE) for phrase in phrases]
        self._links = {_link(entry) for entry in entries}
        self._guessed = {e.subject: tombstones.nameless(e.subject) for e in entries if has_unique_subject(e)}
        self._names = {e.path.rpartition("/")[2] for e in entries if has_generated_name(e.path)}
        self._summaries = {printable(f'"{shorten(entry.text, 40)}"') for entry in entries}
        self._summaries |= {printable(shorten(subject, 50)) for subject in subjects}
        self._signs = {_sign(text) for text in (*phrases, *self._links, *self._guessed, *self._names)}

    def may_be_in(self, data: bytes) -> bool:
        """A quick look, as every version of every file gets one."""
        lower = data.replace(b"\0", b"").lower()
        return any(all(word in lower for word in sign) for sign in self._signs)

    def is_quoted_in(self, text: str) -> bool:
        return any(phrase.search(text) for phrase in self._phrases)

    def in_file(self, path: str, data: bytes, *, is_note: bool) -> list[Edit]:
        try:
            text = decode(path, data)[0]
        except Unreadable:
            return []
        lines, found = text.split("\n"), self._in_text(text)
        if path == CURATED or pages.is_generated(data):
            for link in self._links:
                for match in re.finditer(re.escape(link), text):
                    number = text.count("\n", 0, match.start()) + 1
                    found[number] = Edit(number, lines[number - 1], is_own=True)
        blocks = self.tombstones.hidden(notes.parse(path, data)) if is_note else []
        for block in (block for block in blocks if block.key):
            for number in range(block.line, block.end + 1):
                line, source = lines[number - 1], block.source.replace("\n", "\r")
                if "\r" in line.strip() and source in line:  # to a reader it is many lines, and the others stay
                    others = found[number].parts if number in found else ()
                    found[number] = Edit(number, line, ((source, ""), *others))
                else:
                    found[number] = Edit(number, line)
        return [edit for _, edit in sorted(found.items()) if edit.text.strip()]

    def in_message(self, text: str, *, is_summary: bool, brought_it: bool = False) -> list[Edit]:
        """gitmem's own commits and logs cut their quotations short, so they are known by their form."""
        found = self._in_text(text)
        for number, line in enumerate(text.split("\n") if is_summary else [], 1):
            parts = [name for name in self._summaries if re.search(rf"(?:\(|, ){re.escape(name)}[,)]", line)]
            if brought_it and (title := re.fullmatch(_QUOTING_TITLE, line)):
                parts = [title[1]]
            if parts:
                others = found[number].parts if number in found else ()
                found[number] = Edit(number, line, (*((part, GONE) for part in parts), *others))
        return [edit for _, edit in sorted(found.items())]

    def _in_text(self, text: str) -> dict[int, Edit]:
        names = self._guessed | dict.fromkeys(self._names, "forgotten.md")
        spans = [(*m.span(), put) for name, put in names.items() for m in re.finditer(re.escape(name), text)]
        spans += ((*match.span(), GONE) for phrase in self._phrases for match in phrase.finditer(text))
        found: dict[int, Edit] = {}
        lines, done = text.split("\n") if spans else [], 0
        for start, end, put in sorted(spans, key=lambda span: (span[0], -span[1])):
            if end > done:
                start, done = max(start, done), end
                for number, part in enumerate(text[start:end].split("\n"), text.count("\n", 0, start) + 1):
                    if part.strip():
                        edit = found.get(number, Edit(number, lines[number - 1], is_own=True))
                        is_own = edit.is_own and text[start:end] in self._guessed
                        found[number] = edit._replace(parts=(*edit.parts, (part.strip(), put)), is_own=is_own)
        return found


def _pattern(phrase: str) -> str:
    """Whatever stands between the words: emphasis, escapes, line breaks or the hyphens of a file's name."""
    head, *_, tail = re.split(_WORD, phrase)
    head, tail = re.split('["\n]', head)[-1], re.split(r'\\?"|\n', tail)[0]  # a quote may be JSON's own
    words = re.findall(_WORD, phrase)
    # Not in the middle of a word or a number, in a script that has spaces.
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))" if words[0].isascii() else ""
    end = r"(?![A-Za-z0-9]|(?<=\d)\.\d)" if words[-1].isascii() else ""
    middle = r"[\W_]+".join(map(re.escape, words))
    return f"(?:{re.escape(head)})?{start}{middle}{end}(?:{re.escape(tail)})?"


def _sign(text: str) -> tuple[bytes, ...]:
    """Its longest runs of ASCII, which are the same in any encoding. Without any, every file has to be read."""
    return tuple(word.encode().lower() for word in sorted(re.findall("[A-Za-z0-9]+", text), key=len)[:-4:-1])


def _link(entry: Entry) -> str:
    return pages.line(entry, "").rpartition("](")[2].partition(")")[0] + ")"


def byte_lines(data: bytes) -> list[bytes]:
    """With their ends. The script for git-filter-repo splits a file in the same way."""
    end = b"\0\n" if data.startswith(b"\xfe\xff") else b"\n\0" if b"\n\0" in data else b"\n"
    *lines, last = data.split(end)
    return [*(line + end for line in lines), last]


Cut = tuple[int, int, bytes]  # from where to where in a line's bytes, and what takes their place
WHOLE: Cut = (0, 1 << 30, b"")


def cuts(data: bytes, edits: Sequence[Edit]) -> dict[int, list[Cut]]:
    """The edits in the file's own encoding, by the index of the line in `byte_lines`."""
    lines, found = byte_lines(data), dict[int, list[Cut]]()
    for edit in edits:
        if b"\0" not in data:
            line = lines[edit.line - 1]
            parts = _cut(line, edit.parts, "utf-8") or _cut(line, edit.parts, "cp1252")
            found[edit.line - 1] = parts or [WHOLE]
            continue
        for index, codec in _wide_places(lines, edit):
            parts = _cut(lines[index], edit.parts or ((edit.text, ""),), codec)
            found[index] = sorted({*found.get(index, []), *parts})
    return found


def _wide_places(lines: Sequence[bytes], edit: Edit) -> Iterator[tuple[int, str]]:
    """In UTF-16 or UTF-32, or where PowerShell has mixed those with UTF-8, a line is found by its content."""
    for codec in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "utf-8"):
        wanted, ends = edit.text.encode(codec, "replace"), tuple(end.encode(codec) for end in ("\r", "\n"))
        rests = ((index, line.partition(wanted)) for index, line in enumerate(lines))
        if found := [index for index, (_, match, rest) in rests if match and (not rest or rest.startswith(ends))]:
            yield from ((index, codec) for index in found)
            return


def _cut(line: bytes, parts: Sequence[tuple[str, str]], codec: str) -> list[Cut]:
    """Nothing, unless every part is there."""
    found: list[Cut] = []
    with suppress(UnicodeError):
        for part, put in parts:
            if not (places := list(re.finditer(re.escape(part.encode(codec)), line))):
                return []
            free = [m for m in places if all(m.end() <= start or end <= m.start() for start, end, _ in found)]
            found += ((*match.span(), put.encode(codec)) for match in free)
        return sorted(found)
    return []
