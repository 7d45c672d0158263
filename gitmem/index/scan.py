"""Which memory files have changed on disk since the index last looked.

A small workspace is checked file by file on every use. In a large one that would cost more than the search, so
between full checks only these are looked at: folders whose listing changed (new, deleted and replaced files, which is
how git and most editors write), files that commits touched, and the files most likely to be edited. In a very large
one, the full check is spread over several uses.
"""

import os
import stat
import time
from collections.abc import Iterable

from gitmem.core.collections import CORE_FILES
from gitmem.core.problems import Problem
from gitmem.git.repo import GitError
from gitmem.index import listings
from gitmem.store import files
from gitmem.store.database import Cache
from gitmem.store.workspace import Workspace

ALWAYS_CHECKED_FILES = 5_000
FULL_CHECK_SECONDS = 60
MOST_AT_ONCE = 20_000  # files of a full check
SCHEMA = f"""{listings.SCHEMA}CREATE TABLE files (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, folder TEXT, role TEXT, stamp, mtime, day, digest, collection TEXT,
    private INT
);
CREATE INDEX files_private ON files (path) WHERE private;
CREATE INDEX files_folder ON files (folder, path, stamp);
CREATE INDEX files_mtime ON files (role, mtime);
CREATE INDEX files_day ON files (role, day);
CREATE TABLE folders (path TEXT PRIMARY KEY, stamp TEXT, problems TEXT);
"""
_LIKELY = """
SELECT * FROM (SELECT path FROM files WHERE role = 'note' ORDER BY mtime DESC LIMIT 200) UNION
SELECT * FROM (SELECT path FROM files WHERE role = 'note' ORDER BY day DESC LIMIT 60) UNION
SELECT * FROM (SELECT path FROM files WHERE role = 'document' ORDER BY mtime DESC LIMIT 100) UNION
SELECT * FROM (SELECT path FROM files WHERE role = 'entry' ORDER BY mtime DESC LIMIT 100)
"""


def stamp(info: os.stat_result) -> str:
    return f"{info.st_mtime_ns} {info.st_ctime_ns} {info.st_size}"


def settled_stamp(info: os.stat_result, looked_at: int) -> str:
    """Empty, so that it is looked at again, for a file that could change once more within the same clock tick."""
    tick = 2_000_000_000 if info.st_ctime_ns % 1_000_000_000 == 0 else 15_000_000
    return stamp(info) if abs(looked_at - info.st_ctime_ns) > tick else ""


