import json
import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest

import gitmem
from gitmem import GitmemError

STATE = "bank/state.json"
RAN = "2026-01-25T03:00:00.123456+00:00"
TOKEN = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"


def name(number):
    return f"entry:{number:02x}" + "0123456789abcdef01"


def item(number, text, day=1, **fields):
    return {
        "id": name(number),
        "kind": "fact",
        "text": text,
        "subject": f"fact:{number:012x}",
        "importance": 0.6,
        "project": None,
        "tags": [],
        "status": "active",
        "valid_from": f"2026-01-{day:02}T00:00:00+00:00",
        "valid_until": None,
        "supersedes": None,
        "superseded_by": None,
        "source_path": f"memory/2026-01-{day:02}.md",
        "source_line": 1,
        "created_at": RAN,
        "updated_at": RAN,
    } | fields


def chain(*texts):
    """As the scripts leave one subject: each closed at the time of their run."""
    items = [item(n, text, n, subject="db:engine") for n, text in enumerate(texts, 1)]
    for older, newer in pairwise(items):
        older.update(status="superseded", superseded_by=newer["id"], valid_until=RAN)
        newer["supersedes"] = older["id"]
    return items


def write(place, items, path=STATE):
    return place.root / place.write(path, json.dumps({"version": 3, "entries": items, "updated_at": RAN}, indent=2))


def load(ws, items):
    return ws.memory.import_state(write(ws, items, "../old/bank/state.json"))


def by_text(items):
    return {found["text"]: found for found in items}


def test_every_field_and_link_comes_back_from_export(ws, at):
    items = [
        *chain("MySQL.", "Postgres.", "SQLite."),
        item(4, "**Raw** `text`: #1\n\n---\n- more", importance=0, source_line=0, source_path="bank/facts.md"),
        item(5, "Odd subject.", subject="Ana's  Time Zone: `CET` #1", tags=["PR #4", "a, b"], project="1.10"),
        item(6, "Both hold.", subject="pr:7", confidence=0.5, meta={"by": ["é", None]}, pinned=False),
        item(7, "Both do hold.", subject="pr:7", id="entry:0123456789abcdef", created_at="2026-01-02T03:04:05Z"),
        item(8, "Its successor is lost.", status="superseded", superseded_by=name(99), valid_until=RAN),
        item(9, "Contradicts a status.", supersedes=name(6), expires="2999-01-01", private=True),
        item(10, "Never true.", status="retracted"),
        item(11, "Odd id.", id="../../x y", status="superseded", superseded_by=name(12), valid_until=RAN),
        item(12, "After the odd id.", 2, supersedes="../../x y"),
    ]
    done = load(ws, items)
    assert (done.imported, done.problems, ws.status()) == (12, (), [])
    assert {e.text: (e.status, e.origin) for e in ws.entries()} == {i["text"]: (i["status"], "import") for i in items}
    assert ws.memory.status().ok and ws.memory.consolidate(apply=True).commit and ws.committed_entries() == []
    exported = json.loads(ws.gitmem("export").stdout)
    assert (exported["version"], exported["updated_at"], by_text(exported["entries"])) == (3, RAN, by_text(items))

    ws.gitmem("export", "-o", "../out.json")
    assert ws.json("import", "../out.json")["commit"] is None
    other = at("other")
    other.init()
    other.gitmem("import", "../out.json")
    assert other.memory.export_state() == exported


def test_export_follows_a_hand_edit_and_carries_gitmems_own_entries(ws):
    load(ws, [item(1, "Imported.", subject="Free Text")])
    ws.edit(ws.entry("Imported.").path, "free-text", "mine")
    ws.day(2, "Fact(a): One.", "Fact(a): Two.")
    found = by_text(ws.memory.export_state(ws.root / STATE)["entries"])
    assert (found["Imported."]["subject"], found["Two."]["supersedes"]) == ("mine", found["One."]["id"])
    assert ws.memory.import_state(ws.root).commit is None


def test_ids_never_make_unsafe_or_shared_paths(ws):
    ids = ["entry:../../../up", "/etc/x", "entry:..", "null", 7, "a" * 300, f"entry:{1:020}", f"entry:{2:020}"]
    assert load(ws, [item(1, "Same words.", id=odd) for odd in ids]).imported == len(ids)
    paths = ws.committed_entries()
    assert len(paths) == len(ids) and all(path.startswith("bank/entries/2026/01/same-words-") for path in paths)
    assert sorted(str(found["id"]) for found in ws.memory.export_state()["entries"]) == sorted(map(str, ids))


