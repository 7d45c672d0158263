"""The corpus as notes and labels. LABELS.md describes its files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gitmem.core import notes
from gitmem.core.entry import KINDS
from gitmem.core.notes import Block, Note

FOLDER = Path(__file__).parent / "corpus"
_MARK = re.compile(r" ?\{\{([fdpl])([123])(?: ([^\s}]+))?(?: (value|explicit|implicit|restates))?\}\}")


@dataclass(frozen=True)
class Mark:
    kind: str
    importance: int
    topic: str | None
    relation: str | None


@dataclass(frozen=True)
class Workspace:
    name: str
    texts: dict[str, str]  # by path, without the marks
    notes: list[Note]
    marks: dict[tuple[str, int], Mark]  # by path and line

    def statements(self) -> Iterator[tuple[Note, Block, Mark | None]]:
        for note in self.notes:
            for block in note.statements().values():
                found = (self.marks.get((note.path, line)) for line in range(block.line, block.end + 1))
                yield note, block, next(filter(None, found), None)


def load(folder: Path = FOLDER) -> list[Workspace]:
    return [_read(file) for file in sorted(folder.glob("*.txt"))]


def folds(workspaces: list[Workspace], count: int = 5) -> dict[str, int]:
    """Each workspace is wholly in one fold, and the genres are spread evenly, as their names sort together."""
    return {workspace.name: number % count for number, workspace in enumerate(workspaces)}


def _read(file: Path) -> Workspace:
    _, *parts = re.split(r"(?m)^=== (\S.*\.md) *\n", file.read_text("utf-8"))
    texts, marks = {}, {}
    for path, text in zip(parts[::2], parts[1::2], strict=True):
        for line, row in enumerate(text.split("\n"), 1):
            if match := _MARK.search(row):
                kind = next(kind for kind in KINDS if kind[0] == match[1])
                marks[path, line] = Mark(kind, int(match[2]), match[3], match[4])
        texts[path] = _MARK.sub("", text)
    return Workspace(file.stem, texts, [notes.parse(path, text.encode()) for path, text in texts.items()], marks)
