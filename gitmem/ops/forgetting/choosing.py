"""From the names that were typed to the entries, in every version and wording that they ever had."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from gitmem.core import entryfile, labels, lifecycle, notes, tombstones, turns
from gitmem.core.collections import is_session
from gitmem.core.entry import ENTRIES, Entry, clean_subject, within
from gitmem.core.problems import GitmemError, Unreadable
from gitmem.core.records import record, replace
from gitmem.core.text import count
from gitmem.core.traces import Traces, is_telling
from gitmem.git import rewriting
from gitmem.store import files
from gitmem.store import tombstones as stored_tombstones
from gitmem.store.committed import Committed, with_committed
from gitmem.store.workspace import Workspace, today

ID_CHARACTERS = 8  # as `list` shows them


@record
class Choice:
    ids: tuple[str, ...]
    entries: tuple[Entry, ...]  # as they are, or with the status "deleted" as they last were
    paths: frozenset[str]  # of their files, at any time
    notes: frozenset[str]  # that have or had their statements
    kept: frozenset[str]  # the keys of the statements of entries that stay, and the marks of their words
    traces: Traces


def choose(workspace: Workspace, names: Sequence[str]) -> Choice:
    blobs: dict[str, dict[str, None]] = defaultdict(dict)  # by path, newest first
    for version in rewriting.versions(workspace.repo):
        if version.path.startswith(workspace.prefix):
            blobs[version.path.removeprefix(workspace.prefix)][version.blob] = None
    return with_committed(workspace, workspace.repo.head(), lambda tables: _Chooser(tables, blobs).choose(names))


def on_disk(workspace: Workspace, path: str) -> bytes:
    """Empty for a file that is gone, too large or a link."""
    with suppress(GitmemError):
        return files.read(workspace.root / path if path.startswith("/") else files.inside(workspace.root, path)) or b""
    return b""


class _Chooser:
    def __init__(self, tables: Committed, blobs: Mapping[str, Iterable[str]]) -> None:
        self.tables, self.workspace, self.blobs = tables, tables.workspace, blobs
        committed = tables.entries.all()
        self.present = [lifecycle.resolved(entry, tables.entries, today()) for entry in committed]
        self.present += _parsed((path, on_disk(self.workspace, path)) for path in self._uncommitted())
        current = {entry.path for entry in committed}
        gone = [path for path in blobs if path not in current and self.workspace.settings.role(path) == "entry"]
        self.past = [entry for path in gone for entry in _parsed((path, data) for data in self._contents(path))]
        self.known = {entry.id: replace(entry, status="deleted") for entry in reversed(self.past)}
        self.known |= {entry.id: entry for entry in reversed(self.present)}
        self.buried = (stored_tombstones.load(self.workspace.root) or tombstones.Tombstones()).ids

    def choose(self, names: Sequence[str]) -> Choice:
        ledger = self.tables.ledger
        ids = {entry_id for name in names for entry_id in self._named(files.display_name(name.strip()))}
        ids |= self._echoes(ids)
        staying = [entry for entry in self.present if entry.id not in ids and entry.id not in self.buried]
        paths = {entry.path for entry in (*self.present, *self.past) if entry.id in ids}
        versions = [
            entry
            for path in sorted(paths)
            for data in self._contents(path)
            for entry in _parsed([(path, data)])
            if entry.id in ids or not entryfile.salvage_id(data)  # without an `id` line, each wording has another
        ]
        rows = [row for entry_id in ids for row in ledger.about(entry_id)]
        kept_keys = {row.key for entry in staying for row in ledger.about(entry.id) if row.outcome != "dropped"}
        keys, sources = {row.key for row in rows} - kept_keys, {row.path for row in rows if row.path}
        wordings = {*(entry.text for entry in versions), *self._wordings(sources, keys)}
        worded = tombstones.Tombstones(marks=frozenset(map(tombstones.of_words, wordings)))
        same = [entry for entry in staying if worded.has_words(entry.text)]
        for entry in same:
            self.workspace.warn(f"{entry.id} has the same words, and stays with its lines unless you name it too")
        shared = tombstones.Tombstones(marks=frozenset(tombstones.of_words(entry.text) for entry in same))
        wordings = {text for text in wordings if not shared.has_words(text)}
        for entry in (self.known[entry_id] for entry_id in sorted(ids & self.known.keys())):
            if not is_telling(entry.text):
                self.workspace.warn(f"{entry.id} is so short that only its own lines are looked for, not its words")
        subjects = {entry.subject for entry in versions} - {entry.subject for entry in staying}
        entries = lifecycle.in_order(self.known[entry_id] for entry_id in ids & self.known.keys())
        traces = Traces(versions, keys, wordings, subjects)
        return Choice(
            tuple(dict.fromkeys([*(entry.id for entry in entries), *sorted(ids)])),
            tuple(entries),
            frozenset(paths),
            frozenset(sources),
            frozenset({*kept_keys, *(tombstones.of_words(entry.text) for entry in staying)}),
            traces,
        )

    def _named(self, name: str) -> set[str]:
        """Nothing is guessed: a subject must be whole, and the start of an id long and unique."""
        subject, all_ids = clean_subject(name), self.known.keys() | self.buried
        on_subject = {entry.id for entry in self.known.values() if entry.subject == subject}
        by_id = {name} & all_ids or {entry.id for entry in self.present if entry.path == name}
        start = name.lower().removeprefix("entry:")
        if not by_id and len(start) >= ID_CHARACTERS:
            by_id = {entry_id for entry_id in all_ids if entry_id.removeprefix("entry:").lower().startswith(start)}
        if len(by_id) > 1:
            raise GitmemError(f"{name} is the start of {len(by_id)} ids; give more of it")
        if by_id and on_subject and by_id != on_subject:
            raise GitmemError(f"{name} is both a subject and an id; name each entry by its whole id")
        below = sorted({e.subject for e in self.present if subject and within(e.subject, subject)} - {subject})
        listed = f"{count(len(below), 'subject')} below it ({', '.join(below[:5])}{', …' if below[5:] else ''})"
        if on_subject and below:
            self.workspace.warn(f"only {subject} itself is meant, and not the {listed}")
        if by_id or on_subject:
            return by_id or on_subject
        if below:
            raise GitmemError(f"{subject} is no whole subject, but has {listed}; name each one that is to go")
        if re.fullmatch(f"[0-9a-f]{{1,{ID_CHARACTERS - 1}}}", start):
            raise GitmemError(f"{name!r} is too short for an id to forget; give at least {ID_CHARACTERS} characters")
        raise GitmemError(f"there is no entry or subject {name!r}; `gitmem log WORDS` shows the ids and subjects")

    def _echoes(self, ids: set[str]) -> set[str]:
        """Deleted entries that said the same, such as a merged duplicate. `log` would go on showing them."""
        ledger, chosen = self.tables.ledger, [self.known[entry_id] for entry_id in ids & self.known.keys()]
        words = {tombstones.of_words(entry.text) for entry in chosen if is_telling(entry.text)}
        keys = {row.key for entry_id in ids for row in ledger.about(entry_id)}
        of_same_line = {row.entry for rows in ledger.by_key(keys).values() for row in rows}
        deleted = (entry for entry in self.known.values() if entry.status == "deleted")
        return {entry.id for entry in deleted if entry.id in of_same_line or tombstones.of_words(entry.text) in words}

    def _wordings(self, paths: Iterable[str], keys: set[str]) -> Iterator[str]:
        for path in paths:
            for data in self._contents(path):
                for key, block in notes.parse(path, data).statements().items():
                    if key in keys:
                        text = turns.spoken(block.text)[1] if is_session(path) else block.text
                        yield from (text, label.text) if (label := labels.parse(text)) else (text,)

    def _contents(self, path: str) -> Iterator[bytes]:
        """Newest first."""
        if data := on_disk(self.workspace, path):
            yield data
        for blob in self.blobs.get(path, ()):
            with suppress(Unreadable):
                yield self.tables.read(blob)

    def _uncommitted(self) -> list[str]:
        workspace = self.workspace
        repo, place = workspace.repo, [workspace.prefix + ENTRIES]
        found = repo.run("ls-files", "-z", "--others", "--modified", "--", *place).split("\0")[:-1]
        found += (change.path for change in repo.staged(self.tables.commit, place))
        paths = (path.removeprefix(workspace.prefix) for path in dict.fromkeys(found))
        return [path for path in paths if workspace.settings.role(path) == "entry" and files.has_usable_name(path)]


def _parsed(contents: Iterable[tuple[str, bytes]]) -> Iterator[Entry]:
    for path, data in contents:
        with suppress(Unreadable):
            yield entryfile.parse(path, data).entry