def test_repeated_and_missing_ids(ws):
    newer = item(1, "Twice.", importance=0.9, updated_at="2026-02-01T00:00:00+00:00")
    items = [newer, item(1, "Twice."), item(1, "Other words."), {"kind": "lesson", "text": "Bare."}]
    done = load(ws, items)
    assert done.imported == 3 and "another entry's too" in done.problems[0].message
    assert (ws.entry("Twice.").id, ws.entry("Twice.").importance) == (name(1), 0.9)
    assert load(ws, items[::-1]).commit is None


def test_credentials_are_removed_with_a_warning(ws):
    secret = item(1, f"The token is {TOKEN}", subject=f"x:{TOKEN}", tags=[TOKEN], extra={"password": "hunter2x9"})
    write(ws, [secret])
    done = ws.gitmem("import", STATE)
    assert f"{STATE}:4: item 1: something that looks like a credential" in done.stderr
    everything = (ws.git("log", "-p") + done.stdout + done.stderr).lower()
    assert TOKEN[4:20].lower() not in everything and "hunter2x9" not in everything


def test_only_its_own_files_are_committed_and_progress_is_shown(ws):
    ws.git("add", ws.write("staged.txt", "mine"))
    steps = []
    gitmem.Memory(ws.root, on_progress=lambda *step: steps.append(step)).import_state(write(ws, chain("A.", "B.")))
    assert ws.status() == ["A  staged.txt", f"?? {STATE}"] and ("Importing", 2, 2) in steps


def test_a_repeat_keeps_edits_deletions_and_undone_links(ws, at):
    items = [*chain("A.", "B.", "C."), item(4, "Mine now."), item(5, "Junk."), item(6, "Back.", status="retracted")]
    load(ws, items)
    assert load(ws, items).commit is None
    ws.edit(ws.entry("Mine now.").path, "Mine now.", "Edited.")
    ws.edit(ws.entry("Back.").path, "retracted", "active")
    ws.edit(ws.entry("C.").path, f"supersedes: {name(2)}\n", "")
    (ws.root / ws.entry("Junk.").path).unlink()
    assert load(ws, items).commit is None
    ws.commit("--no-verify")
    ws.git("clone", "-q", ".", "../clone")
    done = load(at("clone"), items)
    assert (done.commit, done.known, done.withheld) == (None, 5, 1)


def test_a_newer_state_brings_its_entries_links_and_statuses(ws):
    load(ws, [*chain("A.", "B."), item(8, "Doubtful.")])
    ws.edit(ws.entry("A.").path, "A.", "A, edited.")
    (ws.root / ws.entry("B.").path).unlink()
    ws.commit()
    newer = [*chain("A.", "B.", "C.", "D."), item(8, "Doubtful.", status="retracted")]
    done = load(ws, newer)
    assert (done.imported, done.updated, done.withheld) == (2, 2, 1)
    wanted = {"A, edited.": "superseded", "C.": "superseded", "D.": "active", "Doubtful.": "retracted"}
    assert dict(ws.states()) == wanted
    assert (ws.entry("C.").supersedes, ws.entry("C.").valid_until) == ((name(1),), RAN)
    assert load(ws, newer).commit is None


def test_as_of_gives_one_answer_though_the_scripts_closed_entries_late(ws):
    load(ws, chain("A.", "B.", "C."))
    assert [entry.text for entry in ws.memory.entries(as_of="2026-01-02")] == ["B."]


NOTE = "# Day\n\n- a new first line\n- **Decision(db:engine):** Use *Postgres*.\n- Fact: Wrapped over\n  two lines.\n"
COVERING = [item(1, "**Decision(db:engine):** Use *Postgres*.", kind="decision"), item(2, "Wrapped over")]


