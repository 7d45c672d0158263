"""Each bad file is handled, or reported with its path and line, and the rest goes on."""

import os
import re
import sys

import pytest

from gitmem.core import notes, settings, statefile
from gitmem.core.problems import GitmemError, Unreadable

NOTE = "memory/2026-01-01.md"
CLEAN = "---\nproject: atlas\n---\n# Café\n\n- Decision(db): Use the café's Postgres\n- other\n"
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "nul": CLEAN.replace("other", "other\0\0").encode(),
    "colours": CLEAN.replace("- Decision", "- \x1b[32mDecision").replace("gres", "gres\x1b[0m").encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "trailing spaces": CLEAN.replace("\n", "  \n").encode(),
    "no-break spaces": CLEAN.replace("- ", "-\xa0").replace(" Use ", "\xa0Use\xa0").encode(),
}


def problems(place):
    return [(problem.path, problem.line) for problem in place.memory.status().problems]


def test_a_note_as_it_is_really_saved_gives_the_same_entry(ws):
    def entry_of(data):
        ws.write(NOTE, data)
        ws.commit()
        (entry,) = ws.entries()
        found = (entry.path, ws.read(entry.path), ws.found("postgres"))
        ws.git("reset", "-q", "--hard", "HEAD^")
        return found

    clean = entry_of(CLEAN)
    assert "source_line: 6" in clean[1] and "project: atlas" in clean[1]
    assert {name: entry_of(data) for name, data in SAVED.items()} == dict.fromkeys(SAVED, clean)


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("---\ntitle: x\nproject: *Atlas*\n---\n- Fact: good\n", 3, "not valid YAML"),
        ("---\ndate: 2026-02-30\n---\n- Fact: good\n", 2, "`date` was ignored"),
        ("- Fact: good\n<<<<<<< HEAD\n- Fact: mine\n=======\n- Fact: theirs\n>>>>>>> b\n", 2, "conflict markers"),
        (b"- Fact: good\n" + "- Fact: привет\n".encode("cp1251"), 2, "not valid UTF-8"),
        ("- Fact: good\n\0\n", 2, "NUL"),
        ("- Fact: good\n- Fact: " + "long " * 3000, 2, "10,000 characters"),
    ],
    ids=["yaml", "date", "conflict", "encoding", "nul", "long"],
)
def test_a_fault_in_a_note_is_named_and_the_rest_is_extracted(ws, content, line, cause):
    ws.write(NOTE, content)
    said = ws.commit()
    assert f"{NOTE}:{line}: " in said and cause in said
    assert [(entry.text, entry.valid_from) for entry in ws.entries()] == [("good", "2026-01-01")]
    assert problems(ws) == [(NOTE, line)]


@pytest.mark.parametrize(
    "head",
    [
        "+++\nprivate = true\n+++\n",
        "—-\ntitle: x\nprivate: true\n—-\n",
        "---\nprivate：true\n---\n",
        "---\nprivate: true\n",
        "----\nprivate: yes\n----\n",
    ],
    ids=["toml", "smart dashes", "full-width colon", "never closed", "long rules"],
)
def test_frontmatter_that_cannot_be_read_is_named_and_publishes_nothing(head):
    note = notes.parse(NOTE, f"\n{head}\n- Fact: good\n".encode())
    (problem,) = note.problems
    assert (problem.line, "frontmatter was not read" in problem.message, note.private) == (2, True, True)
    assert "Fact: good" in [block.text for block in note.statements().values()]


@pytest.mark.parametrize("text", ["---\nDate: Monday\n", "---\n\ntext\n\nprivate: x\n", "— a\nprivate: x\n"])
def test_a_rule_above_prose_is_no_fault(text):
    note = notes.parse(NOTE, text.encode())
    assert (note.problems, note.private) == ([], False)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{\\rtf1\\ansi Fact: x\\par}", "rich text"), ("version https://git-lfs.github.com/spec/v1\nsize 9\n", "LFS")],
)
def test_what_only_has_the_name_of_a_note_is_skipped(content, cause):
    note = notes.parse(NOTE, content.encode())
    assert note.blocks == [] and cause in note.problems[0].message


def test_utf16_that_powershell_appended_is_read_and_named():
    note = notes.parse(NOTE, "- Fact: café\n".encode() + "- Fact: 上海\r\n".encode("utf-16-le"))
    assert [block.text for block in note.blocks] == ["Fact: café", "Fact: 上海"]
    assert [(problem.line, "PowerShell" in problem.message) for problem in note.problems] == [(2, True)]


