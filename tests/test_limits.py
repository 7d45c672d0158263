"""Each limit of docs/limits.md, through the real command under a cap on its memory and its processor time."""

import json
import re
from pathlib import Path

import pytest

from gitmem import GitmemError
from gitmem.core import decoding, entry, entryfile, header, markdown, nesting, notes, statefile, toml
from gitmem.hosts import files, json_document, toml_document, transcript
from gitmem.ops import host_events, lookup

# An arena for each thread would count as 64 MB of address space, and there is a thread for each core.
CAPPED = 'ulimit -t 20; ulimit -v 1000000; MALLOC_ARENA_MAX=1 exec "$@"'
NOTE, ENTRY, CONFIG = "memory/2026-01-01.md", "bank/entries/a.md", "../home/.config/gitmem/config.toml"
HUGE = 2**32  # bytes, of a file that takes no room on the disk
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
NESTED = "nested deeper than the limit of 100 levels"


def capped(place, *command, **options):
    return place.run("sh", "-c", CAPPED, "sh", *command, **options)


def put(place, path, content):
    place.write(path, "" if content == HUGE else content)
    if content == HUGE:
        with open(place.root / path, "r+b") as stream:
            stream.truncate(HUGE)


def front(text):
    return f"---\nkind: fact\n{text}\n---\ntext\n"


def test_the_cap_holds(at):
    assert "MemoryError" in capped(at("x"), "python", "-c", "bytearray(2**30)", ok=False).stderr


def test_files_past_a_limit_are_reported_and_the_others_are_found(labelled):
    past = {
        "memory/size.md": (HUGE, "limit of 10 MB"),
        "memory/lines.md": ("- a\n" * 2_000_000, "limit of 100,000 lines"),
        "memory/returns.md": ("- a\r" * 2_000_000, "limit of 100,000 lines"),
        "memory/statement.md": ("Fact: " + "long " * 200_000, "limit of 10,000 characters"),
        "memory/header.md": (front("a: b\n" * 20_000), "limit of 64,000 characters"),
        "memory/brackets.md": (front("a: " + "[" * 60_000), NESTED),
        "memory/dashes.md": (front("a:\n" + "- " * 30_000 + "b"), NESTED),
        "memory/aliases.md": (front(ALIASES), "with its aliases"),
        "memory/_context.yml": (ALIASES, "with its aliases"),
        "bank/entries/huge.md": (HUGE, "larger than the limit"),
        "bank/entries/size.md": (front("") + "word " * 50_000, "limit of 200 kB"),
        "bank/entries/keys.md": (front("? " * 30_000), NESTED),
        "bank/entries/aliases.md": (front(ALIASES), "with its aliases"),
        "bank/ledger/2026/01/huge": (HUGE, "limit of 10 MB"),
    }
    labelled.day(1, "Fact: good")
    for path, (content, _) in past.items():
        put(labelled, path, content)
    assert [hit["text"] for hit in json.loads(capped(labelled, "gitmem", "search", "good", "--json").stdout)] == [
        "good"
    ]
    problems = json.loads(capped(labelled, "gitmem", "status", "--json", ok=None).stdout)["problems"]
    said = {problem["path"]: problem["message"] for problem in problems}
    assert {path: said.get(path) for path, (_, cause) in past.items() if cause not in said.get(path, "")} == {}


def test_the_worst_shapes_within_the_limits_are_committed_and_searched(labelled):
    shapes = {
        "quotes": ">" * 50_000,
        "lists": "- " * 50_000,
        "turns": "> a\n- b\n" * 2_000,
        "stairs": "".join("  " * n + "- a\n" for n in range(400)),
        "fences": "- ```\n" * 2_000,
        "marks": "".join(mark * 100_000 + "\n\n" for mark in "[*`|#(\\ "),
        "label": "- Fact: entry: " + "(" * 9_000,
        "accents": "e" + "\u0301" * 100_000,
    }
    for name, text in shapes.items():
        labelled.write(f"memory/{name}.md", f"{text}\n\n# End\n\nlast word of {name}\n")
    labelled.edit(".gitmem.toml", "offline = false", "offline = true")
    labelled.git("add", "-A")
    capped(labelled, "git", "commit", "-qm", "shapes")
    hits = json.loads(capped(labelled, "gitmem", "search", '"last word"', "--type", "chunk", "--json").stdout)
    assert {hit["text"] for hit in hits} == {f"last word of {name}" for name in shapes}
    assert labelled.memory.status().pending == 0


