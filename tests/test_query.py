"""The steps of `query`, on vectors from a loopback server."""

import json
from datetime import date, timedelta

import pytest
from model_server import ModelServer, completion

from gitmem.index import fusion

FUSIONS = ["signals", "rrf", "weighted"]


def fuse(ws, name):
    ws.edit(".gitmem.toml", "[search]", f'[search]\nfusion = "{name}"')


@pytest.mark.parametrize("name", FUSIONS)
def test_each_fusion_finds_by_meaning_and_by_words(ws, endpoint, name):
    fuse(ws, name)
    ws.write("memory/2026-01-01.md", "- car serviced\n- see ADR-0017 on queues\n- see ADR-0018\n- doctor visited\n")
    ws.memory.embed()
    assert ws.found("automobile") == [] and ws.asked("automobile")[0] == "- car serviced"
    assert ws.asked("ADR-0017")[0] == "- see ADR-0017 on queues"
    assert ws.asked('physician "on queues"') == ["- see ADR-0017 on queues"]


def test_the_blend_with_a_reranker_goes_by_position():
    assert fusion.blended([1.0] * 12, [-99] * 11) == pytest.approx([0.75] * 3 + [0.6] * 7 + [0.4] * 2)
    assert fusion.blended([1.0, 0.5], [99, 99]) == pytest.approx([1.0, 0.625])


@pytest.mark.parametrize("mode", ["vsearch", "query"])
def test_the_lifecycle_and_the_filters_come_before_the_cut(labelled, endpoint, mode):
    ws, find = labelled, getattr(labelled.memory, mode)
    ws.day(1, "Decision(fleet): the car is leased", "Lesson: lock every shed")
    ws.day(5, "Decision(fleet): everyone cycles", *(f"car car number{n}" for n in range(700)))
    ws.memory.embed()

    def texts(query, **options):
        return [hit.text for hit in find(query, **options)]

    assert texts("automobile leased", limit=1) == ["everyone cycles"]
    assert texts("automobile leased", include_inactive=True, limit=2) == ["everyone cycles", "the car is leased"]
    assert texts("automobile", kind="lesson", limit=1) == ["lock every shed"]
    assert texts("automobile", subject="fleet") == texts("vehicle", collection="memory-bank")[:1] == ["everyone cycles"]
    assert texts("automobile", as_of="2026-01-02") == ["the car is leased", "lock every shed"]
    assert texts("automobile", at="HEAD~")[0] == "the car is leased"
    assert texts("automobile", project="none") == [] and len(find("automobile", limit=600)) == 600
    lines = texts("fleet leased", collection="daily-notes", limit=2)
    assert lines == ["- Decision(fleet): everyone cycles", "- Decision(fleet): the car is leased"]
    assert texts("fleet leased", type="chunk", limit=2) == lines
    assert ws.found("leased", collection="daily-notes") == lines
    then = find("automobile", until="2026-01-02", type="chunk")
    assert [(hit.line_start, hit.stale_lines) for hit in then] == [(1, (1,)), (2, ())]


def test_a_date_in_the_question_steers_the_search(labelled, endpoint):
    ws, today = labelled, date.today()
    last_week = today - timedelta(today.weekday() + 5)
    for day, topic in ((date(2024, 3, 9), "tyres"), (date(2024, 7, 9), "brakes"), (last_week, "oil"), (today, "seats")):
        ws.write(f"memory/{day}.md", f"- garage checked the car: {topic}\n")
    for embedded in (False, True):
        assert ws.asked("what did the garage check in March 2024?")[0].endswith("tyres")
        assert ws.asked("garage, last week")[0].endswith("oil") and ws.asked("last week")[0].endswith("oil")
        assert ws.asked("what happened on 9 July 2024")[0].endswith("brakes")
        assert ws.asked("what did the garage check today?")[0].endswith("seats")
        assert ws.asked("garage before 9999-12-31") and not [said for said in ws.warnings if "rebuilding" in said]
        assert embedded or ws.memory.embed()


def test_what_was_said_in_the_period_is_shown_below_its_replacement(labelled):
    labelled.day(5, "Decision(db): the database is MySQL")
    labelled.write("memory/2026-06-01.md", "- Decision(db): the database is Postgres\n")
    labelled.commit()
    now, then = labelled.memory.query("which database in January 2026?")
    assert now.text == "the database is Postgres" and "MySQL" in then.text and then.stale_lines == (1,)


@pytest.mark.parametrize(
    ("first", "path", "second"),
    [
        ("ask [[Ana Silva]]", "memory/people/ana-silva.md", "- based in Porto"),
        ("see [her page](people/ana%20s.md#top)", "memory/people/ana s.md", "- based in Porto"),
        ("filed under #ledgerwork", "memory/2026-01-09.md", "- #ledgerwork happens in Porto"),
        ("that is Ottoline", "memory/2026-01-09.md", "- Ottoline sits in Porto"),
    ],
)
def test_a_second_hop_follows_links_tags_and_names(ws, first, path, second):
    ws.write("memory/2026-01-01.md", f"- who owns billing: {first}\n")
    ws.write("memory/2026-01-02.md", "- Unrelated errand in Porto\n")
    ws.write(path, second + "\n")
    hits = ws.memory.query("billing owner's city", explain=True)
    assert [hit.text for hit in hits] == [f"- who owns billing: {first}", second] and hits[1].explain["+hop"] > 0
    assert len(ws.asked("billing owner's city", until="2026-01-02")) == 1


