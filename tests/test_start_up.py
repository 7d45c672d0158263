"""What a search and a commit do without, and what they keep from one run to the next."""

import random
import re

import pytest

from gitmem.cli import patterns
from gitmem.git.repo import Repo

SLOW_TO_IMPORT = {"click", "dataclasses", "git", "mistune", "numpy", "openai", "subprocess", "tomllib", "yaml"}


def imported(done):
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines() if line.startswith("import time:")}


def test_a_commit_a_search_a_log_and_a_brief_import_nothing_slow(ws):
    traced = {"PYTHONPROFILEIMPORTTIME": "1"}
    ws.git("add", ws.write("memory/2026-01-01.md", "# Monday\n\n- Decision(db): Use Postgres.\n- Lunch was late.\n"))
    commit = imported(ws.run("git", "commit", "-qm", "Notes", env=traced))
    assert "gitmem.extract.offline" in commit and not commit & (SLOW_TO_IMPORT | {"tantivy"})
    assert ws.found("postgres") == ["Use Postgres."] and ws.memory.log("db")
    for command in ("search", "postgres", "--json"), ("log", "db"), ("brief",):
        done = ws.gitmem(*command, env=traced)
        assert "Use Postgres." in done.stdout
        assert "sqlite3" in imported(done) and not imported(done) & SLOW_TO_IMPORT


def test_the_brief_is_the_same_with_and_without_click(ws):
    ws.day(1, "Decision(db): Use Postgres, in the café.")
    for shape in [], ["--json"]:
        assert ws.gitmem("brief", *shape).stdout == ws.gitmem("brief", "--budget", "4000", *shape).stdout != ""
    for mistake in ["more"], ["-n", "3"]:
        assert ws.gitmem("brief", *mistake, ok=False).returncode == 2


def test_no_colours_go_into_a_pipe(ws):
    ws.day(1, "Decision(db): Use MySQL.")
    ws.day(2, "Decision(db): Use Postgres.")
    for command in ("search", "postgres"), ("search", "postgres", "--kind", "decision"), ("log",), ("diff", "HEAD~"):
        out = ws.gitmem(*command).stdout
        assert "Postgres" in out and "\x1b" not in out


def test_a_kept_pattern_is_not_compiled_again_and_matches_the_same(tmp_path, monkeypatch):
    def matches():
        re.purge()
        with patterns.kept_in(str(tmp_path / "patterns")):
            found = re.search(r"(?P<word>é\w+) (\d+)", "an Étude 12", re.IGNORECASE)
            return found.groupdict(), found[2], re.findall(rb"[a-c]+", b"abxc")

    assert matches() == ({"word": "Étude"}, "12", [b"ab", b"c"])
    with monkeypatch.context() as patch:
        patch.setattr(re._parser, "parse", None)
        again = matches()
    assert again == matches()


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:50] + b"\xff" + data[51:], lambda _: b""]
)
def test_damaged_patterns_are_made_again(ws, damage):
    ws.day(1, "Decision(db): Use MySQL.")
    file = ws.root / ".git/gitmem/patterns"
    file.write_bytes(damage(file.read_bytes()))
    assert not patterns._load(str(file))
    assert "replaced 1 (db)" in ws.day(2, "Decision(db): Use Postgres.")
    assert patterns._load(str(file))


@pytest.mark.parametrize("hashed_by", ["sha1", "sha256"])
def test_packed_blobs_are_what_git_would_store(at, hashed_by):
    place = at("work")
    place.git("init", "-q", f"--object-format={hashed_by}")
    place.git("commit", "-q", "--allow-empty", "-m", "First")
    contents = [random.Random(size).randbytes(size) for size in (0, 1, 15, 15, 16, 2047, 2048, 300_000)]
    with Repo(place.root) as repo:
        ids = repo.write(contents)
        assert list(map(repo.read, ids)) == contents
    assert ids == place.git("hash-object", *(place.write(f"{n}", data) for n, data in enumerate(contents))).split()
    place.git("fsck", "--strict")
