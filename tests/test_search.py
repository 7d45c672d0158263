import json
import os
import random
import sqlite3
import time
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gitmem.index import listings, scan

LINES = [
    "We are deploying the services nightly",
    "getHead returns the tip",
    "get_tail is slow",
    "get a head start on the tail end",
    "Fixed in #8968 at last",
    "Upgraded to v0.28.0",
    "Once ran v0.28.1 and 0 of 28 passed",
    "See ADR-0017 for the reason",
    "The ADR folder has 0017 files, ADR after ADR",
    "部署工具 使用蓝绿发布",
    "用Redis缓存会话",
    "Созвон с Глебом по средам, ёлка",
    "Meet at the Café Müller",
    "हिन्दी में लिखा",
    "Rewrote it in C++",
    "Rewrote it in C",
    "It is 4b825dc642cb6eb9a060e54bf8d69288fbee4904 there",
    "blue green rollout",
    "green and blue paint on the GitHub Actions logo",
    "She bought a kayak",
    "서버를 재시작했다",
]


@pytest.fixture
def notes(ws):
    for number, line in enumerate(LINES):
        ws.write(f"memory/note{number}.md", line + "\n")
    return ws


def test_words_identifiers_and_scripts(notes):
    wanted = {
        "deployed service": 0, "getHead": 1, "get_head": 1, "gethead": 1, "getTail": 2, "#8968": 4, "8968": 4,
        "v0.28.0": 5, "0.28.0": 5, "ADR-0017": 7, '"ADR-0017"': 7, "部署": 9, "部署工具 灰度方案": 9, "redis": 10,
        "缓存": 10, "созвоны": 11, "елка": 11, "cafe muller": 12, "हिन्दी": 13, "rewrote C++": 14,
        "4b825dc642cb6eb9a060e54bf8d69288fbee4904": 16, '"github actions"': 18, "What did she buy?": 19, "서버": 20,
    }  # fmt: skip
    assert {query: notes.found(query)[:1] for query in wanted} == {query: [LINES[n]] for query, n in wanted.items()}


def test_a_quoted_phrase_must_match_if_anything_holds_it(notes):
    assert notes.found('"blue green"') == notes.found("paint “blue green”") == ["blue green rollout"]
    assert notes.found('"rollout blue"') == []
    assert notes.found('kayak "no such phrase"') == ["She bought a kayak"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text() | st.lists(st.sampled_from([*'"()[]:-+*^~\\/ ', "AND", "a", "部", "what's", "\ud800"])).map("".join))
def test_any_text_is_a_valid_query(notes, text):
    assert all(found in LINES or found == "# Memory" for found in notes.found(text))
    assert notes.warnings == []


def test_a_hit_has_its_exact_lines_and_headings(ws):
    text = "# Ops\n\n## Database\n\nIntro.\n\n```sql\nSELECT 1;\n\nVACUUM;\n```\n\n| a | b |\n|---|---|\n| x | quux |\n"
    ws.write("memory/2026-01-01.md", text)
    fence, row = ws.json("search", "vacuum")[0], ws.json("search", "quux")[0]
    assert fence | {"score": 0} == {
        "type": "chunk", "path": "memory/2026-01-01.md", "line_start": 7, "line_end": 11, "score": 0,
        "text": "```sql\nSELECT 1;\n\nVACUUM;\n```", "heading": "Ops > Database", "date": "2026-01-01",
        "collection": "daily-notes", "stale_lines": [], "replaced_by": [],
        "context": None, "authoritative": False, "duplicates": [], "explain": None,
    }  # fmt: skip
    assert (row["line_start"], row["line_end"]) == (15, 15)
    assert "Intro." in ws.found("database")


def test_an_entry_and_its_source_lines_are_one_hit(ws):
    ws.day(1, "Fact: the cache is Redis")
    ws.day(2, "Fact: the cache is Redis")
    ws.write("memory/2026-01-01.md", "# Not committed yet\n\n- Fact: the cache is Redis\n")
    (hit,) = ws.json("search", "redis")
    assert (hit["type"], hit["source_path"], hit["collection"]) == ("entry", "memory/2026-01-01.md", "memory-bank")
    assert ws.memory.get(hit["path"], hit["line_start"], hit["line_end"]).text == hit["text"]
    assert hit["created_at"] == ws.git("log", "-1", "--format=%aI", "HEAD^").strip()


