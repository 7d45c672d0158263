"""The command line's conventions, and the commands that have no file of their own."""

import os
import pty
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

FIELDS = (
    "id kind subject status importance project tags valid_from valid_until created_at updated_at supersedes "
    "superseded_by source_path source_line origin expires pinned private text path"
)


def test_an_entry_in_json_has_every_field(ws):
    ws.day(1, "Decision(pr:412:approach): Ask @Ana about PR #412 and EIP-7782.")
    (entry,) = ws.json("list")
    assert list(entry) == FIELDS.split()
    assert entry["tags"] == ["@ana", "PR #412", "EIP-7782"]
    assert (entry["supersedes"], entry["project"], entry["pinned"], entry["source_line"]) == ([], None, None, 1)
    assert entry.items() <= ws.json("search", "ana")[0].items() and entry.items() <= ws.json("log")[0].items()


def test_show_finds_the_source_after_lines_have_moved(ws):
    ws.day(1, "Fact: one")
    ws.day(1, "above", "Fact: one")
    shown = ws.json("show", ws.entry("one").id[6:12])
    assert shown["source"] == {"path": "memory/2026-01-01.md", "line_start": 2, "line_end": 2, "text": "- Fact: one"}
    assert "said in memory/2026-01-01.md:2" in ws.gitmem("show", shown["path"]).stdout


def test_get_reads_lines_of_memory_files_only(ws, tmp_path):
    ws.write("memory/a.md", "one\r\ntwo\r\nthree\r\n")
    outputs = [ws.gitmem("get", f"memory/a.md{lines}").stdout for lines in ("", ":2", ":2-", ":1-2", ":3-99")]
    assert outputs == ["one\ntwo\nthree\n", "two\n", "two\nthree\n", "one\ntwo\n", "three\n"]
    (tmp_path / "outside.md").write_text("private")
    (ws.root / "memory/link.md").symlink_to(tmp_path / "outside.md")
    (ws.root / "memory/up").symlink_to(tmp_path)
    refused = ["memory/a.md:9", "memory/../../outside.md", "memory/link.md", "memory/up/outside.md", ".git/config"]
    for path in [*refused, str(tmp_path / "outside.md")]:
        done = ws.gitmem("get", path, ok=False)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)


def test_subjects_are_counted(ws):
    ws.day(1, "Fact(a:b): one", "Fact(a:b): two", "Fact(c): three")
    assert ws.json("subjects", "a") == [{"subject": "a:b", "entries": 2, "active": 1, "latest": "2026-01-01"}]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])  # never both on UTC's day
def test_today_is_the_local_day(ws, zone):
    days = {datetime.now(ZoneInfo(zone)).date().isoformat()}
    done = ws.json("note", "Fact: x", env={"TZ": zone})
    days.add(datetime.now(ZoneInfo(zone)).date().isoformat())
    assert done["path"][7:17] in days and ws.json("list", env={"TZ": "UTC"})[0]["valid_from"] == done["path"][7:17]


def test_note_appends_in_the_notes_own_encoding(ws):
    path = ws.memory.note("first")[0]
    ws.write(path, "\ufeff- café\r\n- no line end".encode("utf-16-le"))
    ws.gitmem("note", "-", stdin="Fact: one\nand more\nLesson: two\n")
    text = (ws.root / path).read_bytes().decode("utf-16")
    assert text == "- café\r\n- no line end\r\n- Fact: one\r\n  and more\r\n- Lesson: two\r\n"
    assert ([entry.text for entry in ws.entries()], ws.status()) == (["one and more", "two"], [])


def test_text_may_start_with_a_hyphen(ws):
    ws.gitmem("note", "- Fact: --force is needed for -function")
    for query in ("-function", "--force why", "- Fact: force"):
        assert len(ws.json("search", query, "-n1")) == 1
    assert ws.gitmem("search", "x", "--knd", "fact", ok=False).returncode == 2


def test_users_text_stays_text(ws):
    text = "---\nkind: lesson\n$(touch pwned) `id` \x1b[31m ../../x: #y"
    added = ws.json("add", text, "--kind", "fact", "--subject", "../*a: [b", "--project", "no", "--tag", "1.10, #x")
    (entry,) = ws.json("list")
    assert (entry["text"], entry["kind"], entry["project"], entry["tags"]) == (text, "fact", "no", ["1.10, #x"])
    assert (entry["subject"], entry["id"]) == ("../*a:[b", added["id"])
    for command in (["list"], ["log"], ["search", "touch"], ["show", entry["id"]], ["get", entry["path"]]):
        assert "\\x1b[31m" in ws.gitmem(*command).stdout
    assert ws.status() == []


def test_the_directory_option_goes_before_or_after_the_command(ws, at):
    ws.day(1, "Fact: one")
    elsewhere = at("elsewhere")
    assert elsewhere.json("-C", str(ws.root), "list") == elsewhere.json("list", "-C", "../work/memory") != []
    assert "run `gitmem init`" in elsewhere.gitmem("list", ok=False).stderr


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["show", "entry:ffff"], 1),
        (["retract", "ffff"], 1),
        (["note", " "], 1),
        (["search", "x" * 2001], 1),
        (["consolidate", "--mode", "llm"], 1),
        (["add", "x", "--kind", "fact", "--supersedes", "ffff"], 1),
        (["search"], 2),
        (["search", "x", "-n", "0"], 2),
        (["list", "--since", "01/02/2026"], 2),
        (["add", "x", "--kind", "rumour"], 2),
    ],
)
def test_a_failure_prints_nothing_on_stdout_and_changes_nothing(ws, args, code):
    head = ws.head()
    done = ws.gitmem(*args, "--json", ok=False)
    assert (done.returncode, done.stdout, ws.head(), ws.status()) == (code, "", head, [])
    assert done.stderr and "Traceback" not in done.stderr


def test_a_workspace_of_a_newer_format_is_refused(ws):
    ws.write(".gitmem.toml", "format = 2\n")
    assert ".gitmem.toml:1: this workspace has format 2" in ws.gitmem("list", ok=False).stderr


def test_writers_take_turns(ws):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: ws.gitmem("note", f"Fact: writer {n}"), range(4)))
    assert (len(ws.entries()), ws.status()) == (4, [])


def test_a_huge_limit_is_no_limit(ws):
    ws.day(1, "Fact: one")
    assert [len(ws.json(*command, "-n", "9" * 30)) for command in (["search", "one"], ["list"], ["log"])] == [1, 1, 1]


def test_progress_shows_on_a_terminal_only():
    script = "from gitmem.cli.terminal import *; t = Terminal(); time.sleep(0.5); t.progress('Indexing', 1, 4)"
    reader, writer = pty.openpty()
    subprocess.run([sys.executable, "-c", script], stderr=writer, check=True)
    assert b"Indexing: 1 of 4 (25%)" in os.read(reader, 1000)
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr == b""


def test_search_imports_nothing_heavy(ws):
    ws.day(1, "Fact: one")
    ws.found("one")
    imports = ws.gitmem("search", "one", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    names = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "tantivy" in names and not names & {"git", "mistune", "yaml", "frontmatter", "numpy", "onnxruntime"}