def test_a_note_over_ten_megabytes_is_skipped(ws):
    ws.write("memory/huge.md", "- Fact: too much\n" * 600_000)
    assert "memory/huge.md: skipped: larger than the limit of 10 MB" in ws.day(1, "Fact: good")
    assert ws.found("good much") == ["good"]
    assert "memory/huge.md" in ws.warnings[0]
    assert (problems(ws), ws.memory.status().pending) == ([("memory/huge.md", None)], 0)


def test_a_binary_file_is_skipped(ws):
    ws.write("memory/picture.md", bytes(range(256)) * 20)
    assert "binary data" in ws.day(1, "Fact: good")


def test_odd_file_names(ws):
    names = [
        "with space",
        "-dash",
        "库存",
        'qu"ote',
        "new\nline",
        "star*[x]",
        ":(top)x",
        "$(id)",
        "a: #b",
        "back\\slash",
    ]
    for number, name in enumerate(names):
        ws.write(f"memory/{name}.md", f"Fact: number {number}\n")
    ws.commit()
    assert {entry.source_path for entry in ws.entries()} == {f"memory/{name}.md" for name in names}
    assert (len(ws.found("number", limit=99)), ws.status(), ws.memory.status().ok) == (len(names), [], True)


@pytest.mark.skipif(sys.platform == "darwin", reason="its file system refuses such names")
def test_a_name_that_is_not_utf8_is_reported(ws):
    ws.write(os.fsdecode(b"memory/caf\xe9.md"), "Fact: unreachable\n")
    assert "caf\\xe9.md: skipped" in ws.day(1, "Fact: good")
    assert (ws.found("good"), problems(ws)) == (["good"], [("memory/caf\\xe9.md", None)])


def test_links_out_of_the_workspace_are_not_followed(ws, at):
    outside = at("outside")
    outside.write("2026-01-02.md", "- Fact: outsider\n")
    (ws.root / "memory/link.md").symlink_to(outside.root / "2026-01-02.md")
    (ws.root / "memory/folder").symlink_to(outside.root)
    (ws.root / "memory/today.md").symlink_to("2026-01-01.md")
    assert "memory/link.md: skipped: a symbolic link" in ws.day(1, "Fact: good")
    assert ws.found("outsider good") == ["good"]
    assert problems(ws) == [("memory/folder", None), ("memory/link.md", None)]


def test_nothing_is_written_through_a_link(ws, at):
    outside = at("outside")
    (ws.root / "bank/entries").symlink_to(outside.root)
    assert "symbolic link" in ws.gitmem("add", "x", "--kind", "fact", ok=False).stderr
    assert "symbolic link" in ws.day(1, "Fact: good")
    assert list(outside.root.iterdir()) == []


def test_yaml_does_not_retype_values(ws):
    text = (
        "---\nid: entry:0123456789abcdef\nkind: fact\nsubject: x\nstatus: active\nimportance: 0.7\n"
        "project: 2026-02-18\ntags: [1.10, no]\nvalid_from: 2026-01-01\norigin: manual\n---\nText.\n"
    )
    ws.write("bank/entries/a.md", text)
    ws.commit()
    (entry,) = ws.json("list")
    assert (entry["project"], entry["tags"], ws.read("bank/entries/a.md")) == ("2026-02-18", ["1.10", "no"], text)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("---\nkind: fact\nproject: *Atlas*\n---\nx\n", 3),
        ("---\nkind: rumour\n---\nx\n", 2),
        ("---\nkind: fact\nimportance: high\n---\nx\n", 3),
        ("---\nkind: fact\nvalid_from: 2026-02-30\n---\nx\n", 3),
        ("---\nkind: fact\n<<<<<<< HEAD\nstatus: active\n=======\n>>>>>>> b\n---\nx\n", 3),
        ("---\nkind: fact\ntags: " + "[" * 50_000 + "\n---\nx\n", 3),
        ("---\nkind: fact\n---\n", 3),
        ("no frontmatter\n", 1),
    ],
    ids=["yaml", "kind", "importance", "date", "conflict", "nesting", "empty", "bare"],
)
def test_a_broken_entry_is_named_until_it_is_fixed_and_hides_no_other(ws, content, line):
    path = ws.write("bank/entries/bad.md", content)
    assert f"{path}:{line}: " in ws.commit()
    ws.day(1, "Fact: good")
    assert (ws.found("good"), problems(ws), ws.read(path)) == (["good"], [(path, line)], content)
    ws.write(path, "---\nkind: fact\n---\nMended.\n")
    ws.commit()
    assert (problems(ws), "id: entry:" in ws.read(path)) == ([], True)


