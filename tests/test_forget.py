"""`forget`: the text stays only where the report says, never comes back, and the printed command ends the rest."""

import json
import os
import pty
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
from invented_transcripts import Session, catch_up, hosts_at_home  # noqa: F401

from gitmem.ops import transcripts
from gitmem.ops.forgetting import caches, removing
from gitmem.ops.opening import opened
from gitmem.store import carrying

WORD = "zanzibarq"  # its own stem, so that it is found among tantivy's terms too
TEXT = f"{WORD.title()} clinic treats @ana every Tuesday"
LINE = f"Fact(person:ana:health): {TEXT}"
NOTE = "memory/2026-01-02.md"


def forget(place, *names, dry_run=False):
    with opened(place.root, place.warnings.append) as workspace:
        return removing.forget(workspace, names, dry_run=dry_run)


def has_word(data, word=WORD):
    return word.encode() in data.replace(b"\0", b"").lower()


def holding(place, word=WORD):
    """By name or by any byte, but for git's objects and reflogs."""
    files = {file.relative_to(place.root).as_posix(): file for file in place.root.rglob("*") if file.is_file()}
    files = {name: file for name, file in files.items() if not name.startswith((".git/objects/", ".git/logs/"))}
    return sorted(name for name, file in files.items() if has_word(name.encode() + file.read_bytes(), word))


def in_git(place, word=WORD):
    objects = subprocess.run(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=place.root, capture_output=True)
    logs = b"".join(file.read_bytes() for file in (place.root / ".git/logs").rglob("*") if file.is_file())
    return has_word(objects.stdout + logs, word)


def lines(done):
    return [f"{at.path}:{at.line}" for at in done.lines]


def rewrite(place, done):
    place.run("sh", "-c", done.command)


def consolidate(place):
    return place.memory.consolidate(apply=True)


@pytest.fixture
def known(ws):
    ws.day(2, "Fact(db:port): The database listens on 5433", LINE)
    return ws


def test_the_text_stays_only_where_the_report_says_and_the_printed_command_ends_that(at, model, endpoint):
    ws, remote = at("it's a $place"), at("origin.git")
    ws.init()
    remote.git("init", "-q", "--bare")
    ws.git("remote", "add", "origin", str(remote.root))
    ws.write("src/app.py", f"# {TEXT}\nport = 5433\n")
    ws.write(NOTE, f"- {LINE}\n  - which is near the station\n- Fact(db:port): 5433\n\nBob said **{TEXT}**, twice.\n")
    ws.commit("-m", f"Because {TEXT.lower()}")
    ws.git("tag", "-a", "v1", "-m", TEXT)
    ws.memory.note(LINE)
    transcripts.opt_in(ws.root, "claude-code", None, ws.warnings.append)
    Session(ws).user(TEXT).assistant(f"Noted that {TEXT}.").user("and the walrus?")
    catch_up(ws)
    ws.memory.embed()
    model.keeps = {"which is near the station": {"text": "The clinic is near the station", "subject": "clinic:place"}}
    consolidate(ws)
    ws.git("push", "-q", "origin", "main")
    entry, before = ws.entry(TEXT), ws.head()
    assert ws.found(WORD, at="HEAD~") and ws.memory.log(WORD)
    assert {"bank/facts.md", "MEMORY.md", ".memory/catalog.sqlite", entry.path} <= set(holding(ws))
    assert (ws.root / "bank/entities/people/ana.md").exists()
    (store,) = ws.root.glob(".memory/vectors/*.sqlite")
    vectors = {row[0] for row in sqlite3.connect(store).execute("SELECT value FROM vectors")}

    printed = ws.gitmem("forget", "person:ana:health")
    today = max(path.name for path in (ws.root / "memory").glob("*.md"))
    places = [f"{NOTE}:1", f"{NOTE}:5", f"memory/{today}:3", "src/app.py:1"]
    assert "".join(f"  {place}\n" for place in places) in printed.stdout
    assert "the host's own transcripts" in printed.stderr
    assert not has_word((printed.stdout + printed.stderr + ws.git("log", "-1", "--format=%B")).encode())
    for sha in ws.git("log", "--format=%H", "-i", f"--grep={WORD}").split():
        assert sha[:12] in printed.stdout
    assert ws.status() == [] and not (ws.root / "bank/entities/people/ana.md").exists()
    left = {row[0] for row in sqlite3.connect(store).execute("SELECT value FROM vectors")}
    assert left and len(vectors - left) >= 3 and not any(value in store.read_bytes() for value in vectors - left)

    del model.requests[:], endpoint.requests[:]
    ws.memory.reindex()
    ws.memory.embed()
    consolidate(ws)
    answers = [
        ws.memory.search("clinic Tuesday", include_inactive=True),
        ws.memory.search("clinic Tuesday", at=before),
        ws.memory.query("clinic Tuesday"),
        ws.memory.entries(at=before),
        ws.memory.log(),
        ws.memory.diff(before),
        ws.memory.brief(),
        ws.memory.get(NOTE),
        [request.body for request in model.requests],
        endpoint.requests,
    ]
    assert [answer for answer in answers if has_word(repr(answer).encode())] == []
    assert ws.found("walrus") and ws.found("station")
    assert holding(ws) == sorted({place.partition(":")[0] for place in places})

    (command,) = [line for line in printed.stdout.splitlines() if "filter-repo" in line]
    assert in_git(ws)
    ws.run("sh", "-c", command)
    assert not in_git(ws) and holding(ws) == []
    assert ws.read("src/app.py") == "# [forgotten]\nport = 5433\n" and ws.git("remote") == "origin\n"
    assert not consolidate(ws).learned and ws.memory.status().ok and ws.entry("5433").status == "active"
    assert "No file or commit of this clone holds the text" in ws.gitmem("forget", entry.id).stdout


