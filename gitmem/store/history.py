"""A cache of the commit log of the entry files, which follows HEAD. The log itself stays the only record."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from gitmem.core.entry import ENTRIES, Entry
from gitmem.core.problems import Unreadable
from gitmem.git import history
from gitmem.git.history import Event
from gitmem.git.repo import Change
from gitmem.store import files, tombstones
from gitmem.store.database import open_cache
from gitmem.store.following import caught_up
from gitmem.store.workspace import Workspace

T = TypeVar("T")
FILE = "history.sqlite"
_SCHEMA = """
CREATE TABLE events (n INTEGER PRIMARY KEY, sha TEXT, date, author, path TEXT, before, after, id TEXT, subject, text);
CREATE INDEX events_sha ON events (sha);
CREATE INDEX events_path ON events (path);
CREATE INDEX events_id ON events (id) WHERE id IS NOT NULL
"""  # a deletion also holds the id, subject and text that the file last had


class History:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.db = open_cache(workspace.local / FILE, _SCHEMA, workspace.prefix, *tombstones.names(workspace.root))
        self._gone = tombstones.load(workspace.root)

    def catch_up(self) -> None:
        repo, prefix = self.workspace.repo, self.workspace.prefix
        shallow = repo.common_dir / "shallow"
        depth = str(shallow.stat().st_mtime_ns) if shallow.exists() else ""  # a deeper fetch adds history below HEAD
        revision = self.workspace.revision
        old, head = self.db.recall("commit"), revision.commit if revision else repo.head()
        if (old, self.db.recall("depth")) == (head, depth):
            return
        if not head or self.db.recall("depth") != depth:
            old = None
            self.db.execute("DELETE FROM events")
        if head and head != old:
            if old:
                self.db.executemany("DELETE FROM events WHERE sha = ?", zip(history.left_behind(repo, old, head)))
            for sha, date, author, change in history.events(repo, f"{old}..{head}" if old else head, prefix + ENTRIES):
                path = change.path.removeprefix(prefix)
                is_entry = files.has_usable_name(path) and self.workspace.settings.role(path) == "entry"
                if is_entry and not (self._gone and self._gone.has_path(path)):
                    last = None if change.after else self.version(path, change.before)
                    named = (last.id, last.subject, last.text) if last else (None, None, None)
                    row = (sha, date, author, path, change.before, change.after, *named)
                    self.db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self.db.remember("commit", head)
        self.db.remember("depth", depth)
        self.db.commit()

    def version(self, path: str, blob: str | None) -> Entry | None:
        from gitmem.core import entryfile

        with suppress(Unreadable):
            if data := blob and self.workspace.repo.read(blob):
                entry = entryfile.parse(path, data).entry
                return self._gone.shown(entry) if self._gone else entry
        return None

    def events(self, entry: Entry) -> list[Event]:
        """Oldest first, with those from before the file was moved."""
        rows = self.db.execute(
            """SELECT sha, date, author, path, before, after FROM events
            WHERE path IN (SELECT ? UNION SELECT path FROM events WHERE id = ?) ORDER BY n""",
            (entry.path, entry.id),
        )
        return [Event(sha, date, author, Change(*change)) for sha, date, author, *change in rows]

    def edited_since(self, day: str) -> list[str]:
        """The paths, of the latest edits first. It looks no further back than a busy week can reach."""
        query = """SELECT DISTINCT path FROM (SELECT * FROM events ORDER BY n DESC LIMIT 2000)
            WHERE date >= ? AND before NOT NULL AND after NOT NULL LIMIT 200"""
        return [row[0] for row in self.db.execute(query, (day,))]

    def deletions(self) -> list[tuple[str, str, str]]:
        """The id, subject and text of every entry whose file was deleted at some time."""
        rows = self.db.execute("SELECT id, subject, text, max(n) FROM events WHERE id IS NOT NULL GROUP BY id")
        return [row[:3] for row in rows]

    def last_versions(self, ids: Sequence[str]) -> list[Entry]:
        rows = self.db.among("SELECT path, before, max(n) FROM events WHERE id IN (?) GROUP BY id", ids)
        return [entry for path, blob, _ in rows if (entry := self.version(path, blob))]


def with_history(workspace: Workspace, work: Callable[[History], T]) -> T:
    return caught_up(workspace, "history", lambda: History(workspace), work)
