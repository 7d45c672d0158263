"""The memory as a commit has it: entries, ledger and the list of notes. It follows HEAD by diffs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from typing import NamedTuple, TypeVar

from gitmem.core import dates
from gitmem.core.entry import Entry
from gitmem.core.problems import Problem, Unreadable
from gitmem.git.repo import Change
from gitmem.store import bulk, files, leads, tables
from gitmem.store.database import open_cache
from gitmem.store.following import caught_up
from gitmem.store.workspace import Workspace

T = TypeVar("T")
Edit = tuple[Entry | None, Entry | None]
FILE = "committed.sqlite"
MANY = 200  # changed files, from which on they are taken in bulk
_BLOBS = "CREATE TABLE blobs (path TEXT PRIMARY KEY, role TEXT, blob TEXT, mode TEXT) WITHOUT ROWID"
_SCHEMA = tables.SCHEMA + leads.SCHEMA + _BLOBS


class NoteVersion(NamedTuple):
    path: str
    blob: str
    moved_from: str | None = None


def by_date(note: NoteVersion) -> tuple[str, str]:
    """A sort key: oldest first. A note without a date in its path is taken to be current."""
    return dates.from_path(note.path) or "9", note.path


class Committed:
    def __init__(self, workspace: Workspace, commit: str | None) -> None:
        self.workspace, self.commit = workspace, commit
        settings = workspace.settings
        self.db = open_cache(workspace.local / FILE, _SCHEMA, workspace.prefix, settings.notes, settings.exclude)
        self.db.execute(bulk.ROOM)  # for a large draft
        self.leads = leads.Leads(self.db)
        self.entries, self.ledger = tables.Entries(self.db, self.leads), tables.Ledger(self.db, self.leads)

    def catch_up(self) -> None:
        old, workspace = self.db.recall("commit"), self.workspace
        if old != self.commit:
            changes = workspace.repo.diff(old, self.commit, workspace.pathspecs())
            with bulk.loading(self.db, is_empty=not old) if len(changes) > MANY else nullcontext():
                for _ in self._taken(changes, is_empty=not old):
                    pass
            self.db.remember("commit", self.commit)
            self.db.commit()
        # What comes now is a draft, which is rolled back and so need not reach the disk.
        self.db.executescript("PRAGMA journal_mode = MEMORY; PRAGMA cache_spill = OFF")

    def take(self, changes: list[Change]) -> tuple[list[NoteVersion], list[Edit]]:
        """Apply changes. Returns the notes among them, and each entry file before and after."""
        found = list(self._taken(changes, is_empty=False))
        return [x for x in found if isinstance(x, NoteVersion)], [x for x in found if not isinstance(x, NoteVersion)]

    def _taken(self, changes: list[Change], is_empty: bool) -> Iterator[NoteVersion | Edit]:
        workspace = self.workspace
        for done, (change, path, role, data) in enumerate(self._with_contents(changes), 1):
            workspace.progress("Reading the bank", done, len(changes))
            if not role:
                continue
            refusal = files.LINK if not change.mode.startswith("100") else None
            if not files.has_usable_name(path):
                path, refusal = files.display_name(path), files.BAD_NAME
            before = after = None
            if not is_empty:
                before = self.entries.at(path)
                self.forget(path)
            try:
                if change.after and refusal:
                    raise Unreadable(None, refusal)
                if change.after:
                    self.db.execute("INSERT INTO blobs VALUES (?, ?, ?, ?)", (path, role, change.after, change.mode))
                    if role == "entry":
                        after = self.entries.load(path, data or self.read(change.after))
                    elif role == "ledger":
                        self.ledger.load(path, data or self.read(change.after))
                    else:
                        moved = change.moved_from if files.has_usable_name(change.moved_from or "") else None
                        yield NoteVersion(path, change.after, moved and moved.removeprefix(workspace.prefix))
            except Unreadable as error:
                tables.report(self.db, path, [error.at(path)])
            if after or (before and not change.after):
                yield before, after

    def _with_contents(self, changes: list[Change]) -> Iterator[tuple[Change, str, str | None, bytes | None]]:
        """With its path and role. Where there are many, the files of the bank are read ahead."""
        paths = [change.path.removeprefix(self.workspace.prefix) for change in changes]
        roles = list(map(self.workspace.settings.role, paths))
        blobs = [
            len(changes) > MANY and role in ("entry", "ledger") and c.after
            for c, role in zip(changes, roles, strict=True)
        ]
        with closing(self.workspace.repo.read_ahead([blob for blob in blobs if blob])) as contents:
            for change, path, role, blob in zip(changes, paths, roles, blobs, strict=True):
                yield change, path, role, next(contents) if blob else None

    def forget(self, path: str) -> None:
        self.db.execute("DELETE FROM blobs WHERE path = ?", (path,))
        self.entries.remove(path)
        self.ledger.remove(path)

    def read(self, blob: str) -> bytes:
        if (data := self.workspace.repo.read(blob)) is None:
            raise Unreadable(None, f"its object {blob[:12]} is missing from this clone")
        return data

    def blob_at(self, path: str) -> tuple[str, str] | None:
        """The blob and the mode."""
        row = self.db.execute("SELECT blob, mode FROM blobs WHERE path = ?", (path,)).fetchone()
        return (row[0], row[1]) if row else None

    def problems(self, paths: Iterable[str] | None = None) -> list[Problem]:
        """With these files, or with any."""
        names = None if paths is None else set(map(files.display_name, paths))
        return [Problem(*row) for row in self.db.execute("SELECT * FROM problems") if names is None or row[0] in names]

    def pending_notes(self) -> list[NoteVersion]:
        """Notes that are not the version that the ledger last saw, or were read without the offline extractor."""
        rows = self.db.execute(
            """SELECT path, blob FROM blobs b WHERE role = 'note' AND NOT EXISTS (
                SELECT 1 FROM readings r WHERE r.path = b.path AND r.blob = b.blob
                AND r.number = (SELECT max(number) FROM readings WHERE path = b.path)
                AND NOT (? AND r.extractor LIKE 'label/%'))""",
            (self.workspace.settings.offline,),
        ).fetchall()
        if not rows:
            return []
        query = "SELECT blob, path FROM readings WHERE path NOT IN (SELECT path FROM blobs)"
        vanished = dict(self.db.execute(query))
        return [NoteVersion(path, blob, vanished.get(blob)) for path, blob in rows]

    def notes_for_model(self) -> list[NoteVersion]:
        return self.notes_without("model/%")

    def notes_without(self, extractor: str) -> list[NoteVersion]:
        """Notes that have been read as they are, but that this extractor has not finished."""
        rows = self.db.execute(
            """SELECT b.path, b.blob FROM blobs b JOIN readings r ON r.path = b.path AND r.blob = b.blob
            WHERE role = 'note' GROUP BY b.path HAVING NOT max(extractor LIKE ?)""",
            (extractor,),
        )
        return [NoteVersion(*row) for row in rows]

    def lasting_names(self) -> set[str]:
        """The ids of the entries, and the keys of the statements that made one or may yet."""
        query = "SELECT id FROM entries UNION SELECT key FROM rows WHERE entry NOT NULL UNION SELECT name FROM led"
        return {row[0] for row in self.db.execute(query)}


def with_committed(workspace: Workspace, commit: str | None, work: Callable[[Committed], T], *, wait: bool = True) -> T:
    """Run `work` on the tables of a commit. Whatever it changes in them is rolled back."""
    try:
        return caught_up(workspace, "committed", lambda: Committed(workspace, commit), work, wait=wait)
    finally:
        if workspace.kept:  # it is for one commit and one draft
            workspace.kept.release("committed")
