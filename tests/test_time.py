import json
from datetime import date, timedelta

import pytest

from gitmem import GitmemError

MYSQL, POSTGRES, SQLITE = "Use MySQL.", "Switch to Postgres.", "Embed SQLite."


@pytest.fixture
def chain(ws):
    """Three answers, each committed on its own day and tagged with it."""
    for day, text in ((5, MYSQL), (10, POSTGRES), (20, SQLITE)):
        ws.day(
            day, f"Decision(db:engine): {text}", f"walked the dog, lap {day}", args=[f"--date=2026-01-{day:02}T12:00"]
        )
        ws.git("tag", f"day{day}")
    return ws


def texts(entries):
    return [entry.text for entry in entries]


def changes(diff):
    return {
        name: [(item[0] if isinstance(item, tuple) else item).text for item in found]
        for name, found in vars(diff).items()
        if found
    }


def by_hand(ws, name, text, **fields):
    head = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return ws.write(f"bank/entries/{name}.md", f"---\nkind: fact\n{head}---\n{text}\n")


def test_as_of_lists_what_held_at_the_end_of_that_day(chain):
    for day, wanted in ((4, []), (5, [MYSQL]), (9, [MYSQL]), (10, [POSTGRES]), (25, [SQLITE])):
        assert texts(chain.memory.entries(as_of=f"2026-01-{day:02}")) == wanted
    listed = chain.json("list", "--as-of", "2026-01-12", "--include-inactive")
    assert [(e["text"], e["status"]) for e in listed] == [(POSTGRES, "active"), (MYSQL, "superseded")]
    assert listed[0]["valid_until"] == "2026-01-20"


def test_a_match_on_any_member_of_a_chain_brings_up_the_one_that_held(chain):
    for word in ("mysql", "postgres", "sqlite"):
        assert chain.found(word, as_of="2026-01-12") == [POSTGRES]
        assert chain.found(word, as_of="2026-01-05") == [MYSQL]
        assert chain.found(word, as_of="2026-01-01", include_inactive=True) == []


def test_chunks_are_left_out_if_later_and_stale_only_if_they_were(chain):
    assert len(chain.found("dog", as_of="2026-01-10")) == 2
    for day, stale, later in (("07", (), []), ("12", (1,), [POSTGRES])):
        (hit,) = chain.memory.search("mysql", type="chunk", as_of=f"2026-01-{day}")
        assert (hit.stale_lines, texts(hit.replaced_by)) == (stale, later)


def test_a_line_without_a_date_is_as_late_as_its_entry(ws):
    ws.write("memory/atlas.md", "- Fact: Atlas runs in Oslo.\n")
    ws.commit("--date=2026-02-01T12:00")
    assert ws.found("oslo", as_of="2026-01-31", type="chunk") == []
    assert ws.found("oslo", as_of="2026-02-01") == ["Atlas runs in Oslo."]


def test_a_retracted_entry_never_held(chain):
    chain.memory.retract(chain.entry(POSTGRES).id)
    assert texts(chain.memory.entries(as_of="2026-01-12")) == [MYSQL]
    assert chain.found("sqlite", as_of="2026-01-12") == [MYSQL]


def test_an_entry_holds_through_its_last_day(ws):
    by_hand(ws, "a", "Code freeze.", valid_from="2026-01-01", expires="2026-01-10")
    by_hand(ws, "b", "Closed.", valid_from="2026-01-01", status="superseded", valid_until="2026-01-10")
    ws.commit()
    assert sorted(texts(ws.memory.entries(as_of="2026-01-09"))) == ["Closed.", "Code freeze."]
    assert texts(ws.memory.entries(as_of="2026-01-10")) == ["Code freeze."]
    assert ws.memory.entries(as_of="2026-01-11") == []
    assert changes(ws.memory.diff("2026-01-10", "2026-01-11")) == {"expired": ["Code freeze."]}


def test_add_takes_a_last_day_and_moves_that_of_a_known_entry(ws):
    soon, later = (str(date.today() + timedelta(days=n)) for n in (3, 9))
    assert ws.json("add", "On call.", "--kind", "fact", "--expires", soon)["expires"] == soon
    assert ws.memory.entries(as_of=later) == []
    ws.memory.add("On call.", kind="fact", expires=later)
    assert [entry.expires for entry in ws.entries()] == [later]
    assert "has passed" in ws.gitmem("add", "Gone.", "--kind", "fact", "--expires", "2020-01-01").stderr
    with pytest.raises(GitmemError, match="not a date"):
        ws.memory.add("Odd.", kind="fact", expires="soon")


def test_at_ignores_the_working_tree_and_later_commits(chain):
    chain.found("dog")
    chain.edit("memory/2026-01-05.md", "dog", "cat")
    chain.write("memory/untracked.md", "- another dog\n")
    (chain.root / chain.entry(MYSQL).path).unlink()
    assert chain.found("dog", at="day5") == ["- walked the dog, lap 5"]
    assert chain.found("cat sqlite", at="day5") == []
    assert chain.found("mysql", at="day10") == [POSTGRES]
    assert chain.found("sqlite", at="day20", as_of="2026-01-06") == [MYSQL]
    (entry,) = chain.json("list", "--at", "day5")
    assert (entry["status"], entry["valid_until"], entry["updated_at"][:10]) == ("active", None, "2026-01-05")


def test_at_reads_another_branch_with_its_own_settings(chain):
    chain.git("checkout", "-qb", "other", "day5")
    chain.write(".gitmem.toml", 'notes = ["journal"]\n')
    chain.write("journal/2026-01-06.md", "- Fact: Otters hold hands.\n- so do sea otters\n")
    chain.commit()
    chain.git("checkout", "-q", "main")
    hits = chain.memory.search("otters", at="other")
    assert len(hits) == 2 and all(hit.entry.created_at for hit in hits if hit.entry)
    assert chain.found("otters") == []


