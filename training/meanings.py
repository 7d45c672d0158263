"""Pairs of statements for the adapter: neighbours by meaning in the corpus, and the written groups."""

import random
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gitmem.core import notes
from gitmem.extract import offline
from gitmem.models import embedding
from training import corpus, pairs
from training.pairs import NEITHER, REPLACES, RESTATES

NEIGHBOURS = 4
UNRELATED = 11_000  # in an epoch: from the corpus, and as many from different groups
Group = list[tuple[str, str]]  # letters and texts


class Example(NamedTuple):
    old: str
    new: str
    labels: tuple[int, ...]  # it is one of these


class Examples:
    """English only, like the model."""

    def __init__(self) -> None:
        self.model = embedding.Local(embedding.DEFAULT)
        self.model.fetch(lambda *_: None)
        self.natural = [e for w in corpus.load() for e in self._of_workspace(w) if _is_latin(e.old + e.new)]
        self.plain = [
            group for file in sorted(pairs.FOLDER.glob("*.txt")) for group in _groups(file.read_text("utf-8"))
        ]
        files = [_groups(file.read_text("utf-8")) for file in sorted(pairs.FOLDER.glob("reworded/*.txt"))]
        self.reworded = [group for groups in files for group in groups]
        self.strangers = [example for groups in files for example in self._across(groups)]

    def draw(self, order: random.Random) -> list[Example]:
        """For one epoch. The lines of a reworded group also meet each other, as all but `n` answer one question."""
        found = [example for example in self.natural if example.labels != (NEITHER,)] * 2
        found += order.sample([example for example in self.natural if example.labels == (NEITHER,)], UNRELATED)
        found += order.sample(self.strangers, UNRELATED)
        for (_, first), *rest in [*order.sample(self.plain, len(self.plain) // 2), *self.reworded]:
            found += (Example(first, text, (pairs.LETTERS[letter],)) for letter, text in rest)
        for _, *rest in self.reworded:
            for letter, text in order.sample(rest, len(rest) // 2):
                other, said = order.choice([line for line in rest if line[0] in "ri" and line[1] != text])
                if letter == "n":
                    found.append(Example(*order.sample([text, said], 2), (NEITHER,)))
                else:  # two new answers may happen to agree
                    found.append(Example(said, text, (REPLACES, RESTATES)[: 1 + ((letter, other) == ("e", "i"))]))
        return found

    def _vectors(self, texts: list[str]) -> Any:
        rows = self.model.embed(texts)[0]
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def _of_workspace(self, workspace: corpus.Workspace) -> Iterator[Example]:
        """Each statement with the earlier lasting ones that are on its topic, or nearest to it."""
        rows = [(offline.sketch(block).text, mark) for _, block, mark in workspace.statements()]
        if sum(bool(mark and mark.relation) for _, mark in rows) < 3:
            return
        vectors = self._vectors([text for text, _ in rows])
        earlier: list[tuple[int, str | None, int]] = []  # the row, its topic, and which answer on that it is
        for number, (text, mark) in enumerate(rows):
            topic = mark.topic if mark else None
            same = [old for old in earlier if topic and old[1] == topic]
            version = same[-1][2] + (mark.relation not in (None, "restates")) if mark and same else 0
            likeness = vectors[[old[0] for old in earlier]] @ vectors[number]
            near = [earlier[n] for n in np.argsort(-likeness)[: NEIGHBOURS if mark else 1] if likeness[n] > 0.3]
            for old, its_topic, its_version in dict.fromkeys(near + same[-2:]):
                related = {0: (RESTATES,), 1: (REPLACES,)}.get(version - its_version, (REPLACES, RESTATES))
                yield Example(rows[old][0], text, related if topic and topic == its_topic else (NEITHER,))
            earlier += [(number, topic, version)] if mark else []

    def _across(self, groups: list[Group]) -> Iterator[Example]:
        """Each line with the nearest of other groups in its file, or its tone alone would pass for a replacement."""
        lines = [(number, letter, text) for number, group in enumerate(groups) for letter, text in group]
        vectors, old = (
            self._vectors([text for *_, text in lines]),
            [n for n, line in enumerate(lines) if line[1] in "or"],
        )
        for (group, letter, text), likeness in zip(lines, vectors @ vectors[old].T, strict=True):
            nearest = [lines[old[n]] for n in np.argsort(-likeness)[:4] if lines[old[n]][0] != group]
            yield from (Example(other[2], text, (NEITHER,)) for other in nearest[: 2 * (letter != "n")])


def _groups(text: str) -> list[Group]:
    groups: list[Group] = []
    for letter, heading, line in re.findall(pairs.LINE, text):
        groups += [[]] if letter == "o" else []
        note = notes.parse("memory/2026-01-01.md", f"# 2026-01-01\n## {heading}\n- {line}\n".encode())
        groups[-1].append((letter, offline.sketch(note.blocks[-1]).text))
    return [group for group in groups if _is_latin(group[0][1])]


def _is_latin(text: str) -> bool:
    return not re.search("[\u0400-\u04ff\u3040-\ud7af]", text)
