"""Format 1 opens in every release, and a newer format is refused at every door."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from agent import connected
from click.testing import CliRunner

import gitmem
from gitmem.cli.commands import cli
from gitmem.cli.terminal import Terminal

FIXTURE = Path(__file__).parent / "data/format-1"  # a release that cannot open it is wrong; the fixture never is
REFUSAL = "this workspace has format 2, and this gitmem reads format 1; upgrade gitmem"


def as_then(now, then):
    """Later releases may add keys."""
    return [{key: entry[key] for key in old} for entry, old in zip(now, then, strict=True)] == then


def test_the_workspace_of_format_1_opens_whole(repo):
    repo.git("fast-import", "--quiet", stdin=(FIXTURE / "history.fast-import").read_bytes().decode())
    repo.git("checkout", "-q", "main")
    (repo.root / ".memory").mkdir()
    with closing(sqlite3.connect(repo.root / ".memory/access.sqlite")) as db:
        db.executescript((FIXTURE / "access.sql").read_text())
    then, head = json.loads((FIXTURE / "log.json").read_bytes()), repo.head()
    assert {entry["kind"] for entry in then} == {"fact", "decision", "preference", "lesson"}
    assert {entry["status"] for entry in then} == {"active", "superseded", "expired", "retracted", "deleted"}
    assert {entry["origin"] for entry in then} >= {"label", "offline", "model", "manual", "import"}

    repo.init()
    assert repo.head() == head and not repo.status() and not repo.warnings
    assert as_then(repo.json("log", "-n", "1000"), then)
    assert repo.json("doctor")["ok"]
    assert [(q.older.text, q.newer.text) for q in repo.memory.review()] == [
        ("Bottle labels are green.", "Bottle labels are ochre.")
    ]
    assert repo.found("which yeast?")[0] == "Ferment with an ale yeast."
    assert repo.found("yeast", as_of="2026-03-05")[0].startswith("Ferment with wild yeast")
    assert repo.found("三公顷") == ["果园有三公顷。"]
    assert repo.found("rinse", collection=["manuals"]) and not repo.found("sell")
    assert "marigold" in repo.read("memory/2026-03-09.md") and not repo.found("marigold")
    assert repo.found("wasps") and not gitmem.Memory(repo.root, shared=True).search("wasps")
    assert {item["id"]: item.get("mood") for item in repo.memory.export_state()["entries"]}["old-1"] == "unsure"
    with closing(sqlite3.connect(repo.root / ".memory/access.sqlite")) as db:
        counts = dict(db.execute("SELECT entry_key, access_count FROM access_metrics"))
    assert counts[repo.entry("Ferment with an ale yeast.").id] >= 1

    # Its ledger still says what was read, deleted, forgotten and edited, and its views are still known for generated.
    before = repo.states()
    repo.edit("memory/2026-03-09.md", "- Port: 5434\n", "- Port: 5434\n\n## Bees\n\n- Fact(bees:hives): No hives.\n")
    repo.commit()
    repo.memory.consolidate(mode="heuristic", apply=True)
    hives = "There are ten hives, and one nucleus."
    assert set(repo.states()) ^ set(before) == {(hives, "active"), (hives, "superseded"), ("No hives.", "active")}
    assert "# checked in spring\nkeeper: Tomas\n" in repo.read(repo.entry(hives).path)
    assert ("В саду растёт антоновка.", "active") in before
    assert "No hives." in repo.read("bank/facts.md") and "nucleus" not in repo.read("MEMORY.md")
    assert not repo.status() and not repo.warnings


@pytest.fixture
def newer(ws):
    ws.day(1, "Fact(db:port): The port is 5432.")
    ws.edit(".gitmem.toml", "format = 1", "format = 2")
    ws.edit(".gitmem.toml", 'notes = ["memory"]', 'notes = { what = "format 1 cannot read" }')
    return ws


def everything(place):
    return {file: file.read_bytes() for file in place.root.rglob("*") if file.is_file()}


def test_every_command_refuses_a_newer_format_and_touches_nothing(newer, monkeypatch):
    monkeypatch.chdir(newer.root)
    monkeypatch.setattr("gitmem.cli.serving.serve", lambda *_: None)  # or a failure would be a hang
    arguments = {
        "add": ["x", "--kind", "fact"],
        "diff": ["HEAD"],
        "eval": [str(newer.root / "MEMORY.md")],
        "import": [str(newer.root / "MEMORY.md")],
        "schedule": ["cron"],
        "setup": ["cursor"],
        "web": ["--port", "0"],
    } | {name: ["memory"] for name in ("search", "vsearch", "query", "show", "get", "note", "retract", "forget")}
    before = everything(newer)
    for name in sorted(set(cli.list_commands(None)) - {"hook", "mcp", "watch"}):
        done = CliRunner().invoke(cli, ["-C", str(newer.root), name, *arguments.get(name, [])], obj=Terminal())
        assert isinstance(done.exception, gitmem.GitmemError) and REFUSAL in str(done.exception), (name, done.output)
    assert everything(newer) == before

    done = newer.gitmem("search", "port", ok=False)
    assert (done.stdout, done.stderr) == ("", f"gitmem: .gitmem.toml:2: {REFUSAL}\n")
    assert REFUSAL in newer.run("timeout", "60", "gitmem", "watch", ok=False).stderr
    assert REFUSAL in newer.gitmem("host-hook", "claude-code", "session-start", stdin="{}").stderr
    for call in (newer.init, newer.entries, lambda: newer.memory.note("x")):
        with pytest.raises(gitmem.GitmemError, match=REFUSAL):
            call()


def test_git_goes_on_in_a_newer_format_without_gitmem(newer, at):
    remote = at("remote")
    remote.git("init", "-q", "--bare")
    newer.git("remote", "add", "origin", str(remote.root))
    assert REFUSAL in newer.day(2, "Fact(db:port): The port is 5433.")
    assert not newer.committed_entries() and not newer.status()
    head = newer.head()
    newer.git("push", "-q", "origin", "main")
    assert newer.head() == head == remote.git("rev-parse", "main").strip()

    newer.git("switch", "-qc", "topic")
    newer.day(2, "Fact(db:port): The port is 5433.", "from the topic")
    newer.git("switch", "-q", "main")
    newer.day(2, "Fact(db:port): The port is 5433.", "from main")
    newer.git("merge", "topic", ok=False)
    assert "<<<<<<<" in newer.read("memory/2026-01-02.md")


def test_a_running_server_refuses_once_the_format_is_newer(ws):
    ws.day(1, "Fact(db:port): The port is 5432.")
    with connected(ws) as agent:
        assert agent.found("port")
        ws.edit(".gitmem.toml", "format = 1", "format = 2")
        assert REFUSAL in agent.refused("search", query="port")
        assert REFUSAL in agent.refused("add", text="x", kind="fact")