def test_nothing_extracts_it_again(known, model):
    ws, entry = known, known.entry(TEXT)
    exported = json.loads(ws.gitmem("export").stdout)
    forget(ws, entry.id)
    ws.write(NOTE, "## Morning\n\n" + ws.read(NOTE) + "- Fact(db:host): The database runs on atlas\n")
    ws.commit()
    assert "makes no entry, as it says what was forgotten" in ws.day(3, LINE, f"Decision: {TEXT}", TEXT)
    ws.git("mv", NOTE, "memory/2026-01-04.md")
    ws.commit("--no-verify")
    model.keeps = {TEXT: {"subject": "clinic"}}
    consolidate(ws)
    assert not has_word(repr([request.body for request in model.requests]).encode())
    for name in (entry.id, "entry:0123456789abcdef"):
        ws.write("../state.json", json.dumps(exported).replace(entry.id, name))
        assert ws.json("import", "../state.json")["withheld"] == 1
    shutil.rmtree(ws.root / ".memory")
    assert [text for text, _ in ws.states()] == ["The database listens on 5433", "The database runs on atlas"]
    assert ws.memory.status().ok and holding(ws) == ["memory/2026-01-03.md", "memory/2026-01-04.md"]


def test_mending_its_line_does_not_bring_it_back_but_asking_does(known):
    commit = forget(known, "person:ana:health").commit
    known.git("revert", "--no-edit", commit)
    assert known.entry(TEXT).status == "active" and known.found(WORD)
    forget(known, "person:ana:health")
    known.edit(NOTE, "Tuesday", "Tuesday morning")
    known.commit()
    assert len(known.entries()) == 1
    known.memory.add(TEXT, kind="fact")
    consolidate(known)
    assert known.entry(TEXT).status == "active"


def test_an_older_answer_does_not_become_current(ws):
    for day, text in ((1, "Ana lives in Oslo"), (2, TEXT), (3, "Ana lives in Rome"), (4, "Ana lives in Lima")):
        ws.day(day, f"Fact(ana:home): {text}")
    before = ws.head()
    assert forget(ws, ws.entry(TEXT).id).closed == ()
    oslo, rome, lima = ws.entries()
    assert (oslo.superseded_by, oslo.valid_until, rome.supersedes) == ((rome.id,), "2026-01-02", (oslo.id,))
    assert ws.memory.entries(as_of="2026-01-02") == []
    assert f"The older {rome.id} stays superseded" in ws.gitmem("forget", lima.id[6:14]).stdout
    consolidate(ws)
    assert ws.memory.entries() == ws.memory.entries(at=before) == [] and ws.memory.status().ok
    ws.day(5, "Fact(ana:home): Ana lives in Bern")
    assert [status for _, status in ws.states()] == ["superseded", "superseded", "active"]


def test_a_subject_that_was_guessed_from_its_words_is_renamed(ws):
    first = ws.memory.add(TEXT, kind="fact")[0]
    ws.memory.add("Ana is well again", kind="fact", subject=first.subject)
    consolidate(ws)
    done = forget(ws, first.id)
    assert [entry.subject for entry in ws.entries()] == ["forgotten" + first.subject[-7:]]
    assert ws.memory.entries(at="HEAD~") and holding(ws) == [] == lines(done)
    rewrite(ws, done)
    assert not in_git(ws) and ws.states() == [("Ana is well again", "active")]


