"""Changes to the bank while they are being worked out, and the files that they come to."""

from dataclasses import dataclass, replace

from gitmem.core import entryfile, ledger, lifecycle
from gitmem.core.entry import Entry, content_digest
from gitmem.core.ledger import Record
from gitmem.core.problems import Problem, Unreadable
from gitmem.core.text import digest
from gitmem.git.repo import FILE, Change
from gitmem.store.committed import Committed


@dataclass(frozen=True)
class Report:
    """What one run did to the memory, or would do."""

    learned: tuple[Entry, ...] = ()
    replaced: tuple[Entry, ...] = ()
    corrected: tuple[Entry, ...] = ()
    restored: tuple[Entry, ...] = ()  # active again, because what replaced them is gone
    restated: int = 0
    notes: int = 0
    problems: tuple[Problem, ...] = ()
    commit: str | None = None  # None if nothing was committed


class Draft:
    """Lookups see the changes at once: they are made in the tables, whose transaction is never committed."""

    def __init__(self, committed: Committed, day: str) -> None:
        self.committed, self.day = committed, day
        self.entries, self.ledger = committed.entries, committed.ledger
        self.problems: list[Problem] = []
        self.learned: set[str] = set()  # ids
        # For ordering within a day: where each entry's statement is now, in the notes that this run has read.
        self.lines: dict[str, dict[str, int]] = {}
        self._before: dict[str, Entry | None] = {}
        self._records: list[Record] = []
        self._dropped_ledgers: list[str] = []

    def put(self, entry: Entry) -> Entry:
        entry = entry if entry.valid_from else replace(entry, valid_from=self.day)
        self._before.setdefault(entry.path, self.entries.at(entry.path))
        self.entries.put(entry)
        return entry

    def remove(self, entry: Entry) -> None:
        self._before.setdefault(entry.path, entry)
        self.entries.remove(entry.path)

    def mirror(self, *ids: str) -> None:
        for entry in filter(None, map(self.entries.get, ids)):
            if (wanted := lifecycle.mirrored(entry, self.entries)) != entry:
                self.put(wanted)

    def record(self, *records: Record) -> None:
        self._records += records
        self.ledger.add(records)

    def drop_ledger(self, path: str) -> None:
        self._dropped_ledgers.append(path)
        self.ledger.remove(path)

    def is_unedited(self, entry: Entry) -> bool:
        return content_digest(entry) in {row.content for row in self.ledger.about(entry.id)}

    def unused_id(self, entry_id: str) -> str:
        """This id, or the next in line if an entry has it or once had it."""
        while self.entries.get(entry_id) or self.ledger.about(entry_id):
            entry_id = "entry:" + digest(entry_id)
        return entry_id

    def changes(self) -> list[Change]:
        """Store the new files in git. Nothing is staged."""
        workspace = self.committed.workspace
        contents: dict[str, bytes | None] = dict.fromkeys(self._dropped_ledgers)
        contents.update(ledger.files(self._records))
        for path in self._before:
            entry, old = self.entries.at(path), self.committed.blob_at(path)
            try:
                data = self.committed.read(old[0]) if old and entry else None
                contents[path] = (entryfile.update(data, entry) if data else entryfile.render(entry)) if entry else None
            except Unreadable as error:
                self.problems.append(error.at(path))
        written = {path: data for path, data in contents.items() if data is not None}
        blobs = dict(zip(written, workspace.repo.write(list(written.values())), strict=True))
        changes = []
        for path in sorted(contents):
            before, mode = self.committed.blob_at(path) or (None, FILE)
            if before != blobs.get(path):
                changes.append(Change(workspace.prefix + path, before, blobs.get(path), mode))
        return changes

    def report(self) -> Report:
        pairs = [(before, after) for path, before in self._before.items() if (after := self.entries.at(path))]
        known = [(before, after) for before, after in pairs if before and after.id not in self.learned]
        replaced = [
            after
            for before, after in pairs
            if after.status == "superseded" and not (before and before.status == "superseded")
        ]
        return Report(
            learned=tuple(lifecycle.in_order(after for _, after in pairs if after.id in self.learned)),
            replaced=tuple(replaced),
            corrected=tuple(after for before, after in known if content_digest(before) != content_digest(after)),
            restored=tuple(
                after for before, after in known if (before.status, after.status) == ("superseded", "active")
            ),
            restated=sum(isinstance(record, ledger.Row) and record.outcome == "restated" for record in self._records),
            notes=sum(isinstance(record, ledger.Reading) for record in self._records),
            problems=tuple(dict.fromkeys(self.problems)),
        )