def test_a_damaged_ledger_file_is_reported_and_doubles_nothing(ws):
    ws.day(1, "Fact: one")
    (path,) = [path for path in ws.committed_paths() if "ledger" in path]
    ws.write(path, "made by mistake\n")
    ws.commit()
    assert problems(ws) == [(path, 1)]
    ws.memory.consolidate(apply=True)
    assert (problems(ws), len(ws.entries())) == ([], 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('format = 1\nnotes = ["../x"]\n', ":2: '../x' is not a folder inside the workspace"),
        ('format = 1\n[extract]\noffline = "yes"\n', ":3: `offline` must be true or false"),
        ('format = "1"\n', ":1: `format` must be a number, without quotes"),
    ],
)
def test_bad_settings_name_their_line(ws, text, message):
    ws.write(".gitmem.toml", text)
    assert ".gitmem.toml" + message in ws.gitmem("status", ok=False).stderr


def test_settings_as_windows_saves_them(ws):
    ws.write(
        ".gitmem.toml", "format = 1\r\nnotes = ['.\\log\\']\r\nexclude = 'log/x*'\r\ntypo = 1\r\n".encode("utf-16")
    )
    ws.write("log/a.md", "Fact: one\n")
    ws.write("log/x.md", "Fact: excluded\n")
    ws.commit()
    assert (ws.states(), problems(ws)) == ([("one", "active")], [(".gitmem.toml", 4)])


def test_a_locale_that_is_not_utf8(ws):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ws.write(NOTE, "Fact: 部署工具\n")
    ws.commit(env=env)
    assert [hit["type"] for hit in ws.json("search", "部署", env=env)] == ["entry"]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("notes = [“log”]", "use straight quotes"),
        ("notes\xa0= []", "replace the no-break"),
        ('notes = ["C:\\log"]', "write each \\ as /"),
        ("offline = True", "in small letters"),
        ("offline: true", "`key = value`"),
        ("notes = log", "put a text in quotes"),
        ("```toml", "remove the code fence"),
        ("<<<<<<< HEAD", "resolve the merge conflict"),
    ],
)
def test_a_slip_in_the_settings_is_named(line, advice):
    with pytest.raises(GitmemError, match=f":2: .*{re.escape(advice)}"):
        settings.parse(f"format = 1\n{line}\n".encode())


STATE = '{"entries": [\n{"kind": "fact", "text": "Café", "importance": 0.5, "valid_from": "2026-01-13"}\n]}\n'


def imported(data):
    return [item.entry for item in statefile.parse("state.json", data, "2026-02-01", lambda *_: None).items]


def test_a_state_file_as_it_is_really_saved_gives_the_same_entries():
    saved = [STATE.replace("\n", "\r\n").encode(codec) for codec in ("utf-8-sig", "utf-16", "cp1252")]
    retyped = [("0.5", '"0,5"'), ('"fact"', '" Fact "'), ("2026-01-13", "13 Jan 2026"), ("Café", "Caf\\u00e9")]
    saved += [STATE.replace(*change).encode() for change in retyped]
    assert [imported(data) for data in saved] == [imported(STATE.encode())] * len(saved)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("}\n]", "},\n]", (2, 3), "remove the comma"),  # Python 3.13 points at the comma
        ('"kind"', "'kind'", (2,), "use double quotes"),
        ('"Café"', "“Café”", (2,), "use straight quotes"),
        ("Café", "C:\\Users", (2,), "write each \\ as /"),
        ("[\n", "[\n// mine\n", (2,), "remove the comment"),
        ("\n]}\n", "", (2,), "breaks off"),
        ("2026-01-13", "01/02/2026", (2,), "`valid_from` must be a date"),
    ],
)
def test_a_slip_in_a_state_file_is_named(old, new, line, cause):
    with pytest.raises(Unreadable, match=re.escape(cause)) as error:
        imported(STATE.replace(old, new).encode())
    assert error.value.line in line


@pytest.mark.parametrize(("newline", "codec"), [("\r\n", "utf-8-sig"), ("\r", "utf-8"), ("\r\n", "utf-16")])
def test_a_ledger_that_an_editor_saved_still_keeps_a_deleted_entry_away(labelled, newline, codec):
    labelled.day(1, "Fact: one")
    (path,) = [path for path in labelled.committed_paths() if "ledger" in path]
    labelled.git("rm", "-q", labelled.entry("one").path)
    labelled.write(path, labelled.read(path).replace("\n", newline).encode(codec))
    labelled.commit()
    labelled.memory.consolidate(apply=True)
    assert labelled.entries() == []