def test_a_subject_takes_every_wording_and_what_was_deleted_before(ws):
    ws.day(1, "Fact(ana:health): Ana was at the quixotically named surgery")
    (ws.root / ws.entries()[0].path).unlink()
    ws.day(2, f"Fact(ana:health): {TEXT}", "Fact(ana:health:insurer): Acme")
    ws.edit(NOTE, WORD.title(), "Another")
    ws.commit()
    done = forget(ws, "Ana: Health")
    assert len(done.ids) == 2 and "not the 1 subject below it" in ws.warnings[-1]
    assert [trace.entry.text for trace in ws.memory.log()] == ["Acme"]
    rewrite(ws, done)
    assert not in_git(ws) and not in_git(ws, "quixotically") and ws.read(NOTE) == "- Fact(ana:health:insurer): Acme\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252", "mixed"])
def test_the_command_takes_any_text_out_of_any_encoding_and_nothing_else(ws, encoding):
    text = f"regex:.* ==> $(touch pwned) `x` {WORD} 'é' \"q\" \\1 [a](b) <b> {{0}} %s"
    start, secret, end = "# Day\r\n\r\n- Fact: before\r\n", f"- Fact: {text}\r\n  and on\r\n", "- Fact: after é\r\n"
    if encoding == "mixed":
        ws.write(NOTE, start.encode() + (secret + end).encode("utf-16-le"))
    else:
        ws.write(NOTE, (("\ufeff" if encoding == "utf-16-be" else "") + start + secret + end).encode(encoding))
    ws.commit()
    consolidate(ws)
    done = forget(ws, ws.entries()[1].id)
    assert lines(done) == [f"{NOTE}:4", f"{NOTE}:5"] and holding(ws) == [NOTE]
    rewrite(ws, done)
    assert not in_git(ws) and not in_git(ws, "and on") and ws.status() == []
    assert [line for line in ws.memory.get(NOTE).text.split("\n") if line.strip()] == [
        "# Day",
        "- Fact: before",
        "- Fact: after é",
    ]


def test_short_words_are_not_hunted_elsewhere(ws):
    note = "## Staging\n\n- x\n- Fact: 5433\n\n## Production\n\n- y\n- Fact: 5433\n"
    ws.write("config.txt", "5433\n")
    ws.write("memory/2026-01-01.md", "- Fact(a:port): 5433\n- Fact(b:port): 5433\n")
    ws.commit()
    done = forget(ws, "a:port")
    assert lines(done) == ["memory/2026-01-01.md:1"] and "has the same words, and stays" in ws.warnings[-2]
    ws.write(NOTE, note)
    ws.commit()
    rewrite(ws, done)
    assert (ws.read("config.txt"), ws.read(NOTE)) == ("5433\n", note)
    assert ws.read("memory/2026-01-01.md") == "- Fact(b:port): 5433\n"
    assert [entry.subject for entry in ws.entries()] == ["b:port"]


def test_the_command_spares_uncommitted_work_and_covers_later_commits_and_the_stash(known):
    known.write(NOTE, known.read(NOTE) + "- stashed\n")
    known.git("stash", "-q")
    done = forget(known, "person:ana:health")
    known.write(NOTE, known.read(NOTE) + "- written later\n")
    assert NOTE in known.run("sh", "-c", done.command, ok=False).stdout and "written later" in known.read(NOTE)
    known.commit()
    rewrite(known, done)
    assert not in_git(known) and "written later" in known.read(NOTE) and "stashed" in known.git("stash", "show", "-p")


def test_only_a_whole_name_forgets_and_a_dry_run_changes_nothing(known):
    head, entry = known.head(), known.entry(TEXT)
    for name, cause in [
        ("person:ana", "is no whole subject"),
        ("person:ana:heal", "there is no entry or subject"),
        (entry.id[6:12], "too short"),
        ("entry:", "there is no entry or subject"),
        ("", "there is no entry or subject"),
        ("clinic treats", "there is no entry or subject"),
    ]:
        failed = known.gitmem("forget", "db:port", name, ok=False)
        assert cause in failed.stderr and not failed.stdout
    plan = known.json("forget", entry.path, "--dry-run")
    assert [one["text"] for one in plan["entries"]] == [TEXT] and plan["lines"] == [{"path": NOTE, "line": 2}]
    assert [commit["sha"] for commit in plan["commits"]] == [head] and plan["command"] is plan["commit"] is None
    known.write(".git/MERGE_HEAD", head)
    assert "a merge is in progress" in known.gitmem("forget", entry.id, ok=False).stderr
    assert (known.head(), known.status(), len(known.entries())) == (head, [], 2)


