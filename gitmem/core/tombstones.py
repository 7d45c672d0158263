"""What `forget` leaves in the ledger: ids and hashes, by which every clone knows the text without holding it."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gitmem.core import labels
from gitmem.core.entry import Entry, is_guessed
from gitmem.core.ledger import HEADER
from gitmem.core.records import replace
from gitmem.core.text import digest, normalise, plain

if TYPE_CHECKING:
    from gitmem.core.notes import Block, Note

GONE = "[forgotten]"
_SPEAKERS = ("User: ", "Assistant: ")  # in the copy of a session


def of_words(text: str) -> str:
    return digest("words", normalise(plain(text)))


def of_path(path: str) -> str:
    return digest("path", path)


def has_generated_name(path: str) -> bool:
    """Such a name has the entry's first words, and no other entry will ever have it."""
    return bool(re.search(r"-[0-9a-f]{8}\.md$", path))


def nameless(subject: str) -> str:
    """For a guessed subject, which has the words of the first entry of its chain."""
    return "forgotten" + subject[-7:]


class Tombstones(NamedTuple):
    ids: frozenset[str] = frozenset()
    marks: frozenset[str] = frozenset()  # the keys of statements, and the hashes of wordings and of entries' paths

    @classmethod
    def of_entries(cls, entries: Sequence[Entry]) -> "Tombstones":
        paths = (of_path(entry.path) for entry in entries if has_generated_name(entry.path))
        return cls(frozenset(entry.id for entry in entries), frozenset(paths))

    def render(self) -> bytes:
        lines = [*(f"forgot {name}" for name in sorted(self.ids)), *(f"hide {mark}" for mark in sorted(self.marks))]
        return "\n".join([HEADER, *lines, ""]).encode()

    def has_path(self, path: str) -> bool:
        return of_path(path) in self.marks

    def has_words(self, text: str) -> bool:
        """With or without a speaker and a label before them."""
        forms = [text, text.partition(": ")[2]] if text.startswith(_SPEAKERS) else [text]
        if label := labels.parse(forms[-1]):
            forms.append(label.text)
        return any(of_words(form) in self.marks for form in forms)

    def covers(self, block: "Block") -> bool:
        return block.key in self.marks or self.has_words(block.text or block.source)

    def blanked(self, note: "Note") -> "Note":
        """A forgotten statement keeps its key, so that no other line is taken for its new wording."""
        covered = [block for block in note.blocks if self.covers(block)]
        keys = {block.key for block in covered} - {None}
        above = {text for block in note.blocks for text in (*block.headings, *block.parents)}
        unwanted = set(filter(self.has_words, above))
        unwanted.update(text[:200] for block in covered for text in (block.text, plain(block.text)))
        if not (covered or unwanted):
            return note

        def blank(block: "Block") -> "Block":
            if block.key in keys or block in covered:
                block = block._replace(text=GONE, source="")
            headings, parents = (
                tuple(t for t in texts if t not in unwanted) for texts in (block.headings, block.parents)
            )
            return block._replace(headings=headings, parents=parents)

        return note._replace(blocks=list(map(blank, note.blocks)))

    def searchable(self, note: "Note") -> "Note":
        return note._replace(blocks=[block for block in self.blanked(note).blocks if block.source])

    def hidden(self, note: "Note") -> list["Block"]:
        return [block for block, now in zip(note.blocks, self.blanked(note).blocks, strict=True) if not now.source]

    def shown_lines(self, note: "Note", lines: list[str]) -> list[str]:
        """The note's lines, with those emptied that hold what was forgotten."""
        lines = ["" if line.startswith("#") and self.has_words(line.strip("# ")[:200]) else line for line in lines]
        for block in self.hidden(note):
            said = {part.rstrip() for part in block.source.split("\n")}
            for n in range(block.line - 1, min(block.end, len(lines))):
                parts = lines[n].split("\r")  # a lone CR ends a line for a reader, but is not counted
                lines[n] = "\r".join(part for part in parts if part.rstrip() not in said) if parts[1:] else ""
        return lines

    def shown(self, entry: Entry) -> Entry | None:
        """None for a forgotten entry. Any other without their traces, and still superseded if one had replaced it."""
        if entry.id in self.ids:
            return None
        if is_guessed(entry.subject) and any(name[-16:][:6] == entry.subject[-6:] for name in self.ids):
            entry = (
                entry if entry.id[-16:][:6] == entry.subject[-6:] else replace(entry, subject=nameless(entry.subject))
            )
        if self.ids.isdisjoint(entry.superseded_by):
            return entry
        return replace(entry, superseded_by=tuple(name for name in entry.superseded_by if name not in self.ids))


def parse(files: Iterable[bytes]) -> Tombstones:
    rows = [line.split() for data in files for line in data.decode("utf-8-sig", "replace").split("\n")]
    ids, marks = (frozenset(row[1] for row in rows if row[1:] and row[0] == word) for word in ("forgot", "hide"))
    return Tombstones(ids, marks)