REFUSED = {
    "settings": (".gitmem.toml", "# x\n" * 30_000, "status", "limit of 100 kB"),
    "huge settings": (".gitmem.toml", HUGE, "status", "larger than the limit"),
    "nested settings": (".gitmem.toml", "a = " + "[" * 90_000, "status", NESTED),
    "dotted settings": (".gitmem.toml", "a" + ".a" * 45_000 + " = 1", "status", NESTED),
    "user's settings": (CONFIG, HUGE, "consolidate", "limit of 100 kB"),
    "state": ("state.json", HUGE, "import state.json", "limit of 100 MB"),
    "nested state": ("state.json", "[" * 1_000_000, "import state.json", NESTED),
    "wide state": ("state.json", ("[" + "[]," * 3_000_000), "import state.json", "5,000,000 commas and brackets"),
    "long state": ("state.json", f"[{'1,' * 200_000}1]", "import state.json", "limit of 200,000 entries"),
    "questions": ("q.jsonl", HUGE, "eval q.jsonl", "limit of 10 MB"),
    "nested question": ("q.jsonl", "[" * 1_000_000, "eval q.jsonl", NESTED),
    "long question": ("q.jsonl", f'{{"question": "{"a" * 2001}", "current": "a"}}', "eval q.jsonl", "2,000 characters"),
    "host's JSON": (".mcp.json", HUGE, "setup claude-code", "limit of 100 MB"),
    "host's wide JSON": (".mcp.json", "[" + "[]," * 3_000_000, "setup claude-code", "commas and brackets"),
    "host's JSON5": ("../home/.openclaw/openclaw.json", f"{{{'a:1,' * 60_000}}}", "setup openclaw", "limit of 200 kB"),
    "host's TOML": (".codex/config.toml", "# x\n" * 300_000, "setup codex", "limit of 1 MB"),
    "host's dotted TOML": (".codex/config.toml", "a" + ".a" * 400_000 + " = 1", "setup codex", NESTED),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_command_refuses_a_file_past_a_limit_in_one_line(ws, name):
    path, content, command, cause = REFUSED[name]
    put(ws, path, content)
    head, done = ws.head(), capped(ws, "gitmem", *command.split(), ok=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n"), ws.head()) == (1, "", 1, head)
    assert Path(path).name in done.stderr and cause in done.stderr


def test_the_length_of_a_query(labelled):
    labelled.day(1, "Fact: good")
    longest = " ".join(["good", *(f"w{n}" for n in range(600))])[: lookup.MAX_QUERY]
    for command in ("search", "query"):
        assert "good" in capped(labelled, "gitmem", command, longest).stdout
    for command in ("search", "vsearch", "query", "log"):
        assert "limit of 2,000 characters" in capped(labelled, "gitmem", command, longest + "x", ok=False).stderr
    done = capped(labelled, "gitmem", "search", "--batch", stdin="a " * 10_000_000 + "\ngood\n")
    assert [len(json.loads(line)) for line in done.stdout.splitlines()] == [0, 1]
    assert "line 1: the query is longer" in done.stderr


def test_a_commit_goes_through_with_a_note_or_settings_past_a_limit(labelled):
    labelled.write("memory/lines.md", "- Fact: a\n" * 900_000)
    labelled.write(ENTRY, front(ALIASES))
    labelled.git("add", "-A")
    said = capped(labelled, "git", "commit", "-qm", "large").stderr
    assert "limit of 100,000 lines" in said and "with its aliases" in said
    labelled.settle("# x\n" * 30_000)
    labelled.write(NOTE, "Fact: later\n")
    labelled.git("add", "-A")
    assert "limit of 100 kB" in capped(labelled, "git", "commit", "-qm", "settings").stderr
    labelled.git("checkout", "HEAD^", ".gitmem.toml")
    assert labelled.memory.status().pending == 1


@pytest.mark.parametrize(
    ("text", "fields", "limit"),
    [("a" * 10_001, {}, "10,000"), ("a", {"project": "p" * 201}, "200"), ("a", {"subject": "a:" + "s" * 201}, "200")],
    ids=["text", "project", "subject"],
)
def test_the_arguments_of_add(ws, text, fields, limit):
    with pytest.raises(GitmemError, match=f"limit of {limit} characters"):
        ws.memory.add(text, kind="fact", **fields)


def test_what_a_host_sends_to_a_hook(ws):
    done = capped(ws, "gitmem", "host-hook", "claude-code", "session-start", stdin=" " * (host_events.MOST_INPUT + 1))
    assert "limit of 16 MB" in done.stderr


def test_a_note_at_a_limit_is_read():
    def problems(text):
        return [problem.message for problem in notes.parse(NOTE, text.encode()).problems]

    for newline in ("\n", "\r\n", "\r"):
        assert not problems(newline * notes.MAX_LINES) and problems(newline * notes.MAX_LINES + "a")
    assert not problems("Fact: ".ljust(entry.MAX_TEXT, "a")) and problems("Fact: ".ljust(entry.MAX_TEXT + 1, "a"))
    depth = nesting.MAX_NESTING - 1  # the frontmatter itself is the first level
    assert not problems(front(f"a: {'[' * depth}{']' * depth}")) and problems(front(f"a: [{'[' * depth}{']' * depth}]"))


def test_the_documented_limits_are_those_of_the_code():
    page = (Path(__file__).parent.parent / "docs/limits.md").read_text()
    rows = re.findall(r"(?m)^\| [^|]+ \| ([\d,]+)( [kM]B)?[^|]* \|", page)
    stated = [int(number.replace(",", "")) * {"": 1, " kB": 1000, " MB": 10**6}[unit] for number, unit in rows]
    assert stated == [
        decoding.MAX_FILE_BYTES, notes.MAX_LINES, entry.MAX_TEXT, markdown.MAX_PARSED_LINE, markdown.MAX_DEPTH,
        entryfile.MAX_BYTES, header.MAX_CHARACTERS, nesting.MAX_NESTING, nesting.MAX_VALUES,
        lookup.MAX_QUERY, entry.MAX_TEXT, 200,
        toml.MAX_BYTES, statefile.MAX_BYTES, statefile.MAX_ITEMS,
        files.MAX_BYTES, json_document.MAX_JSON5, toml_document.MAX_TOML, transcript.MAX_RECORD_BYTES,
        host_events.MOST_INPUT,
    ]  # fmt: skip
