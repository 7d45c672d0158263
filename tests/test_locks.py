"""Locks that a kill has left, commits that it has cut short, and many writers at once."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem import GitmemError
from gitmem.git import processes
from gitmem.store import landing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
NOTE = "memory/2026-01-01.md"


def leave(place, name, age):
    (lock := place.root / ".git" / name).touch()
    os.utime(lock, (time.time() - age,) * 2)
    return lock


def sees_all(monkeypatch, answer):
    """As from outside any container, or from inside one."""
    monkeypatch.setattr(processes, "sees_all_users_of", lambda file: answer)


def killed_commit(place, hook, *args, first=""):
    """git is killed with all that it started, from a hook of the user's."""
    file = place.root / ".git/hooks" / hook
    before = file.read_text() if file.exists() else "#!/bin/sh\n"
    place.write(file, before.replace("\n", f"\n{first}kill -9 0\n", 1), executable=True)
    assert subprocess.run(["git", "commit", "-qm", "x", *args], cwd=place.root, start_new_session=True).returncode == -9
    file.write_text(before)


@pytest.mark.parametrize("name", ["index.lock", "HEAD.lock", "refs/heads/main.lock"])
def test_a_lock_that_nobody_can_be_holding_is_removed(ws, monkeypatch, name):
    sees_all(monkeypatch, True)
    lock = leave(ws, name, 20)
    for own in ws.root.glob(".memory/*.lock"):
        own.write_text("12345\n")  # gitmem's own are held by the kernel, and their files mean nothing
    assert ws.memory.note("Fact: It goes on.")[1].commit
    assert not lock.exists() and not ws.status() and "left by a git that was killed" in ws.warnings[0]


def test_a_lock_stays_unless_its_holder_is_certainly_dead(ws, monkeypatch):
    def is_refused():
        with pytest.raises(GitmemError, match=r"git is locked by \.git/index\.lock"):
            ws.memory.add("It goes on.", kind="fact")
        return lock.exists() and ws.head() == head and not ws.entries()

    lock, head = leave(ws, "index.lock", 20), ws.head()
    sees_all(monkeypatch, False)
    assert is_refused() and is_refused()  # the first attempt's journal is no proof for the second
    sees_all(monkeypatch, True)
    with open(lock):
        assert is_refused()
    ws.git("worktree", "add", "-q", "../linked")
    for folder, options in (("work", []), ("linked", []), (".", ["--git-dir=work/.git"])):
        with subprocess.Popen(["git", *options, "hash-object", "--stdin"], cwd=ws.root.parent / folder, stdin=-1):
            assert is_refused()
    sees_all(monkeypatch, False)
    os.utime(lock, (processes.boot_time() - 5,) * 2)
    assert ws.memory.add("It goes on.", kind="fact")[1].commit and not ws.status()


def test_the_journal_proves_whose_lock_it_was(ws, monkeypatch):
    sees_all(monkeypatch, False)
    ws.day(1, "Fact: One.")
    ws.write(NOTE, "- Fact: One.\n- Fact: Two.\n")
    killed_commit(ws, "commit-msg", "-a")
    assert (ws.root / ".git/index.lock").exists()
    ws.memory.add("Three.", kind="fact")
    assert ws.status() == [f" M {NOTE}"]
    ws.commit()
    assert sorted(text for text, _ in ws.states()) == ["One.", "Three.", "Two."]


def test_a_search_finishes_a_commit_that_was_killed_between_head_and_the_index(ws):
    ws.day(1, "Fact(db:port): The port is 5432.")
    ws.write(NOTE, ws.read(NOTE) + "- Fact(db:port): The port is 5433.\n")
    killed_commit(ws, "reference-transaction", "-a", first='[ "$1" != committed ] || ! grep -q HEAD || ')
    assert ws.committed_entries() and (ws.root / ".git/index.lock").exists()
    assert ws.found("port", type="entry") == ["The port is 5433."]
    assert not ws.status()


def test_a_command_does_not_move_head_under_an_open_editor(ws, monkeypatch):
    monkeypatch.setattr(landing, "PATIENCE_SECONDS", 0)
    ws.write(NOTE, "- Fact: One.\n")
    ws.git("add", NOTE)
    editor = {"GIT_EDITOR": "echo open; read closed; echo Notes >"}
    with subprocess.Popen(["git", "commit", "-q"], cwd=ws.root, env=os.environ | editor, stdin=-1, stdout=-1) as git:
        assert git.stdout.readline() == b"open\n"
        with pytest.raises(GitmemError, match="a `git commit` is under way"):
            ws.memory.add("Two.", kind="fact")
    assert git.returncode == 0 and ws.states() == [("One.", "active")] and not ws.status()


def test_eight_writers_and_readers_at_once(ws):
    rounds = range(int(os.environ.get("ROUNDS", 2)))
    ws.day(1, "Fact(db:port): The port is 5432.")

    def with_git(n):
        path = ws.write(f"memory/2026-02-{n + 1:02}.md", f"- Fact(by:git): Committed {n}.\n")
        for command in (["add", path], ["commit", "-qm", "Notes", *([path] if n % 2 else [])]):
            # git itself gives up at a lock, or if HEAD has moved, and its user tries again.
            while (done := ws.run("git", *command, ok=None)).returncode:
                assert "lock" in done.stderr, done.stdout + done.stderr
                time.sleep(0.05)

    def search(n):
        assert ws.json("search", "port")[0]["text"] == "The port is 5432."

    jobs = [
        with_git,
        lambda n: ws.gitmem("note", f"Fact(by:note): Noted {n}."),
        lambda n: ws.gitmem("note", f"Lesson: Learned {n}."),
        lambda n: ws.gitmem("add", "--kind", "fact", "--subject", "by:add", f"Added {n}."),
        lambda n: ws.gitmem("consolidate", "--apply"),
        lambda n: ws.gitmem("reindex" if n % 2 else "log"),
        search,
        search,
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(lambda job: [job(n) for n in rounds], jobs))
    expected = {f"Learned {n}.": "active" for n in rounds} | {"The port is 5432.": "active"}
    for verb in ("Committed", "Noted", "Added"):
        expected |= {f"{verb} {n}.": "active" if n == rounds[-1] else "superseded" for n in rounds}
    assert sorted(ws.states()) == sorted(expected.items())
    assert not ws.status() and ws.json("doctor")["ok"]
    assert not ws.git("log", "--diff-filter=D", "--format=%s", "--", "bank/entries", "bank/ledger", "memory")