@pytest.mark.parametrize("order", ["bypassed", "untracked", "extracted", "absent"])
def test_a_covered_statement_has_only_the_imported_entry(ws, order):
    if order == "absent":
        load(ws, COVERING)
    ws.write("memory/2026-01-01.md", NOTE + "- Fact: Not covered.\n")
    if order != "untracked":
        ws.commit(*["--no-verify"] * (order == "bypassed"))
    done = load(ws, COVERING)
    assert order == "absent" or done.displaced == (2 if order == "extracted" else 0)
    ws.commit("--allow-empty")
    ws.memory.consolidate(apply=True)
    assert sorted(ws.states()) == sorted((text, "active") for text in ["Not covered.", *by_text(COVERING)])
    assert ws.memory.show(name(1))[1].line_start == 4 and len(ws.found("postgres")) == 1
    assert ws.memory.status().ok and load(ws, COVERING).commit is None


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Use Postgres.", "Fact: Use Postgres."),
        ("Use Postgres.", "Use Postgres."),
        ("Use Postgres.", "Fact(db:engine): Use Postgres."),
        ("**Fact:** Use Postgres.", "**Fact:** Use Postgres."),
        ("Use Postgres.", "Lesson: Use Postgres."),
    ],
)
def test_a_note_that_turns_up_after_the_import_restates_it(ws, text, line):
    load(ws, [item(1, text)])
    ws.day(1, line)
    assert ws.states() == [(text, "active")]


def test_a_note_that_turns_up_late_neither_revives_nor_doubles(ws):
    items = [item(1, "Deleted."), item(2, "Fact: Raw."), item(3, "Named later.")]
    load(ws, [*items, item(4, "Old.", status="superseded", superseded_by=name(5)), item(5, "New.")])
    (ws.root / ws.entry("Deleted.").path).unlink()
    ws.day(1, "Fact: Deleted.", "Fact: Old.", "Fact: New.")
    ws.day(2, "Fact: Raw.", "Fact(db:engine): Named later.")
    assert sorted(entry.text for entry in ws.memory.entries()) == ["Fact: Raw.", "Named later.", "New."]


def test_an_older_note_does_not_move_an_imported_entry(ws):
    items = [item(1, "One.", 2, subject="pr:7"), item(2, "Two.", 3, subject="pr:7")]
    load(ws, items)
    ws.day(1, "Fact: One.")
    assert ws.memory.export_state()["entries"] == items


def test_a_rewritten_text_finds_its_line_but_a_changed_value_does_not(ws):
    lines = ["Lesson: Always rotate the staging logs before a deploy, we found.", "Fact: Staging listens on port 5433."]
    ws.day(1, *lines)
    items = [item(1, "Rotate staging logs before a deploy."), item(2, "Staging listens on port 5432.", source_line=2)]
    assert load(ws, items).displaced == 1
    assert {text for text, _ in ws.states()} == {"Staging listens on port 5433.", *by_text(items)}


def test_an_imported_entry_takes_over_the_place_in_a_chain(ws):
    for day, text in enumerate(["A.", "B.", "B.", "C."], 1):
        ws.day(day, f"Fact(x): {text}")
    load(ws, [item(2, "B.", 2)])
    assert (ws.entry("A.").superseded_by, ws.entry("C.").supersedes) == ((name(2),), (name(2),))
    assert ws.states() == [("A.", "superseded"), ("B.", "superseded"), ("C.", "active")]
    assert [hit.stale_lines for hit in ws.memory.search("B", type="chunk")] == [(1,), (1,)]


def test_what_a_person_did_to_gitmems_own_entry_stands(ws):
    texts = ["Edited.", "Uncommitted.", "Deleted.", "Retracted."]
    ws.day(1, *(f"Fact: {text}" for text in texts))
    ws.edit(ws.entry("Edited.").path, "Edited.", "Mine.")
    (ws.root / ws.entry("Deleted.").path).unlink()
    ws.commit()
    ws.memory.retract(ws.entry("Retracted.").id)
    ws.edit(ws.entry("Uncommitted.").path, "Uncommitted.", "Also mine.")
    done = load(ws, [item(n, text) for n, text in enumerate(texts)])
    assert (done.imported, done.displaced, done.withheld, len(done.problems)) == (2, 0, 2, 2)
    assert {entry.text for entry in ws.memory.entries()} == {"Mine.", "Also mine.", "Edited.", "Uncommitted."}


def test_an_entry_from_a_private_note_is_private(ws):
    ws.write("memory/2026-01-01.md", "---\nprivate: true\n---\n- Fact: Hush.\n")
    load(ws, [item(1, "Hush.")])
    assert ws.entry("Hush.").private


