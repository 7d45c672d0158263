"""The items of a state.json meet the bank: each is new, is there already, or was deleted here on purpose."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from gitmem.core import statefile, stateitem
from gitmem.core.entry import Entry, content_digest, entry_path
from gitmem.core.ledger import Row
from gitmem.core.problems import Problem
from gitmem.core.statefile import State
from gitmem.core.stateitem import Item
from gitmem.core.text import digest, fingerprint
from gitmem.core.tombstones import Tombstones
from gitmem.git.repo import Change
from gitmem.ops.moving import covering, linking
from gitmem.ops.moving.covering import Source
from gitmem.ops.moving.linking import EXTRACTOR
from gitmem.store import tombstones
from gitmem.store.draft import Draft


@dataclass
class Arrival:
    draft: Draft
    state: State
    dry_run: bool = False
    known: list[Entry] = field(default_factory=list)  # as they were before
    withheld: int = 0
    heirs: dict[str, str] = field(default_factory=dict)  # from the id of gitmem's own entry to the imported one's
    _files: dict[str, bytes] = field(default_factory=dict)  # those that keep more than an entry's fields

    def run(self) -> list[Change]:
        """Returns the files that the draft does not write by itself."""
        draft, workspace = self.draft, self.draft.committed.workspace
        items = statefile.distinct(self.state.items, self._is_taken)
        links = linking.usable(draft, items)
        sources = covering.sources(draft.committed, [item.entry for item in items.values() if self._is_open(item)])
        # As it was before this run, whose own rows must not pass for an earlier import's.
        rows = draft.ledger.by_key({source.block.key or "" for found in sources.values() for source in found})
        for number, item in enumerate(items.values(), 1):
            workspace.progress("Importing", number, len(items))
            kept = {**item.kept, **linking.set_aside(item.entry, links)}
            self._take(replace(item, kept=kept), sources.get(item.entry.id, []), rows)
        blobs = workspace.repo.write(list(self._files.values()))
        own = [Change(workspace.prefix + path, None, blob) for path, blob in zip(self._files, blobs, strict=True)]
        draft.committed.take(own)
        linking.apply(draft, items, links)
        linking.take_over(draft, self.heirs, links)
        return own

    @cached_property
    def _forgotten(self) -> Tombstones | None:
        return tombstones.load(self.draft.committed.workspace.root)

    def _is_taken(self, entry_id: str) -> bool:
        return not self.draft.entries.is_gone(entry_id) or bool(self.draft.ledger.about(entry_id))

    def _is_open(self, item: Item) -> bool:
        """Whether its statement is still to be found. A note may have turned up since the last import."""
        entry_id = item.entry.id
        rows, entry = self.draft.ledger.about(entry_id), self.draft.entries.get(entry_id)
        if not rows:
            return not entry or entry.origin == "import"
        own = [row for row in rows if row.extractor == EXTRACTOR]
        return bool(own) and all(row.key == _own_key(entry_id) for row in own)

    def _take(self, item: Item, sources: list[Source], rows: Mapping[str, list[Row]]) -> None:
        draft, entry, is_new = self.draft, item.entry, not self._is_taken(item.entry.id)
        entry = replace(entry, private=entry.private or any(source.private for source in sources))
        earlier = [rows.get(source.block.key or "", []) for source in sources]
        dropped = any(s.verbatim and self._was_dropped(r) for s, r in zip(sources, earlier, strict=True))
        if present := draft.entries.get(entry.id):
            self.known.append(present)
        elif not is_new or dropped or (self._forgotten and self._forgotten.has_words(entry.text)):
            self.withheld += 1
        else:
            present = self._add(item, entry)

        def row(key: str, path: str, line: int, text: str) -> Row:
            said = fingerprint(covering.unlabelled(text))
            return Row("made", key, entry.valid_from, EXTRACTOR, path, line, entry.id, said, content_digest(entry))

        # Also for what was withheld: any clone must know that this id has been dealt with.
        draft.record(*(row(s.block.key or "", s.path, s.block.line, s.block.text) for s in sources))
        if is_new and not sources:
            draft.record(row(_own_key(entry.id), entry.source_path or "", entry.source_line or 0, entry.text))
        for own_id in dict.fromkeys(row.entry for found in earlier for row in found if row.entry and present):
            if (own := draft.entries.get(own_id)) and own.origin != "import":
                if self._is_untouched(own):
                    self.heirs.setdefault(own.id, entry.id)
                else:
                    self._warn(item, f"{own.id} is from the same line and was changed by hand, so both are kept")

    def _was_dropped(self, rows: list[Row]) -> bool:
        """Whether a person deleted or retracted the entry that gitmem had made of this very statement."""
        ids = {row.entry for row in rows if row.entry} - {row.entry or "" for row in rows if row.outcome == "dropped"}
        if not ids or any(row.extractor == EXTRACTOR for row in rows) or any(map(self.draft.entries.is_broken, ids)):
            return False
        return all(entry is None or entry.status == "retracted" for entry in map(self.draft.entries.get, ids))

    def _is_untouched(self, entry: Entry) -> bool:
        by_hand = entry.origin == "manual" or (entry.status != "active" and not entry.superseded_by)
        return not by_hand and self.draft.is_unedited(entry) and self.draft.is_as_on_disk(entry)

    def _add(self, item: Item, entry: Entry) -> Entry:
        draft = self.draft
        # A file is named after the start of an id only where that is plain hex, and tells it from the others.
        name = entry.id if re.fullmatch("entry:[0-9a-f]{8,}", entry.id) else "entry:" + digest(entry.id)
        while self._is_used(path := entry_path(name, entry.text, entry.valid_from or draft.day)):
            name = "entry:" + digest(name)
        entry = draft.put(replace(entry, supersedes=(), superseded_by=(), path=path))
        draft.learned.add(entry.id)
        if item.kept and not self.dry_run:
            self._files[path] = stateitem.render(entry, item.kept)
        for warning in item.warnings:
            self._warn(item, warning)
        return entry

    def _is_used(self, path: str) -> bool:
        return bool(self.draft.entries.at(path) or self.draft.committed.blob_at(path))

    def _warn(self, item: Item, message: str) -> None:
        self.draft.problems.append(Problem(self.state.path, item.line, f"item {item.number}: {message}"))


def _own_key(entry_id: str) -> str:
    """Stands in for the key of a statement that was not found."""
    return digest("import", entry_id)
