"""Finding the statement that each imported entry came from, so that it is not extracted a second time."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from gitmem.core import labels, notes, terms
from gitmem.core.entry import Entry
from gitmem.core.notes import Block, Note
from gitmem.core.problems import GitmemError
from gitmem.core.text import normalise, plain
from gitmem.store import files
from gitmem.store.committed import Committed

# The share of a rewritten entry's words that a statement must have: on the line that it names, and on any other.
ON_ITS_LINE, ELSEWHERE = 0.5, 0.75


class Source(NamedTuple):
    path: str
    block: Block
    private: bool
    verbatim: bool


def sources(committed: Committed, entries: Iterable[Entry]) -> dict[str, list[Source]]:
    """By id. An entry has two if its statement has another key in the working tree than in HEAD."""
    by_note = defaultdict(list)
    for entry in entries:
        parts = (entry.source_path or "").replace("\\", "/").split("/")
        tails = ("/".join(parts[n:]) for n in range(min(len(parts), 30)))  # it may be another machine's whole path
        if path := next((tail for tail in tails if committed.workspace.settings.role(tail) == "note"), None):
            by_note[path].append(entry)
    found: dict[str, dict[str | None, Source]] = defaultdict(dict)
    for number, (path, group) in enumerate(by_note.items(), 1):
        committed.workspace.progress("Finding sources", number, len(by_note))
        for data in _versions(committed, path):
            for entry_id, source in _find(notes.parse(path, data), group).items():
                found[entry_id].setdefault(source.block.key, source)
    return {entry_id: list(by_key.values()) for entry_id, by_key in found.items()}


def unlabelled(text: str) -> str:
    """The text of the entry that gitmem would make of this line."""
    text = re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+", "", text)
    return label.text if (label := labels.parse(text)) and label.text else text


def _versions(committed: Committed, path: str) -> list[bytes]:
    """The working tree counts too: a statement's key is the same whenever its note comes to be committed."""
    versions = []
    with suppress(GitmemError):  # whoever reads the note for its entries reports what is wrong with it
        versions += [committed.read(blob[0])] if (blob := committed.blob_at(path)) else []
    with suppress(GitmemError, OSError):
        versions.append(files.read(files.inside(committed.workspace.root, path)) or b"")
    return list(dict.fromkeys(filter(None, versions)))


def _find(note: Note, entries: list[Entry]) -> dict[str, Source]:
    blocks = list(note.statements().values())
    by_text = defaultdict(list)
    for block in blocks:
        # The scripts read line by line, so of a wrapped bullet they have only the first.
        for form in set(map(_form, {block.text, block.source.partition("\n")[0].removeprefix("- ")})):
            by_text[form].append(block)
    found = {}
    for entry in entries:
        if same := by_text.get(_form(entry.text)):
            nearest = min(same, key=lambda block: abs(block.line - (entry.source_line or 0)))
            found[entry.id] = Source(note.path, nearest, note.private, True)
    if rewritten := [entry for entry in entries if entry.id not in found]:
        taken = {source.block.key for source in found.values()}
        others = [(block, _words(block.text)) for block in blocks if block.key not in taken]
        for entry in rewritten:
            if likeliest := _likeliest(entry, others):
                found[entry.id] = Source(note.path, likeliest, note.private, False)
    return found


def _likeliest(entry: Entry, blocks: list[tuple[Block, set[str]]]) -> Block | None:
    """For a text that a model rewrote. A wrong match would hide a statement, so a changed value must not pass."""
    wanted, best, most = _words(entry.text), None, 0.0
    numbers = {word for word in wanted if word.isdigit()}
    for block, words in blocks:
        shared, here = wanted & words, block.line <= (entry.source_line or 0) <= block.end
        if len(shared) < 3 or not numbers <= words:
            continue
        if labels.parse(block.text) and not (here and shared in (wanted, words)):
            continue
        margin = len(shared) / len(wanted) - (ON_ITS_LINE if here else ELSEWHERE)
        if margin >= most:
            best, most = block, margin
    return best


def _form(text: str) -> str:
    return normalise(plain(unlabelled(text)).replace("*", "").replace("_", ""))


def _words(text: str) -> set[str]:
    return set(terms.words(plain(unlabelled(text))[:2000])) - terms.STOP_WORDS