class Scan:
    def __init__(self, workspace: Workspace, db: Cache) -> None:
        self.workspace, self.db, self.started = workspace, db, time.time_ns()
        self._root = f"{workspace.root}/"
        self.changed: dict[str, tuple[str, int] | None] = {}  # the stamp and mtime to keep; None if it is gone
        self.is_full = False  # whether every file was checked
        self._folders: dict[str, tuple[str, str] | None] = {}
        self._listings = listings.Listings(db, self._place)
        self._notes: dict[str, str | None] = {}

    def run(self, *, thorough: bool) -> None:
        """`thorough` checks every file whatever the size of the workspace."""
        size = int(self.db.recall("files") or 0)
        committed = self._committed_since() if size > ALWAYS_CHECKED_FILES else None
        if committed is None or thorough:
            self.is_full = True
            self._walk(self._listings.touched()[0])
            self._check([*CORE_FILES, *(committed or [])])
            self._notes |= {"checked": str(self.started / 1e9), "turn": "0"} if size > ALWAYS_CHECKED_FILES else {}
        else:
            self._walk(self._take_turn(size))
            self._check([*CORE_FILES, *committed, *(row[0] for row in self.db.execute(_LIKELY))])

    def _take_turn(self, size: int) -> set[str]:
        """The next share of a full check, if it is due. Returns the folders in which that found a change."""
        turns = -(-size // MOST_AT_ONCE)
        if 0 <= time.time() - float(self.db.recall("checked") or 0) < FULL_CHECK_SECONDS / turns:
            return set()
        after, most = (int(self.db.recall("turn") or 0), size // turns + 1) if turns > 1 else (0, None)
        touched, last = self._listings.touched(after, most)
        self._notes |= {"checked": str(self.started / 1e9), "turn": str(last)}
        return touched

    def differ(self, paths: Iterable[str]) -> bool:
        """Whether one of these files has changed since it was indexed."""
        self._check(paths)
        query = "SELECT 1 FROM files WHERE path IN (?) AND stamp != ''"
        return any(self.db.among(query, [*self.changed]))

    def times(self, path: str) -> tuple[str, int] | None:
        return self.changed[path]

    def _note_change(self, path: str, info: os.stat_result | None) -> None:
        self.changed[path] = (settled_stamp(info, self.started), min(info.st_mtime_ns, self.started)) if info else None

    def save(self) -> None:
        """Call this once the changed files are indexed."""
        for path, state in self._folders.items():
            self.db.execute("DELETE FROM folders WHERE path = ?", (path,))
            if state:
                self.db.execute("INSERT INTO folders VALUES (?, ?, ?)", (path, *state))
        self._listings.save()
        if self.changed:
            self._notes["files"] = str(
                self.db.execute("SELECT count(*) FROM files WHERE role != 'ledger'").fetchone()[0]
            )
        for key, value in self._notes.items():
            self.db.remember(key, value)

    def _committed_since(self) -> list[str] | None:
        """The paths that differ between HEAD and the HEAD of the last scan, or None if that cannot be told."""
        repo, old = self.workspace.repo, self.db.recall("commit")
        if old == (head := repo.head()):
            return []
        self._notes["commit"] = head
        try:
            changes = repo.diff(old, head, self.workspace.sources.pathspecs()) if old else None
        except GitError:
            return None
        return None if changes is None else [change.path.removeprefix(self.workspace.prefix) for change in changes]

    def _walk(self, touched: set[str]) -> None:
        known = {path: (mark, problems) for path, mark, problems in self.db.execute("SELECT * FROM folders")}
        children: dict[str, list[str]] = {}
        for path in filter(None, known):
            children.setdefault(path.rpartition("/")[0], []).append(path)
        roots = self.workspace.sources.roots()
        todo, seen = list(roots), set()
        while todo:
            folder = todo.pop()
            try:
                info = os.lstat(place := self._place(folder))
            except OSError:
                continue
            if folder in seen:
                continue
            seen.add(folder)
            linked = folder in roots and os.path.realpath(place) != os.path.normpath(place)
            if known.get(folder, [""])[0] == stamp(info) and not linked and folder not in touched:
                todo += children.get(folder, [])
                continue
            problems = [f"{folder}\0{files.LINK}"] if linked else []
            todo += self._list(folder, problems, readable=not linked)
            state = (settled_stamp(info, self.started), "\0".join(problems))
            if state != known.get(folder):
                self._folders[folder] = state
        for folder in known.keys() - seen:
            self._list(folder, [], readable=False)
            self._folders[folder] = None

    def _place(self, path: str) -> str:
        return path if path.startswith("/") else self._root + path

    def _list(self, folder: str, problems: list[str], readable: bool) -> list[str]:
        """Compare the files in one folder with the catalog, and return the folders in it."""
        start, role, folders = folder and folder + "/", self.workspace.sources.role, []
        try:
            items = list(os.scandir(self._place(folder))) if readable else []
        except OSError as error:
            problems.append(f"{folder}\0cannot be read: {error.strerror}")
            items = []
        known, same = self._to_compare(folder, items)
        times: dict[str, int | None] = {}
        for item in (item for item in items if item.name not in same):
            path = start + item.name
            if item.is_file(follow_symlinks=False) and (path in known or (role(path) and files.has_usable_name(path))):
                try:
                    info = item.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                times[item.name] = info.st_ctime_ns if settled_stamp(info, self.started) else None
                if known.pop(path, None) != stamp(info):
                    self._note_change(path, info)
            elif (role(path) and path not in CORE_FILES[1:]) or (
                item.is_dir() and self.workspace.sources.reaches(path)
            ):
                if not files.has_usable_name(path):
                    problems.append(f"{files.display_name(path)}\0{files.BAD_NAME}")
                elif item.is_symlink():
                    problems += [] if self._is_alias(item.path) else [f"{path}\0{files.LINK}"]
                elif item.is_dir():
                    folders.append(path)
        self.changed |= dict.fromkeys(known)
        self._listings.add(folder, times)
        return folders

    def _to_compare(self, folder: str, items: list[os.DirEntry[str]]) -> tuple[dict[str, str], set[str]]:
        """The stamps by path of the files that may have changed, and the names of those that have not."""
        if len(items) <= listings.PART:
            self._listings.drop(folder)
        same = self._listings.untouched(folder) if len(items) > listings.PART else set()
        query = "SELECT path, stamp FROM files WHERE folder = ?"
        if not same:
            return dict(self.db.execute(query, (folder,))), same
        start = folder and folder + "/"
        paths = self.db.execute("SELECT path FROM files WHERE folder = ?", (folder,))
        others = [path for (path,) in paths if path[len(start) :] not in same]
        return dict(self.db.among("SELECT path, stamp FROM files WHERE path IN (?)", others)), same

    def _is_alias(self, link: str) -> bool:
        """A link such as `today.md` hides nothing, because its target is indexed."""
        target = os.path.realpath(link).removeprefix(self._root)
        return os.path.isfile(link) and bool(self.workspace.sources.role(target))

    def _check(self, paths: Iterable[str]) -> None:
        """Files that the walk has not reported, one by one. Only those at the top can be new to the catalog here."""
        wanted = [path for path in paths if path not in self.changed and files.has_usable_name(path)]
        known = dict(self.db.among("SELECT path, stamp FROM files WHERE path IN (?)", wanted))
        for path in wanted:
            if path in known or (path in CORE_FILES and self.workspace.sources.role(path)):
                try:
                    info = os.lstat(self._place(path))
                except OSError:
                    info = None
                if info and not stat.S_ISREG(info.st_mode):
                    info = None
                if (info and stamp(info)) != known.get(path):
                    self._note_change(path, info)


def folders(db: Cache) -> list[str]:
    return [row[0] for row in db.execute("SELECT path FROM folders")]


def problems(workspace: Workspace, db: Cache) -> list[Problem]:
    """What the walk had to pass over: links, unusable names and unreadable folders."""
    fields = [
        part for row in db.execute("SELECT problems FROM folders WHERE problems != ''") for part in row[0].split("\0")
    ]
    found = [Problem(path, None, message) for path, message in zip(fields[::2], fields[1::2], strict=True)]
    if not workspace.revision and (workspace.root / "MEMORY.md").is_symlink() and "" not in workspace.settings.notes:
        found.append(Problem("MEMORY.md", None, files.LINK))
    return found