@pytest.mark.parametrize(("typed", "left"), [(b"\n", 2), (b"y\n", 1)])
def test_a_terminal_is_asked(known, typed, left):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    done = subprocess.run(
        ["gitmem", "forget", "person:ana:health"], cwd=known.root, stdin=terminal, capture_output=True
    )
    os.close(keyboard), os.close(terminal)
    assert TEXT.encode() in done.stderr and (done.returncode, len(known.entries())) == (left - 1, left)


def test_an_entry_that_is_edited_or_not_committed_goes_too_and_other_work_stays(known):
    known.edit(known.entry(TEXT).path, "Tuesday", "Friday")
    known.write("bank/entries/mine.md", f"---\nkind: lesson\nsubject: person:ana:health\n---\nAsk {WORD} before noon\n")
    known.write("app.py", "x = 1\n")
    known.git("add", "app.py", "bank")
    assert len(forget(known, "person:ana:health").ids) == 2
    assert known.status() == ["A  app.py"] and holding(known) == [NOTE]


def test_an_entry_whose_file_is_broken_goes_too(known):
    entry = known.entry(TEXT)
    known.edit(entry.path, "kind: fact", "kind: rumour")
    known.commit()
    forget(known, entry.id)
    assert known.status() == [] and holding(known) == [NOTE]


def test_of_a_note_with_lone_crs_the_other_lines_stay(ws):
    ws.write(NOTE, f"- Fact: the walrus\r- {LINE}\r- Fact: the carpenter\r")
    ws.commit()
    done = forget(ws, "person:ana:health")
    assert ws.found("walrus", type="chunk") and ws.memory.get(NOTE).text.count("Fact") == 2
    rewrite(ws, done)
    assert ws.read(NOTE) == "- Fact: the walrus\r\r- Fact: the carpenter\r" and not in_git(ws)


@pytest.mark.parametrize("step", [(carrying, "check_out"), (caches, "_clear_logs"), (removing.health, "follow_head")])
def test_a_run_that_is_cut_short_is_finished_by_the_next(known, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    consolidate(known)
    known.found(WORD, at="HEAD~")
    head = known.head()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(*step, interrupt)
        forget(known, "person:ana:health")
    done = forget(known, "person:ana:health")
    assert (holding(known), lines(done), known.status()) == ([NOTE], [f"{NOTE}:2"], [])
    assert known.git("rev-parse", "HEAD~").strip() == head and done.command


@pytest.mark.parametrize("by_sync", [False, True])
def test_it_stays_gone_in_another_clone(ws, at, by_sync):
    ws.day(1, "Fact(person:ana:health): Ana is well")
    ws.day(2, LINE, args=["--no-verify"])
    origin, clone = at("origin.git"), at("clone")
    origin.git("clone", "-q", "--bare", str(ws.root), ".")
    clone.git("clone", "-q", str(origin.root), ".")
    clone.init()  # each extracts it for itself, so git sees no deletion
    clone.day(3, f"Lesson: {TEXT}")
    consolidate(clone)
    assert clone.found(WORD, at="HEAD~")
    consolidate(ws)
    forget(ws, ws.entry(TEXT).id)
    ws.git("push", "-q", str(origin.root), "main")
    before = clone.head()
    if by_sync:
        clone.gitmem("sync")
    else:
        clone.git("pull", "-q", "--no-rebase", "--no-edit")
        consolidate(clone)
    assert clone.states() == [("Ana is well", "superseded")] and clone.found(WORD) == []
    assert not has_word((repr(clone.memory.log()) + clone.git("log", "-1", f"{before}..")).encode())
    assert holding(clone) == [NOTE, "memory/2026-01-03.md"] and consolidate(clone).commit is None


def test_the_session_in_the_manual(ws):
    ws.day(2, LINE)
    manual = (Path(__file__).parent.parent / "docs/secrets.md").read_text()
    command, shown = re.search(r"```console\n\$ (.*?)\n(.*?)```", manual, re.DOTALL).groups()
    assert re.fullmatch(re.escape(shown).replace(r"\.\.\.", ".*"), ws.run("sh", "-c", command).stdout)


def test_a_workspace_below_the_root(repo, at):
    ws = at("work/agents/a")
    ws.init()
    repo.write("README.md", f"{TEXT}\n")
    ws.day(2, LINE)
    done = forget(ws, "person:ana:health")
    assert lines(done) == [f"{repo.root}/README.md:1", f"{NOTE}:1"]
    rewrite(ws, done)
    assert not in_git(repo) and holding(repo) == []
