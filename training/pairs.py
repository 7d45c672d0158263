"""Pairs of statements to train on: those that the corpus gives rise to, and those in `pairs/`."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.core import clues, notes
from gitmem.core.entry import unique_subject
from gitmem.core.notes import Block
from gitmem.extract import claims, offline
from gitmem.extract.claims import Claim
from gitmem.store import leads
from gitmem.store.database import Cache
from training.corpus import Workspace

FOLDER = Path(__file__).parent / "pairs"
LINE = r"(?m)^([oveirn]) ([^|\n]*)\| *(\S.*)"
NEITHER, REPLACES, RESTATES = range(3)
LETTERS = {"v": REPLACES, "e": REPLACES, "i": REPLACES, "r": RESTATES, "n": NEITHER}


class Example(NamedTuple):
    old: Claim
    new: Claim
    label: int
    explicit: bool
    standing: tuple[float, ...]
    source: str  # what must stay together in a fold


def from_workspace(workspace: Workspace, worths: dict[Block, float]) -> Iterator[Example]:
    """Each statement with the earlier ones that its clues lead to, as at a commit."""
    table, versions = _no_leads(), Counter[str | None]()
    earlier: list[tuple[Claim, bool, str | None, int]] = []
    for _, block, mark in workspace.statements():
        topic = mark.topic if mark else None
        versions[topic] += bool(mark and mark.relation not in (None, "restates"))
        if worths[block] < offline.FLOOR:
            continue
        text, subject = _as_entry(block)
        new, wanted = claims.of(text, subject), clues.of(text, subject)
        for lead in table.follow(wanted, "9")[:6]:
            old, durable, its_topic, version = earlier[int(lead.name)]
            label = NEITHER if not topic or topic != its_topic else REPLACES if version < versions[topic] else RESTATES
            if durable or mark:  # whether one reading of the day replaces another, the labels do not say
                yield Example(
                    old, new, label, bool(mark and mark.relation == "explicit"), lead.standing, workspace.name
                )
        table.add(str(len(earlier)), block.date, wanted)
        earlier.append((new, mark is not None, topic, versions[topic]))


def written() -> Iterator[Example]:
    """The first lines of a file's groups stand for a bank, in which each other line has to find its own."""
    for file in sorted(FOLDER.glob("*.txt")):
        table, old = _no_leads(), 0
        lines = []
        for letter, heading, text in re.findall(LINE, file.read_text("utf-8")):
            note = notes.parse("memory/2026-01-01.md", f"# 2026-01-01\n## {heading}\n- {text}\n".encode())
            lines.append((letter, _as_entry(note.blocks[-1])))
            if letter == "o":
                table.add(str(len(lines) - 1), None, clues.of(*lines[-1][1]))
        for number, (letter, entry) in enumerate(lines):
            old = number if letter == "o" else old
            for lead in table.follow(clues.of(*entry), "9")[:6] if letter != "o" else []:
                if lead.name == str(old):
                    pair = claims.of(*lines[old][1]), claims.of(*entry)
                    yield Example(*pair, LETTERS[letter], letter == "e", lead.standing, file.stem)


def _no_leads() -> leads.Leads:
    db = Cache(":memory:")
    db.executescript(leads.SCHEMA)
    return leads.Leads(db)


def _as_entry(block: Block) -> tuple[str, str]:
    found = offline.sketch(block)
    return found.text, found.subject or unique_subject(found.topic or "fact", found.gist or "", "entry:" + "0" * 16)