def test_what_was_replaced_does_not_pass_as_current(ws):
    ws.day(1, "Decision(sync): always rebase")
    ws.day(2, "Decision(sync): always rebase")
    ws.day(3, "Decision(sync): merge commits")
    assert ws.found("rebase") == ["merge commits"]
    assert ws.found("rebase", include_inactive=True) == ["merge commits", "always rebase"]
    chunks = ws.memory.search("rebase", type="chunk")
    assert [(hit.stale_lines, hit.replaced_by[0].text) for hit in chunks] == [((1,), "merge commits")] * 2
    assert "[no longer true]" in ws.gitmem("search", "rebase", "--type", "chunk").stdout
    ws.memory.retract(ws.entry("merge commits").id)
    assert (ws.found("merge"), ws.found("rebase")) == ([], ["always rebase"])


def test_a_long_chain_does_not_crowd_out_other_hits(ws):
    ws.day(1, *(f"Fact(queue): queue queue depth {n}" for n in range(600)))
    ws.day(2, "a much longer line that only in passing mentions the queue among many other words")
    assert len(ws.found("queue", limit=2)) == 2


def test_filters_apply_before_the_limit(ws):
    ws.write("memory/2026-02-01.md", "- cache cache\n" * 700)
    ws.write("memory/projects/atlas.md", "- Lesson: the cache lies\n")
    ws.day(1, "Fact(infra:cache): a cache of sorts", "Decision(infra:cachet): no cache", "the cache was slow")
    assert ws.found("cache", kind="fact") == ws.found("cache", subject="infra:cache") == ["a cache of sorts"]
    assert ws.found("cache", project="Atlas") == ["the cache lies"]
    assert (len(ws.found("cache", type="entry")), len(ws.found("cache", subject="infra"))) == (3, 2)
    assert len(ws.found("cache", since="2026-01-01", until="2026-01-01")) == 3
    assert [entry["text"] for entry in ws.json("list", "--kind", "decision", "--until", "2026-01-31")] == ["no cache"]


def test_relevance_comes_first_then_importance_recency_and_use(ws):
    def entry(name, text, importance=0.7, day="2026-01-01"):
        head = f"id: entry:{name}\nkind: fact\nsubject: {name}\nimportance: {importance}\nvalid_from: {day}"
        ws.write(f"bank/entries/{name}.md", f"---\n{head}\n---\n{text}\n")

    def first(query):
        return ws.memory.search(query, count_access=False)[0].entry.subject

    entry("aaaa", "alpha")
    entry("bbbb", "alpha", importance=0.95)
    entry("cccc", "alpha beta", importance=0.1, day="2020-01-01")
    entry("dddd", "gamma")
    entry("eeee", "gamma", day="2026-03-01")
    entry("ffff", "delta")
    entry("gggg", "delta")
    assert [first("alpha beta"), first("alpha"), first("gamma"), first("delta")] == ["cccc", "bbbb", "eeee", "ffff"]
    ws.memory.show("gggg")
    assert first("delta") == "gggg"


def accesses(place):
    with closing(sqlite3.connect(place.root / ".memory/access.sqlite")) as db:
        return db.execute("SELECT entry_key, access_count FROM access_metrics").fetchall()


def test_batch_prints_a_line_for_each_query_and_counts_nothing(ws):
    ws.day(1, "Fact: one")
    ws.found("one")
    out = ws.gitmem("search", "--batch", stdin="one\r\n\nnothing\n" + "x" * 3000 + "\none")
    assert [len(json.loads(line)) for line in out.stdout.splitlines()] == [1, 0, 0, 0, 1]
    assert "line 4" in out.stderr
    assert accesses(ws) == [(ws.entry("one").id, 1)]


@pytest.mark.parametrize("large", [False, True])
def test_results_follow_the_working_tree_at_once(ws, monkeypatch, large):
    monkeypatch.setattr(scan, "ALWAYS_CHECKED_FILES", 0 if large else 1000)
    ws.day(1, "Fact: aardvark")
    ws.git("branch", "old")
    assert ws.found("aardvark") == ws.found("aardvark") == ["aardvark"]
    ws.write("memory/new/folder/x.md", "badger\n")
    assert ws.found("badger") == ["badger"]
    ws.write("memory/new/folder/x.md", "beaver\n")
    assert (ws.found("badger"), ws.found("beaver")) == ([], ["beaver"])
    ws.day(2, "Fact: coyote")
    assert ws.found("coyote") == ["coyote"]
    ws.git("checkout", "-q", "old")
    assert ws.found("coyote beaver") == []
    ws.git("pull", "-q", ".", "main")
    assert len(ws.found("coyote beaver")) == 2


