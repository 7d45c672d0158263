"""Entry files and ledger files as tables. One copy follows HEAD, for extraction, and one the working tree."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from gitmem.core import clues, ledger
from gitmem.core.entry import Entry
from gitmem.core.ledger import Pair, Reading, Record, Row
from gitmem.core.problems import Problem, Unreadable
from gitmem.core.text import fingerprint
from gitmem.store.database import Cache
from gitmem.store.leads import Leads

T = TypeVar("T")
SCHEMA = """
CREATE TABLE entries (path TEXT PRIMARY KEY, id TEXT, subject TEXT, said TEXT, day, incomplete, line, last, fields);
CREATE INDEX entries_id ON entries (id);
CREATE INDEX entries_subject ON entries (subject);
CREATE INDEX entries_said ON entries (said);
CREATE INDEX entries_incomplete ON entries (path) WHERE incomplete;
CREATE TABLE links (older TEXT, path TEXT, PRIMARY KEY (older, path)) WITHOUT ROWID;
CREATE INDEX links_path ON links (path);
CREATE TABLE broken (path TEXT PRIMARY KEY, id TEXT);
CREATE TABLE problems (path TEXT, line INT, message TEXT);
CREATE INDEX problems_path ON problems (path);
CREATE TABLE ledgers (id INTEGER PRIMARY KEY, path TEXT UNIQUE);
CREATE TABLE rows (
    id INTEGER PRIMARY KEY, outcome, key TEXT, date, extractor, path, line, entry TEXT, said TEXT, content
);
CREATE INDEX rows_key ON rows (key);
CREATE INDEX rows_entry ON rows (entry) WHERE entry IS NOT NULL;
CREATE INDEX rows_said ON rows (said) WHERE said IS NOT NULL;
CREATE TABLE readings (file INT, path TEXT, number INT, blob TEXT, extractor TEXT);
CREATE INDEX readings_path ON readings (path, number);
CREATE TABLE pairs (file INT, relation TEXT, first TEXT, second TEXT, chance INT);
CREATE INDEX pairs_first ON pairs (first);
CREATE INDEX pairs_second ON pairs (second);
"""
MAX_KEPT = 60_000
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_ROW_BITS = 32  # the id of a row is the number of its file, and then its position there
_DRAFT = 1 << 62  # the rows of a draft come after all of those
_NEXT_ROW = "SELECT max(id) + 1 FROM rows"
_AT_COMMIT = "extractor NOT LIKE 'model/%' AND extractor NOT LIKE 'meaning/%'"
WEIGHT = ("json_extract(fields, '$.pinned')", "json_extract(fields, '$.importance')", "day")


def report(db: Cache, path: str, problems: Iterable[Problem]) -> None:
    """Replace what is known to be wrong with a file."""
    db.execute("DELETE FROM problems WHERE path = ?", (path,))
    insert(db, "problems", [(path, problem.line, problem.message) for problem in problems])


def insert(db: Cache, table: str, rows: Sequence[Sequence[object]]) -> None:
    if rows:
        db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?{', ?' * (len(rows[0]) - 1)})", rows)


def rows_of(entry: Entry, incomplete: bool, lines: tuple[int, int]) -> dict[str, list[tuple[object, ...]]]:
    """By table."""
    fields = _as_json({name: value for name, value in vars(entry).items() if value or value == 0})
    row = entry.path, entry.id, entry.subject, fingerprint(entry.text), (entry.valid_from or "9")[:10], int(incomplete)
    return {"entries": [(*row, *lines, fields)], "links": [(older, entry.path) for older in entry.supersedes]}


class Entries:
    """Entries as their files state them. This is the `Links` that the lifecycle reads."""

    def __init__(self, db: Cache, leads: Leads | None = None) -> None:
        self.db, self.leads = db, leads
        self._parsed: dict[str, Entry] = {}
        self._derived: dict[tuple[str, str], Any] = {}  # a search walks the same chains many times

    def load(self, path: str, data: bytes) -> Entry | None:
        """Take in a file that is not here yet. One that cannot be read is reported, and gives None."""
        from gitmem.core import entryfile

        try:
            file = entryfile.parse(path, data)
        except Unreadable as error:
            self.db.execute("INSERT INTO broken VALUES (?, ?)", (path, entryfile.salvage_id(data)))
            report(self.db, path, [error.at(path)])
            return None
        self.add(file.entry, bool(file.missing), file.lines)
        if file.problems:
            report(self.db, path, file.problems)
        return file.entry

    def put(self, entry: Entry) -> None:
        old = self._parsed.get(entry.path)
        is_new = not old or (old.text, old.subject, old.valid_from) != (entry.text, entry.subject, entry.valid_from)
        self.remove(entry.path, with_leads=is_new)
        self.add(entry, False, (1, 1), with_leads=is_new)
        self._parsed[entry.path] = entry

    def add(self, entry: Entry, incomplete: bool, lines: tuple[int, int], *, with_leads: bool = True) -> None:
        self._derived.clear()
        for table, rows in rows_of(entry, incomplete, lines).items():
            insert(self.db, table, rows)
        if self.leads and with_leads:
            self.leads.add(entry.path, entry.valid_from, clues.of(entry.text, entry.subject))

    def remove(self, path: str, *, with_leads: bool = True) -> None:
        self._parsed.pop(path, None)
        self._derived.clear()
        if self.leads and with_leads:
            self.leads.remove(path)
        for table in ("entries", "links", "broken"):
            self.db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))

    def lighten(self, most: int = MAX_KEPT) -> None:
        """So that a server does not grow with all that it has ever found."""
        if len(self._parsed) + len(self._derived) > most:
            self._parsed.clear()
            self._derived.clear()

    def derived(self, what: str, entry: Entry, work_out: Callable[[], T]) -> T:
        """Something about an entry that holds until any entry changes. Only that of the table's own is kept."""
        return self._once(what, entry.path, work_out) if self._parsed.get(entry.path) is entry else work_out()

    def _once(self, what: str, name: str, work_out: Callable[[], T]) -> T:
        if (what, name) not in self._derived:
            self._derived[what, name] = work_out()
        found: T = self._derived[what, name]
        return found

    def _select(self, where: str, *values: object) -> list[Entry]:
        rows = self.db.execute(f"SELECT path, fields FROM entries WHERE {where} ORDER BY path", values)
        return [self._parsed.get(path) or self._parse(path, fields) for path, fields in rows]

    def _parse(self, path: str, fields: str) -> Entry:
        values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in json.loads(fields).items()}
        entry = self._parsed[path] = Entry(**values)
        return entry

    def all(self) -> list[Entry]:
        return self._select("1")

    def all_with_links(self) -> list[Entry]:
        """For whoever will follow the links of each, which then takes no more queries."""
        found = self.all()
        self._derived |= {("id", entry.id): entry for entry in reversed(found)}
        self._derived |= {("claimants", entry.id): [] for entry in found}
        for entry in found:
            for older in dict.fromkeys(entry.supersedes):
                self._derived.get(("claimants", older), []).append(entry)
        return found

    def newest(self, limit: int | None) -> list[Entry]:
        """At least this many, and all of the day that they reach back to."""
        days = "SELECT day FROM entries ORDER BY day DESC LIMIT ?"
        return self._select(f"day >= (SELECT min(day) FROM ({days}))", min(limit or -1, 2**31))

    def by_weight(self) -> Iterator[Entry]:
        """The pinned ones, and then the most important and newest first. Only those that are taken are read."""
        order = ", ".join(f"{column} DESC" for column in WEIGHT)
        for path, fields in self.db.execute(f"SELECT path, fields FROM entries ORDER BY {order}"):
            yield self._parsed.get(path) or self._parse(path, fields)

    def dated(self, first: str, last: str) -> list[Entry]:
        return self._select("day BETWEEN ? AND ?", first, last)

    def at(self, path: str) -> Entry | None:
        return self._parsed.get(path) or next(iter(self._select("path = ?", path)), None)

    def get(self, entry_id: str) -> Entry | None:
        return self._once("id", entry_id, lambda: next(iter(self._select("id = ?", entry_id)), None))

    def with_id_prefix(self, prefix: str) -> list[Entry]:
        return self._select("id >= ? AND id < ?", prefix, prefix + "\U0010ffff")

    def on_subject(self, subject: str) -> list[Entry]:
        return self._select("subject = ?", subject)

    def with_subject_prefix(self, prefix: str) -> list[Entry]:
        return self._select("subject >= ? AND subject < ?", prefix, prefix + "\U0010ffff")

    def saying(self, said: str) -> list[Entry]:
        return self._select("said = ?", said)

    def incomplete(self) -> list[Entry]:
        return self._select("incomplete")

    def claimants(self, entry_id: str) -> list[Entry]:
        where = "path IN (SELECT path FROM links WHERE older = ?)"
        return [*self._once("claimants", entry_id, lambda: self._select(where, entry_id))]

    def is_broken(self, entry_id: str) -> bool:
        return self.db.execute("SELECT 1 FROM broken WHERE id = ?", (entry_id,)).fetchone() is not None

    def is_gone(self, entry_id: str) -> bool:
        """No file has this id, not even one that cannot be read."""
        return not self.get(entry_id) and not self.is_broken(entry_id)

    def lines(self, path: str) -> tuple[int, int]:
        query = "SELECT line, last FROM entries WHERE path = ?"
        first, last = self._once("lines", path, lambda: self.db.execute(query, (path,)).fetchone())
        return first, last

    def sharing_an_id(self) -> list[Entry]:
        return self._select("id IN (SELECT id FROM entries GROUP BY id HAVING count(*) > 1)")