def test_at_keeps_few_caches_and_leaves_the_ordinary_ones_alone(chain):
    def stamps():
        files = (file for file in (chain.root / ".memory").rglob("*") if file.is_file() and file.suffix != ".lock")
        return {file: file.stat().st_mtime_ns for file in files if ".memory/at/" not in str(file)}

    for day in (21, 22):
        chain.day(day, f"Decision(db:engine): Engine {day}.")
    chain.found("mysql")
    before = stamps()
    wanted = ["Engine 22.", "Engine 21.", SQLITE, POSTGRES, MYSQL]
    for back in (0, 4, 1, 3, 2, 0, 4):
        assert chain.found("mysql", at=f"HEAD~{back}") == [wanted[back]]
    assert stamps() == before and len(list((chain.root / ".memory/at").iterdir())) == 3
    steps = []
    type(chain.memory)(chain.root, on_progress=lambda *step: steps.append(step)).search("mysql", at="HEAD~4")
    assert steps == []
    chain.memory.reindex()
    assert not (chain.root / ".memory/at").exists()


def test_a_damaged_cache_of_a_revision_is_rebuilt(chain):
    chain.found("mysql", at="day10")
    for file in (chain.root / ".memory/at").rglob("*"):
        if file.is_file():
            file.write_bytes(b"junk")
    assert chain.found("mysql", at="day10") == [POSTGRES]


@pytest.mark.parametrize(
    "revision", ["--output=x", "-p", "nowhere", "", "HEAD:memory", "^HEAD", "@{99}", "day5..day10"]
)
def test_a_bad_revision_is_one_clear_line(chain, revision):
    for command in (["list", f"--at={revision}"], ["diff", "--", revision]):
        done = chain.gitmem(*command, ok=False)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1) and repr(revision) in done.stderr


def test_a_revision_from_before_a_nested_workspace_knew_nothing(repo, at):
    repo.write("agent/memory/2026-01-01.md", "- Fact: Otters hold hands.\n")
    repo.commit()
    first, agent = repo.head(), at("work/agent")
    agent.init()
    done = agent.gitmem("search", "otters", "--at", first, "--json")
    assert json.loads(done.stdout) == [] and "did not exist" in done.stderr
    assert agent.found("otters", at="HEAD") == ["Otters hold hands."]
    assert changes(agent.memory.diff(first)) == {"learned": ["Otters hold hands."]}


def test_diff_between_revisions_tells_every_kind_of_change(ws):
    old = ["Fact(a): Port 80.", "Fact(b): Blue.", "Fact(c): Wrong.", "Fact(d): Junk.", "Fact(e): First."]
    by_hand(ws, "freeze", "Freeze.", valid_from="2026-01-01", expires="2026-01-03")
    ws.day(1, *old, args=["--date=2026-01-01T12:00"])
    ws.day(2, "Fact(e): Second.", args=["--date=2026-01-02T12:00"])
    start = ws.head()
    ws.edit("memory/2026-01-01.md", "Port 80.", "Port 81.")
    for text in ("Junk.", "Second."):
        (ws.root / ws.entry(text).path).unlink()
    ws.day(4, "Fact(b): Green \x07 now.")
    ws.memory.retract(ws.entry("Wrong.").id)
    assert changes(ws.memory.diff(start, "HEAD")) == {
        "learned": ["Green \x07 now."],
        "replaced": ["Blue."],
        "corrected": ["Port 81."],
        "restored": ["First."],
        "retracted": ["Wrong."],
        "expired": ["Freeze."],
        "deleted": ["Junk.", "Second."],
    }
    found = ws.json("diff", start)
    assert found["replaced"][0]["replaced_by"] == found["learned"]
    assert found["corrected"][0]["before"]["text"] == "Port 80."
    shown = ws.gitmem("diff", start).stdout
    assert "was text: Port 80." in shown and "Green \\x07 now." in shown and "\x07" not in shown


def test_dates_mean_the_world_and_beside_a_revision_the_commits(chain):
    chain.day(7, "Fact: Written down late.", args=["--date=2026-02-01T12:00"])
    replaced = {"learned": [POSTGRES], "replaced": [MYSQL]}
    assert changes(chain.memory.diff("2026-01-05", "2026-01-09")) == {"learned": ["Written down late."]}
    assert changes(chain.memory.diff("2026-01-07", "January 10, 2026")) == replaced
    assert changes(chain.memory.diff("day5", "2026-01-12")) == replaced
    assert changes(chain.memory.diff("2026-01-05", "day10")) == replaced
    assert changes(chain.memory.diff("2026-01-07")) == {"learned": [POSTGRES, SQLITE], "replaced": [MYSQL, POSTGRES]}
    chain.git("tag", "v2026.01.01", "day5")
    assert changes(chain.memory.diff("v2026.01.01", "day10")) == replaced
    for days, message in ((("2026-01-09", "2026-01-05"), "earlier day first"), (("2026-02-30",), "not a date")):
        with pytest.raises(GitmemError, match=message):
            chain.memory.diff(*days)


def test_a_broken_file_is_not_a_deletion(chain):
    chain.edit(chain.entry(SQLITE).path, "kind: decision", "kind: decison")
    done = chain.gitmem("diff", "HEAD")
    assert done.stdout == "" and "left out" in done.stderr


def test_an_ordinary_search_loads_nothing_for_the_past(chain):
    imports = chain.gitmem("search", "mysql", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert not any(name in imports for name in ("core.past", "index.tree", "snapshots", "revisions", "moving"))
    assert not (chain.root / ".memory/at").exists()