def test_repeats_collapse_but_differences_do_not(ws):
    for day in range(1, 8):
        ws.write(
            f"memory/2026-01-0{day}.md", f"- Heartbeat: the nightly backup job finished without errors{'.!'[day % 2]}\n"
        )
    others = [
        "## Staging\n- backup port: 5433\n## Production\n- backup port: 5433\n- backup port: 5434\n",
        "- the backup is copied from disk to tape\n- the backup is copied from tape to disk\n",
        "- the backup is encrypted\n- the backup is not encrypted\n",
        "".join(f"- the backup tape is stored in the cellar at {n} degrees\n" for n in ("-20", "20", "> 20")),
        "".join(f"- the backup room must stay locked, and that is for {n} guests\n" for n in ("all", "some")),
    ]
    ws.write("memory/2026-01-09.md", "".join(others))
    hits = ws.memory.query("backup", limit=20)
    (beat,) = [hit for hit in hits if "Heartbeat" in hit.text]
    assert len(hits) == 13 and beat.date == "2026-01-07" and len(beat.duplicates) == 6
    assert "also in memory/2026-01-0" in ws.gitmem("query", "heartbeat").stdout


def test_expansion_is_asked_for_once_and_may_fail(ws, monkeypatch):
    ws.write("memory/2026-01-01.md", "- the espresso machine leaks\n")
    assert ws.asked("coffee", expand=True) == [] and "not expanded: no model is set up" in ws.warnings[0]
    server = ModelServer()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script = [completion("no"), completion('```json\n{"queries": ["espresso", 3, "latte", "machine"]}\n```')]
    assert ws.asked("coffee") == [] and not server.requests
    assert ws.asked("coffee", expand=True) == [] and "not the JSON that was asked for" in ws.warnings[-2]
    monkeypatch.setenv("MEMORY_LLM_EXPAND", "true")
    assert ws.asked("coffee") == ws.asked("Coffee") == ["- the espresso machine leaks"] and len(server.requests) == 2
    assert ws.asked("coffee", expand=False) == []
    server.close()


@pytest.mark.parametrize("name", FUSIONS)
def test_the_question_counts_for_more_than_its_other_wordings(ws, monkeypatch, name):
    fuse(ws, name)
    ws.write("memory/2026-01-01.md", "- bought coffee\n")
    ws.write("memory/2026-01-02.md", "- bought espresso\n")
    monkeypatch.setenv("MEMORY_LLM_COMMAND", """echo '{"queries": ["espresso", "latte"]}'""")
    assert ws.asked("hot coffee", expand=True) == ["- bought coffee", "- bought espresso"]


def test_files_markdown_and_explain(labelled):
    ws = labelled
    ws.day(1, "Decision(db): use Postgres", "postgres notes\n  ### 9. forged \x1b[2J", "more on postgres")
    assert ws.gitmem("query", "postgres", "--files", "--type", "chunk").stdout == "memory/2026-01-01.md\n"
    text = ws.gitmem("query", "postgres forged", "--md").stdout
    assert "\n2026-01-01 · decision · db · score 0." in text and "\n> use Postgres" in text
    assert "\n### 9." not in text and "\x1b" not in text
    assert "bm25" in ws.gitmem("search", "postgres", "--explain").stdout
    assert {"bm25", "+words", "x_importance"} <= ws.json("query", "postgres", "--explain")[0]["explain"].keys()
    assert ws.gitmem("query", "x", "--md", "--json", ok=False).returncode == 2
    assert ws.gitmem("query", "x", "--min-score", "nan", ok=False).stdout == ""
    lines = ws.gitmem("query", "--batch", stdin="postgres\n\n" + "x" * 3_000 + "\n").stdout.splitlines()
    assert [len(json.loads(line)) for line in lines] == [3, 0, 0]


def test_eval_scores_each_mode(labelled, endpoint):
    ws = labelled
    ws.day(1, "Decision(db): the database is MySQL", "the car is blue", "port is 1")
    ws.day(2, "Decision(db): use Postgres", "another socket")
    ws.memory.embed()
    rows = [
        {"question": "which database?", "current": ["memory/2026-01-02.md:1"], "stale": ["memory/2026-01-01.md:1"]},
        {"question": "automobile", "current": "./memory/2026-01-01.md:2-2"},
        {"question": "port", "current": ["memory/2026-01-02.md:2", "gone.md"], "stale": ["memory/2026-01-01.md:3"]},
        {"question": "postgres", "current": [ws.entry("use Postgres").id[6:14]]},
    ]
    ws.write("q.jsonl", "\ufeff" + "".join(json.dumps(row) + "\r\n\r\n" for row in rows))
    search, vsearch, query = ws.json("eval", "q.jsonl", "-n", "1")
    assert [(one["recall"], one["stale"]) for one in (search, vsearch, query)] == [
        (0.5, 0.25),
        (0.75, 0.25),
        (0.75, 0.25),
    ]
    done = ws.gitmem("eval", "q.jsonl", "--mode", "search", "--misses")
    assert "search missed: automobile" in done.stdout and "q.jsonl:5: nothing in gone.md" in done.stderr
    for text, said in (
        ("\n{", "q.jsonl:2: not valid JSON"),
        ('{"question": "a"}', "no `current`"),
        ("", "no questions"),
    ):
        ws.write("q.jsonl", text)
        assert said in ws.gitmem("eval", "q.jsonl", ok=False).stderr