def test_bad_items_are_named_and_the_good_go_on(ws):
    bad = [
        "words",
        item(2, ""),
        item(3, "x", kind="idea"),
        item(4, "x", importance=7),
        item(5, "x", valid_from="1/2/26"),
    ]
    good = item(1, "<<<<<<< ours \ud800 \x1b[2J")
    ws.write(STATE, '{"entries": [\n' + ",\n".join(map(json.dumps, [*bad, good])) + "]}")
    done = ws.gitmem("import", STATE)
    causes = ["it must be an object", "`text` is missing", "`kind` must be", "`importance` must", "`valid_from` must"]
    for number, cause in enumerate(causes, 1):
        assert f"{STATE}:{number + 1}: item {number} was skipped: {cause}" in done.stderr
    assert "Imported 1 entry." in done.stdout and "5 skipped" in done.stdout and ws.memory.status().ok


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "state.json:1: the file is empty"),
        ('{"entries": [\n{"kind": }]}', "state.json:2: not valid JSON at column 10"),
        ('{"version": 3}', "has no list of entries"),
        ('{"entries": [1]}', "no item can be imported"),
        pytest.param("[" * 100_000, "state.json:1: nested deeper than the limit", id="deep"),
        (None, "cannot be read: No such file"),
    ],
)
def test_a_bad_file_changes_nothing(ws, content, message):
    if content is not None:
        ws.write(STATE, content)
    head = ws.head()
    with pytest.raises(GitmemError, match=message):
        ws.memory.import_state(ws.root / STATE)
    assert ws.head() == head


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(ws, encoding):
    ws.write(STATE, json.dumps([item(1, "Café.")], indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding))
    ws.gitmem("import", "bank")
    assert ws.states() == [("Café.", "active")]


def test_access_counts_come_along_once(ws, at):
    def counted():
        with closing(sqlite3.connect(ws.root / ".memory/access.sqlite")) as db:
            return dict(db.execute("SELECT entry_key, access_count FROM access_metrics"))

    items = [item(1, "Often."), item(2, "Rarely.")]
    with closing(sqlite3.connect(at("old/.memory").root / "index.sqlite", isolation_level=None)) as old:
        old.execute("CREATE TABLE access_metrics (entry_key, access_count, last_accessed)")
        rows = [("state:" + name(1), 5, RAN), (name(2), 1, None), ("md:abc", 9, RAN)]
        old.executemany("INSERT INTO access_metrics VALUES (?, ?, ?)", rows)
        assert load(ws, items).accessed == 2
        ws.found("often")
        assert load(ws, items).accessed == 0 and counted() == {name(1): 6, name(2): 1}
        old.execute("UPDATE access_metrics SET access_count = 7 WHERE access_count = 5")
    load(ws, items)
    assert counted()[name(1)] == 8
    ws.write("../old/.memory/index.sqlite", "junk" * 100)
    assert load(ws, items).known == 2 and "access counts were not imported" in ws.warnings[-1]


def test_init_imports_before_it_extracts(repo):
    repo.write("memory/2026-01-01.md", NOTE + "- Fact: Not covered.\n")
    write(repo, [COVERING[0] | {"extra": 1}, COVERING[1]])
    repo.commit()
    objects = repo.git("count-objects")
    shown = repo.gitmem("init", "--dry-run").stdout
    assert "Would import 2 entries." in shown and "Would make 1 entry" in shown
    assert (repo.git("status", "--porcelain", "--ignored"), repo.git("count-objects")) == ("", objects)
    done = repo.json("init")
    assert (done["imported"]["imported"], done["imported"]["displaced"], len(done["learned"])) == (2, 0, 1)
    assert repo.init().report.commit is None


def test_init_in_a_folder_without_a_repository(at):
    place = at("new")
    write(place, COVERING)
    assert gitmem.init(place.root, dry_run=True).imported.imported == 2 and not (place.root / ".git").exists()
    assert place.init().imported.imported == 2


def test_a_broken_state_does_not_fail_init(repo):
    repo.write(STATE, "{oops")
    assert repo.init().imported is None and f"{STATE}:1: not valid JSON" in repo.warnings[0]
