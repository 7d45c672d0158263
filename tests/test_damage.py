"""Files in `.memory/` that are deleted, cut short, zeroed or overwritten."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from model_server import completion

from gitmem import GitmemError
from gitmem.index import fulltext
from gitmem.ops import expansion, opening

HARMS = {
    "deleted": lambda data: None,
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "half zeroed": lambda data: (
        data[: len(data) // 4] + bytes(len(data) // 2) + data[len(data) // 4 + len(data) // 2 :]
    ),
    "noise": lambda data: random.Random(1).randbytes(len(data)),
}


@pytest.fixture
def filled(ws):
    ws.write("memory/2026-01-01.md", "- Fact(db:port): The port is 5432.\n- the zebra came by\n")
    ws.day(2, "Fact(db:port): The port is 5433.")
    ws.memory.reindex()
    ws.found("port", count_access=True)
    return ws


def harm(file, name):
    data = HARMS[name](file.read_bytes())
    file.unlink() if data is None else file.write_bytes(data)


def counts(place):
    with closing(sqlite3.connect(place.root / ".memory/access.sqlite")) as db:
        return dict(db.execute("SELECT entry_key, access_count FROM access_metrics"))


def test_each_file_of_each_cache_is_made_again(filled, tmp_path):
    def answers():
        return filled.found('"the zebra" port', count_access=False), filled.memory.log("db"), filled.memory.review()

    expected, counted, local = answers(), counts(filled), filled.root / ".memory"
    shutil.copytree(local, tmp_path / "whole")
    caches = [local / f"{name}.sqlite" for name in ("catalog", "committed", "history")]
    parts = [file for file in sorted((local / "tantivy").iterdir()) if file.stat().st_size]
    assert len(parts) >= 7
    names = list(HARMS)
    cases = [(file, name) for file in caches for name in names]
    cases += [(file, name) for n, file in enumerate(parts) for name in (names[n % len(names)], "half zeroed")]
    for file, name in cases:
        shutil.rmtree(local)
        shutil.copytree(tmp_path / "whole", local)
        harm(file, name)
        assert answers() == expected and counts(filled) == counted, (file.name, name)


def test_a_commit_and_a_search_after_an_index_file_is_cut_to_nothing(filled):
    counted = counts(filled)
    for file in (next(filled.root.glob(".memory/tantivy/*.idx")), filled.root / ".memory/committed.sqlite"):
        harm(file, "empty")
    assert "learned 1" in filled.day(3, "Lesson: Feed the zebra.")
    assert len(filled.committed_entries()) == 1
    assert "Feed the zebra." in filled.found("zebra", count_access=False)
    assert "rebuilding the search index" in filled.warnings[0] and counts(filled) == counted


def test_a_rebuild_that_fails_is_an_error_and_shows_in_status(filled, monkeypatch):
    def refuse(folder):
        raise ValueError("no index today")

    monkeypatch.setattr(fulltext, "open_index", refuse)
    with pytest.raises(GitmemError, match="could not be rebuilt: no index today"):
        filled.found("port")
    assert "could not be rebuilt" in filled.memory.status().problems[0].message


def test_a_damaged_access_table_is_set_aside_each_time_and_its_readable_rows_are_kept(filled):
    table, entry = filled.root / ".memory/access.sqlite", filled.entry("The port is 5433.")
    with closing(sqlite3.connect(table)) as db, db:
        db.executemany("INSERT INTO access_metrics VALUES (?, 7, NULL)", ((f"entry:{n:016x}",) for n in range(2000)))
    kept = []
    for name in ("cut", "noise", "zeroed"):
        harm(table, name)
        kept.append(table.read_bytes())
        assert filled.found("port", count_access=True) == [entry.text]
        assert "was damaged and is kept as access.sqlite.damaged-" in filled.warnings[-1]
        assert (500 < len(counts(filled)) < 2000 and counts(filled)[entry.id] == 2) == (name == "cut")
    assert [file.read_bytes() for file in sorted(table.parent.glob("access.sqlite.damaged-*"))] == kept
    assert counts(filled) == {entry.id: 1}


def test_kept_wordings_that_are_damaged_are_asked_for_again(ws, model):
    def ask():
        with opening.opened(ws.root) as workspace:
            return expansion.wordings(workspace, "which port?")

    model.script = [completion('{"queries": ["port number"]}')] * 2
    assert ask() == ask() == ["port number"] and len(model.requests) == 1
    file = ws.root / ".memory/wordings.sqlite"
    file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\0"))
    assert ask() == ask() == ["port number"] and len(model.requests) == 2