def test_in_a_large_workspace_only_an_uncommitted_edit_of_an_old_file_lags(ws, monkeypatch):
    monkeypatch.setattr(scan, "ALWAYS_CHECKED_FILES", 0)
    for number in range(300):
        ws.write(f"memory/2026-01-01-{number}.md", "filler\n")
    os.utime(ws.root / ws.write("memory/old.md", "aardvark\n"), (1, 1))
    ws.commit()

    def edit(text):
        time.sleep(0.05)  # a file that has only just changed is always looked at again
        ws.memory.status()
        ws.memory.status()
        os.utime(ws.root / ws.write("memory/old.md", text), (1, 1))

    edit("badger\n")
    assert ws.found("badger") == []
    ws.commit("--no-verify")
    assert ws.found("badger") == ["badger"]
    edit("coyote\n")
    assert ws.found("badger") == []  # a hit is checked before it is shown
    assert ws.found("coyote") == ["coyote"]
    edit("dingo\n")
    monkeypatch.setattr(scan, "FULL_CHECK_SECONDS", 0)
    assert ws.found("dingo") == ["dingo"]
    monkeypatch.setattr(scan, "MOST_AT_ONCE", 200)
    for word in ("emu", "ferret"):
        edit(word + "\n")
        assert [ws.found(word), ws.found(word)] == [[], [word]]


def test_a_large_folder_is_followed_part_by_part(ws, monkeypatch):
    monkeypatch.setattr(listings, "PART", 3)
    rng, notes = random.Random(1), {}
    for step in range(60):
        for name in (f"memory/n{rng.randrange(20)}.md" for _ in range(rng.choice([1, 1, 8]))):
            if rng.random() < 0.3 and notes.pop(name, None):
                (ws.root / name).unlink()
            else:
                notes[ws.write(name, f"zebra {step}\n")] = f"zebra {step}"
        time.sleep(0.02)  # or the parts would not count as settled
        assert {hit.path: hit.text for hit in ws.memory.search("zebra", limit=50)} == notes


def test_a_search_without_hits_writes_nothing(ws):
    ws.day(1, "Fact: one")
    time.sleep(0.05)
    ws.found("one")
    before = {file: file.stat().st_mtime_ns for file in (ws.root / ".memory").rglob("*") if file.is_file()}
    assert ws.json("search", "qqqzzz") == []
    assert {file: file.stat().st_mtime_ns for file in (ws.root / ".memory").rglob("*") if file.is_file()} == before


@pytest.mark.parametrize("damage", ["empty", "garbage", "delete"])
def test_any_damaged_cache_file_is_rebuilt_and_access_counts_survive(ws, damage):
    ws.day(1, "Fact(a): one")
    patterns = ["*.term", "*.idx", "*.fast", "meta.json", "catalog.sqlite", "committed.sqlite", "history.sqlite"]
    for day, pattern in enumerate(patterns, 2):
        ws.found("one", subject="a")
        file = next((ws.root / ".memory").rglob(pattern))
        file.write_bytes(b"" if damage == "empty" else b"\xa5" * file.stat().st_size)
        if damage == "delete":
            file.unlink()
        assert "learned 1" in ws.day(day, f"Fact: number{day}")
        assert ws.found(f"number{day}") == [f"number{day}"]
    ws.memory.reindex()
    assert (ws.entry("one").id, len(patterns)) in accesses(ws)


def test_a_damaged_access_table_is_set_aside(ws):
    ws.day(1, "Fact: one")
    ws.write(".memory/access.sqlite", "not a database" * 100)
    assert ws.found("one") == ["one"]
    assert "access counts start again" in ws.warnings[0]


def test_an_interrupted_build_resumes(ws, monkeypatch):
    import gitmem
    from gitmem.index import building

    monkeypatch.setattr(building, "BATCH", 2)
    for number in range(5):
        ws.write(f"memory/{number}.md", "word\n")
    time.sleep(0.05)
    totals = []

    def interrupt(what, done, total):
        totals.append(total)
        if len(totals) == 4:
            raise KeyboardInterrupt

    memory = gitmem.Memory(ws.root, on_progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        memory.search("word")
    assert len(memory.search("word")) == 5
    assert totals[-1] == totals[0] - 2
