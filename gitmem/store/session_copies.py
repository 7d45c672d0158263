"""The copies of what was said in one folder of transcripts, and how far each transcript has been read.

The markdown says which turns are there. The database only saves reading it: after a crash, or if it is damaged, it
learns them from the files again, so that reading a transcript a second time doubles nothing.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, NamedTuple

from gitmem.core import turns
from gitmem.core.collections import SESSIONS_FOLDER, is_session
from gitmem.core.text import digest, one_line, printable
from gitmem.core.tombstones import Tombstones
from gitmem.core.turns import Turn
from gitmem.store import files, sessions, tombstones
from gitmem.store.database import Cache
from gitmem.store.workspace import Workspace

FULL_BYTES = 64_000  # a file is indexed again whole when it grows
_SCHEMA = """
CREATE TABLE cursors (name TEXT PRIMARY KEY, cursor TEXT);
CREATE TABLE seen (turn INTEGER PRIMARY KEY);
CREATE TABLE flushed (path TEXT PRIMARY KEY, size INT)"""
_HEADER = "<!-- gitmem:session:start -->\n{} session {}\n<!-- gitmem:session:end -->\n\n"  # which is not indexed


class Origin(NamedTuple):
    host: str
    folder: str  # of the transcripts

    @property
    def copies(self) -> str:
        return f"{SESSIONS_FOLDER}/{_number(*self)}"


def origins(workspace: Workspace) -> list[Origin]:
    """Those that there are copies from."""
    found = []
    for file in sorted(files.inside(workspace.root, SESSIONS_FOLDER).glob("*/origin.json")):
        with suppress(ValueError, TypeError):
            found.append(Origin(*json.loads(files.read(file) or b"")))
    return found


def paths(workspace: Workspace, origin: Origin, session: str | None = None) -> list[str]:
    """Oldest first."""
    pattern = f"{origin.copies}/*/*-{_number(session) if session else '*'}-*.md"
    found = (file.relative_to(workspace.root).as_posix() for file in workspace.root.glob(pattern))
    return sorted(filter(is_session, found))


def delete(workspace: Workspace, origin: Origin) -> None:
    from shutil import rmtree

    with workspace.lock("sessions"):
        folder = files.inside(workspace.root, origin.copies)
        waiting = sessions.queue(workspace).items()
        sessions.drop(
            workspace, ((path, key) for path, keys in waiting for key in keys if path.startswith(origin.copies))
        )
        with suppress(FileNotFoundError):
            rmtree(folder if origins(workspace) != [origin] else folder.parent)


@contextmanager
def opened(workspace: Workspace, origin: Origin) -> Iterator["Copies"]:
    with workspace.lock("sessions"):
        folder = files.inside(workspace.root, origin.copies)
        if not (folder / "origin.json").exists():
            _write(workspace, f"{origin.copies}/origin.json", json.dumps(origin).encode())
        with sessions.database(folder / "read.sqlite", _SCHEMA) as db:
            yield Copies(workspace, origin, db)


class Copies:
    def __init__(self, workspace: Workspace, origin: Origin, db: Cache) -> None:
        self.workspace, self.origin, self.db = workspace, origin, db

    def cursors(self) -> dict[str, list[Any]]:
        return {name: json.loads(cursor) for name, cursor in self.db.execute("SELECT * FROM cursors")}

    def cursor(self, name: str) -> list[Any]:
        row = self.db.execute("SELECT cursor FROM cursors WHERE name = ?", (files.display_name(name),)).fetchone()
        return list(json.loads(row[0])) if row else []

    def add(self, name: str, session: str, said: Iterable[Turn], cursor: Sequence[object]) -> int:
        """Write the turns that are new, and move the transcript's cursor. Returns how many those were."""
        if self.db.recall("in step") != "yes":
            self._learn_from_files()
        self.db.remember("in step", "no")
        self.db.commit()
        days: dict[str, list[bytes]] = defaultdict(list)
        gone = tombstones.load(self.workspace.root)
        for turn in said:
            # By its id, which holds in any time zone, and by its time, which holds when a copy has new ids.
            is_known = turn.id and not self._see(turn.id, turn.text)
            if not is_known and (section := turns.render(turn)) and self._see(section):
                days[turn.time.date().isoformat()].append(_without(gone, section).encode())
        for day, sections in days.items():
            self._append(session, day, sections)
        self.db.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?)", (files.display_name(name), json.dumps(cursor)))
        self.db.remember("in step", "yes")
        self.db.commit()
        return sum(map(len, days.values()))

    def unflushed(self, session: str) -> dict[str, tuple[int, bytes]]:
        """The files that have grown since the session's last flush: their size then, and their content now."""
        found = {}
        for path in paths(self.workspace, self.origin, session):
            (size,) = self.db.execute("SELECT size FROM flushed WHERE path = ?", (path,)).fetchone() or (0,)
            if (now := (self.workspace.root / path).stat().st_size) != size:
                found[path] = size if size < now else 0, sessions.read(self.workspace, path)
        return found

    def mark_flushed(self, sizes: Iterable[tuple[str, int]]) -> None:
        self.db.executemany("INSERT OR REPLACE INTO flushed VALUES (?, ?)", sizes)
        self.db.commit()

    def _see(self, *turn: str) -> bool:
        """Whether it is new."""
        number = int(digest(*turn, size=15), 16)
        return self.db.execute("INSERT OR IGNORE INTO seen VALUES (?)", (number,)).rowcount > 0

    def _learn_from_files(self) -> None:
        for path in paths(self.workspace, self.origin):
            for section in turns.sections(sessions.read(self.workspace, path).decode(errors="replace")):
                self._see(section)

    def _append(self, session: str, day: str, sections: list[bytes]) -> None:
        def name(number: int) -> str:
            return f"{self.origin.copies}/{day[:7]}/{day}-{_number(session)}-{number:03}.md"

        header = _HEADER.format(self.origin.host, printable(one_line(session))).encode()
        last = next(number for number in count(1) if not (self.workspace.root / name(number + 1)).exists())
        parts = {last: sessions.read(self.workspace, name(last)) or header}
        for section in sections:
            if len(parts[last]) >= FULL_BYTES:
                last += 1
            parts[last] = parts.get(last, header) + section
        for number, data in parts.items():
            _write(self.workspace, name(number), data)


def _without(gone: Tombstones | None, section: str) -> str:
    """The host's transcript still has what was forgotten."""
    if not gone:
        return section
    return "\n".join(line for line in section.split("\n") if not (line.startswith("- ") and gone.has_words(line[2:])))


def _write(workspace: Workspace, path: str, data: bytes) -> None:
    """For the user's eyes only, as the hosts keep their transcripts."""
    file = files.inside(workspace.root, path)
    for folder in reversed(file.parents[: path.count("/") - 1]):
        if not folder.is_dir():
            workspace.local.chmod(0o700)  # the index there will have the same text
            folder.mkdir(0o700)
    files.write(file, data)
    file.chmod(0o600)


def _number(*parts: str) -> str:
    """Digits, as the words in a path are searched along with each line of its file."""
    return f"{int(digest(*parts), 16) % 10**9:09}"
