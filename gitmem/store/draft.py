"""Changes to the bank while they are being worked out, and the files that they come to."""

from contextlib import suppress

from gitmem.core import entryfile, ledger, lifecycle
from gitmem.core.entry import Entry, content_digest
from gitmem.core.ledger import Record
from gitmem.core.problems import GitmemError, Problem, Unreadable
from gitmem.core.records import record, replace
from gitmem.core.text import count, digest
from gitmem.git.repo import FILE, Change
from gitmem.store import files
from gitmem.store.committed import Committed


@record
class Usage:
    """What a model was asked in one run."""

    requests: int = 0
    tokens_in: int | None = None  # None if the model did not say
    tokens_out: int | None = None
    statements: int = 0  # that it answered for
    pending: int = 0  # that are still waiting for it
    error: str | None = None  # why, unless it was the cap

    def __str__(self) -> str:
        counted = self.tokens_in is not None or self.tokens_out is not None
        tokens = (
            f"{self.tokens_in or 0:,} tokens in, {self.tokens_out or 0:,} out" if counted else "tokens not reported"
        )
        return f"the model judged {count(self.statements, 'statement')} in {count(self.requests, 'request')} ({tokens})"

    def plus(self, tokens_in: int | None, tokens_out: int | None) -> "Usage":
        def total(before: int | None, more: int | None) -> int | None:
            return before if more is None else (before or 0) + more

        read, written = total(self.tokens_in, tokens_in), total(self.tokens_out, tokens_out)
        return replace(self, requests=self.requests + 1, tokens_in=read, tokens_out=written)


@record
class Report:
    """What one run did to the memory, or would do."""

    learned: tuple[Entry, ...] = ()
    replaced: tuple[Entry, ...] = ()
    corrected: tuple[Entry, ...] = ()
    restored: tuple[Entry, ...] = ()  # active again, because what replaced them is gone
    removed: tuple[Entry, ...] = ()  # duplicates, and offline entries that were dropped
    restated: int = 0
    unsure: int = 0  # new questions for `review`
    notes: int = 0
    problems: tuple[Problem, ...] = ()
    model: Usage | None = None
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
        self.dated: set[str] = set()  # the ids that those notes' statements give if they have a date
        self.generated: set[str] = set()  # notes whose only change is gitmem's own
        self.files: dict[str, bytes] = {}  # new files of other sorts, by their paths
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

    def is_as_written(self, entry: Entry) -> bool:
        """Unedited down to its keys and comments, which are in no field and would be lost with the file."""
        if not self.is_unedited(entry):
            return False
        stored = self.committed.blob_at(entry.path)
        data = self.committed.read(stored[0]) if stored else None
        return not data or (
            data == entryfile.render(entryfile.parse(entry.path, data).entry) and self.is_as_on_disk(entry)
        )

    def is_as_on_disk(self, entry: Entry) -> bool:
        """An edit counts before it is committed."""
        stored = self.committed.blob_at(entry.path)
        with suppress(GitmemError):
            on_disk = files.read(files.inside(self.committed.workspace.root, entry.path)) or b""
            return stored is not None and on_disk.replace(b"\r\n", b"\n") == self.committed.read(stored[0])
        return False

    def is_untouched_offline(self, entry: Entry) -> bool:
        """Nobody has edited, retracted, closed, reviewed or labelled it, so it is gitmem's to rewrite or drop."""
        closed = entry.status == "retracted" or (entry.status == "superseded" and not entry.superseded_by)
        if entry.origin != "offline" or closed or not self.is_as_written(entry):
            return False
        if any(row.extractor.startswith(("label/", "manual/")) for row in self.ledger.about(entry.id)):
            return False
        return not (self.ledger.paired(entry.id, "apart") or self.ledger.paired(entry.id, "settled"))

    def unused_id(self, entry_id: str) -> str:
        """This id, or the next in line if an entry has it or once had it."""
        while self.entries.get(entry_id) or self.ledger.about(entry_id):
            entry_id = "entry:" + digest(entry_id)
        return entry_id

    def changes(self) -> list[Change]:
        """Store the new files in git. Nothing is staged."""
        workspace = self.committed.workspace
        contents: dict[str, bytes | None] = dict.fromkeys(self._dropped_ledgers)
        contents.update([*ledger.files(self._records), *self.files.items()])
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
            removed=tuple(before for path, before in self._before.items() if before and not self.entries.at(path)),
            unsure=sum(isinstance(record, ledger.Pair) and record.relation == "unsure" for record in self._records),
            restated=sum(isinstance(record, ledger.Row) and record.outcome == "restated" for record in self._records),
            notes=len({r.path for r in self._records if isinstance(r, ledger.Reading)} - self.generated),
            problems=tuple(dict.fromkeys(self.problems)),
        )
