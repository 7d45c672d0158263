"""Many files at once: workers, and a cache that is filled without its indexes."""

import os
import sqlite3
from contextlib import closing
from functools import partial

import pytest

import gitmem
from gitmem.index import building
from gitmem.store import workers


def with_pid(number):
    return number, os.getpid()


def dying_in_a_worker(parent, number):
    if number == 5 and os.getpid() != parent:
        os._exit(1)
    return number


def test_workers_give_their_results_in_order():
    with workers.mapped(with_pid, range(9), 2) as results:
        numbers, pids = zip(*results, strict=True)
    assert numbers == tuple(range(9)) and len(set(pids) - {os.getpid()}) == 2


def test_what_a_worker_fails_to_give_is_worked_out_in_its_place():
    with workers.mapped(partial(dying_in_a_worker, os.getpid()), range(9), 2) as results:
        assert list(results) == list(range(9))
    with pytest.raises(ValueError, match="'x'"), workers.mapped(int, ["1", "x"], 2) as results:
        list(results)


def catalog(ws):
    with closing(sqlite3.connect(ws.root / ".memory/catalog.sqlite")) as db:
        chunks = "SELECT path, line, text, key FROM chunks c JOIN files f ON f.id = c.id >> 24"
        queries = chunks, "SELECT * FROM entries", "SELECT key, day FROM passages", "SELECT name FROM sqlite_master"
        return [sorted(db.execute(query)) for query in queries]


def test_a_build_by_workers_that_is_interrupted_ends_as_a_plain_one(labelled, monkeypatch):
    for day in range(1, 13):
        labelled.write(
            f"memory/2026-01-{day:02}.md", f"# Day\n\n- Fact(herd:{day % 3}): {day} walruses.\n- Fog {day}\n"
        )
    labelled.commit()
    labelled.memory.reindex()
    plain, hits = catalog(labelled), labelled.found("walruses")

    def interrupt(what, done, total):
        if what == "Indexing" and done == 15:
            raise KeyboardInterrupt

    monkeypatch.setattr(building, "MANY", 5)
    monkeypatch.setattr(building, "BATCH", 10)
    monkeypatch.setattr(workers, "available", lambda: 2)
    with pytest.raises(KeyboardInterrupt):
        gitmem.Memory(labelled.root, on_progress=interrupt).reindex()
    assert ("entries_id",) not in catalog(labelled)[3]
    assert (sorted(labelled.found("walruses")), catalog(labelled)) == (sorted(hits), plain) and len(hits) == 3
