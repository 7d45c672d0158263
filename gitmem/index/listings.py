"""Telling quickly that many files are as they were. Any write moves a file's ctime, and so the sum of them.

A folder's files are kept in parts, each with that sum. Checking one is three times quicker than comparing its files.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby

from gitmem.core.ledger import LEDGER
from gitmem.store.database import Cache

SCHEMA = """
CREATE TABLE listings (id INTEGER PRIMARY KEY, folder TEXT, names BLOB, total TEXT);
CREATE INDEX listings_folder ON listings (folder);
"""
PART = 256  # files


class Listings:
    def __init__(self, db: Cache, place: Callable[[str], str]) -> None:
        self.db, self._place = db, place
        self._dropped: list[int] = []
        self._added: list[tuple[str, bytes, str]] = []

    def touched(self, after: int = 0, most: int | None = None) -> tuple[set[str], int]:
        """The folders with a changed part among about `most` files, and the part to go on after; 0 at the end.

        Ledger files are never edited, so there the folder's own stamp always tells.
        """
        query = "SELECT * FROM listings WHERE id > ? AND folder NOT GLOB ? ORDER BY id"
        found, checked = set(), 0
        for number, folder, names, is_same in self._checked(query, after, LEDGER + "*"):
            if not is_same:
                found.add(folder)
            if most and (checked := checked + len(names)) >= most:
                return found, number
        return found, 0

    def untouched(self, folder: str) -> set[str]:
        """For a folder that is being listed: the names in its full parts that are as they were. The others go."""
        kept: list[bytes] = []
        for number, _, names, is_same in self._checked("SELECT * FROM listings WHERE folder = ?", folder):
            if is_same and len(names) == PART:
                kept += names
            else:
                self._dropped.append(number)
        return set(os.fsdecode(b"/".join(kept)).split("/")) if kept else set()

    def drop(self, folder: str) -> None:
        self._dropped += (row[0] for row in self.db.execute("SELECT id FROM listings WHERE folder = ?", (folder,)))

    def add(self, folder: str, times: Mapping[str, int | None]) -> None:
        """By name, the ctime; None for a file that may still change without moving it."""
        names = sorted(times)
        for part in (names[start : start + PART] for start in range(0, len(names), PART)):
            known = [time for name in part if (time := times[name]) is not None]
            total = str(sum(known)) if len(known) == len(part) else ""
            self._added.append((folder, os.fsencode("/".join(part)), total))

    def save(self) -> None:
        if self._dropped or self._added:
            self.db.executemany("DELETE FROM listings WHERE id = ?", zip(self._dropped))
            self.db.executemany("INSERT INTO listings VALUES (NULL, ?, ?, ?)", self._added)

    def _checked(self, query: str, *values: object) -> Iterator[tuple[int, str, list[bytes], bool]]:
        for folder, rows in groupby(self.db.execute(query, values), key=lambda row: row[1]):
            try:
                handle = os.open(self._place(folder), os.O_RDONLY)
            except OSError:
                yield from ((number, folder, [], False) for number, *_ in rows)
                continue
            try:
                for number, _, joined, total in rows:
                    yield number, folder, (names := joined.split(b"/")), total == _total(handle, names)
            finally:
                os.close(handle)


def _total(folder: int, names: list[bytes]) -> str | None:
    try:
        return str(sum([os.lstat(name, dir_fd=folder).st_ctime_ns for name in names]))
    except OSError:
        return None