class Ledger:
    def __init__(self, db: Cache, leads: Leads | None = None) -> None:
        self.db, self.leads = db, leads

    def load(self, path: str, data: bytes) -> None:
        """Take in a file that is not here yet."""
        try:
            self.add(ledger.parse(data), path)
        except Unreadable as error:
            report(self.db, path, [error.at(path)])

    def add(self, records: Sequence[Record], path: str | None = None) -> None:
        """Those of a file, or of a draft."""
        file = self.db.execute("INSERT INTO ledgers (path) VALUES (?)", (path,)).lastrowid if path else None
        rows = [record for record in records if type(record) is Row]
        first = file << _ROW_BITS if file else max(_DRAFT, self.db.execute(_NEXT_ROW).fetchone()[0] or 0)
        insert(self.db, "rows", [(number, *row[:-1]) for number, row in enumerate(rows, first) if row.entry])
        # Nearly all are of this sort, and binding a None takes Python longer than SQLite takes for the row.
        self.db.executemany(
            "INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?, 0, NULL, NULL, NULL)",
            [(number, *row[:5]) for number, row in enumerate(rows, first) if not row.entry],
        )
        insert(self.db, "readings", [(file, *record) for record in records if type(record) is Reading])
        insert(self.db, "pairs", [(file, *record) for record in records if type(record) is Pair])
        for row in rows:
            if row.clues and self.leads:
                self.leads.add(row.key, row.date, row.clues, passed=True)

    def remove(self, path: str) -> None:
        report(self.db, path, [])
        if file := self.db.execute("SELECT id FROM ledgers WHERE path = ?", (path,)).fetchone():
            span = file[0] << _ROW_BITS, (file[0] + 1) << _ROW_BITS
            if self.leads:
                query = "SELECT key FROM rows WHERE id >= ? AND id < ? AND entry IS NULL"
                for (key,) in self.db.execute(query, span).fetchall():
                    self.leads.remove(key)
            self.db.execute("DELETE FROM rows WHERE id >= ? AND id < ?", span)
            for table in ("readings", "pairs"):
                self.db.execute(f"DELETE FROM {table} WHERE file = ?", file)
            self.db.execute("DELETE FROM ledgers WHERE id = ?", file)

    def by_key(self, keys: Iterable[str]) -> dict[str, list[Row]]:
        found: dict[str, list[Row]] = {}
        for row in _standing(self.db.among("SELECT * FROM rows WHERE key IN (?)", list(keys))):
            found.setdefault(row.key, []).append(row)
        return found

    def about(self, entry_id: str) -> list[Row]:
        return _standing(self.db.execute("SELECT * FROM rows WHERE entry = ?", (entry_id,)))

    def entries_made_from(self, said: str) -> list[str]:
        return [row[0] for row in self.db.execute("SELECT DISTINCT entry FROM rows WHERE said = ? ORDER BY 1", (said,))]

    def last_reading(self, path: str) -> Reading | None:
        """By the extractors that run at commit. Any other reading only marks one of these as done."""
        query = f"""SELECT path, number, blob, extractor FROM readings WHERE path = ? AND {_AT_COMMIT}
            ORDER BY number DESC, blob LIMIT 1"""
        return next(map(Reading._make, self.db.execute(query, (path,))), None)

    def readings(self, path: str) -> list[Reading]:
        """By the extractors that run at commit, in order."""
        query = f"""SELECT path, number, blob, max(extractor) FROM readings WHERE path = ? AND {_AT_COMMIT}
            GROUP BY number, blob ORDER BY number, blob"""
        return list(map(Reading._make, self.db.execute(query, (path,))))

    def forked(self) -> list[str]:
        """The notes that have more such readings than their last number says, as after a merge."""
        query = f"""SELECT path FROM readings WHERE {_AT_COMMIT}
            GROUP BY path HAVING count(DISTINCT number || ' ' || blob) > max(number)"""
        return [row[0] for row in self.db.execute(query)]

    def was_read(self, path: str, extractor: str, blob: str | None = None) -> bool:
        """In this version, or in any."""
        query = "SELECT 1 FROM readings WHERE path = ? AND extractor = ? AND blob = coalesce(?, blob)"
        return self.db.execute(query, (path, extractor, blob)).fetchone() is not None

    def kept_apart(self, entry_id: str) -> set[str]:
        return self.paired(entry_id, "apart")

    def paired(self, entry_id: str, relation: str) -> set[str]:
        query = "SELECT first, second FROM pairs WHERE (first = ?1 OR second = ?1) AND relation = ?2"
        return {other for pair in self.db.execute(query, (entry_id, relation)) for other in pair} - {entry_id}

    def suspected_after(self, names: Sequence[str]) -> dict[str, float]:
        """What may have replaced one of these, with the chance of that."""
        query = """SELECT second, max(CASE relation WHEN 'unsure' THEN 50 ELSE chance END) / 100.0 FROM pairs
            WHERE first IN (?) AND relation IN ('suspect', 'unsure') GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20"""
        return dict(self.db.among(query, names))

    def unanswered(self) -> list[tuple[str, str]]:
        """The ids of the unsure pairs that nobody has ruled on."""
        query = """SELECT DISTINCT first, second FROM pairs p WHERE relation = 'unsure' AND NOT EXISTS (
            SELECT 1 FROM pairs WHERE relation IN ('apart', 'settled')
            AND (first = p.first AND second = p.second OR first = p.second AND second = p.first)) ORDER BY 1, 2"""
        return self.db.execute(query).fetchall()


def _standing(found: Iterable[Any]) -> list[Row]:
    """Ledger files are never edited, so a `left` row cancels the restatement that it repeats."""
    rows = [Row(*row[1:]) for row in found]
    left = {(row.key, row.entry) for row in rows if row.outcome == "left"}
    return [row for row in rows if row.outcome not in ("left", "restated") or (row.key, row.entry) not in left]
