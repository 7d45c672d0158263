"""Statements that made no entry, read again. The ledger has only their hashes, so the words come from their notes."""

from collections.abc import Iterable

from gitmem.extract import offline
from gitmem.ops.learning.sayings import Saying
from gitmem.ops.learning.scribe import Scribe
from gitmem.store.committed import NoteVersion
from gitmem.store.draft import Draft

ALLOWANCE = 9_000  # characters of earlier notes that may be opened for each note that is read


class PassedOver:
    def __init__(self, draft: Draft, at_hand: Iterable[Saying]) -> None:
        self.draft = draft
        self._at_hand = {saying.key: saying for saying in at_hand}
        self._opened: dict[str, Scribe] = {}
        self._allowance = ALLOWANCE * len({saying.entry.source_path for saying in self._at_hand.values()})

    def sketch(self, key: str) -> Saying | None:
        """Enough to compare it by, unless it has an entry by now or a model has skipped it."""
        rows = self.draft.ledger.by_key([key]).get(key, [])
        if not rows or any(row.entry or row.extractor.startswith("model/") for row in rows):
            return None
        if key in self._at_hand:
            return self._at_hand[key]
        scribe = self._open(rows[-1].path)
        block = scribe.note.statements().get(key) if scribe else None
        return scribe.saying(block, offline.OFFLINE.name, offline.sketch(block)) if scribe and block else None

    def judged(self, sketch: Saying) -> Saying | None:
        """With its worth, kind and the rest, which take its whole section to work out."""
        if sketch.key in self._at_hand:
            return sketch
        scribe = self._opened[sketch.entry.source_path or ""]
        block = scribe.note.statements()[sketch.key]
        found = offline.judge(scribe.note, [block]).get(sketch.key)
        return scribe.saying(block, offline.OFFLINE.name, found) if found else None

    def _open(self, path: str) -> Scribe | None:
        if path not in self._opened and self._allowance > 0 and (stored := self.draft.committed.blob_at(path)):
            scribe = self._opened[path] = Scribe(self.draft, NoteVersion(path, stored[0]))
            self._allowance -= sum(len(block.source) for block in scribe.note.blocks)
        return self._opened.get(path)
