"""The label extractor: what a person marked as a fact, decision, preference or lesson always makes an entry."""

from collections.abc import Iterable

from gitmem.core import labels
from gitmem.core.entry import IMPORTANCE
from gitmem.core.notes import Block, Note
from gitmem.extract import mentions, phrasing
from gitmem.extract.candidate import Candidate, Extractor


def _run(note: Note, statements: Iterable[Block]) -> dict[str, Candidate]:
    found = {}
    for block in statements:
        label = labels.parse(block.text.strip("| ") if block.form == "row" else block.text)
        if block.key and label and label.text.strip("*_ "):
            found[block.key] = Candidate(
                label.kind,
                label.text,
                IMPORTANCE[label.kind],
                label.subject,
                topic=None if label.subject else phrasing.topic_of(block),
                supersedes=label.supersedes,
                tags=mentions.names(label.text, mentions.people(label.text)),
            )
    return found


LABEL = Extractor("label/1", _run)
