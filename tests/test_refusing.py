"""With `refuse` set, a commit or push that brings a credential is stopped. Remotes are bare repositories on disk."""

import re
import shutil
import sys

import pytest

import gitmem

TOKEN = "ghp" + "_" + "a1B2c3D4" * 4 + "e5F6"
OTHER = "AKIA" + "Q7" * 8
NOTE = "memory/2026-01-01.md"


def refuse(place, when):
    place.edit(".gitmem.toml", 'refuse = "never"', f'refuse = "{when}"')
    place.commit("--no-verify")
    return place


@pytest.fixture
def guarded(ws):
    ws.day(1, "Fact: one")
    return refuse(ws, "commit")


@pytest.fixture
def remote(ws, at):
    place = at("origin.git")
    place.git("init", "-q", "--bare")
    ws.git("remote", "add", "origin", str(place.root))
    return place


def push(place, *args, ok=True, **options):
    return place.run("git", "push", "-q", *(args or ("origin", "main")), ok=ok, **options).stderr


def state(place):
    return place.head(), place.git("ls-files", "--stage"), place.git("diff"), place.status()


def allow(place, message):
    place.settle(re.search(r"allow = \[.*\]", message)[0] + "\n")


def without_python(place, tmp_path):
    place.write(".git/gitmem/python", "/nonexistent/python\n")
    (tmp_path / "bin").mkdir()
    for name in ("git", "sh", "rm"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    return {"PATH": str(tmp_path / "bin")}


def test_a_commit_is_refused_however_it_is_made_and_nothing_changes(guarded):
    guarded.write(NOTE, f"- Fact: one\n- Fact: CI uses {TOKEN}\n")
    for args in (["-a"], [NOTE], ["--amend", "-a"], []):
        if not args:
            guarded.git("add", NOTE)
        before = state(guarded)
        said = guarded.run("git", "commit", "-m", "x", *args, ok=False).stderr
        assert f"{NOTE}:2: looks like a credential (API key or token)" in said
        assert TOKEN[4:12] not in said and state(guarded) == before
    guarded.edit(NOTE, TOKEN, "a token")
    assert "learned 1" in guarded.commit()


def test_entries_and_the_curated_file_count_in_any_encoding_and_other_files_do_not(guarded):
    guarded.write("bank/entries/mine.md", f"---\nkind: fact\nsubject: db:password:v2rotation\n---\nIt is {TOKEN}\n")
    guarded.write("MEMORY.md", f"# Memory\r\n\r\n- {OTHER}\r\n".encode("utf-16"))
    guarded.write("app.py", TOKEN)
    said = guarded.commit(ok=False)
    assert re.findall(r"gitmem: (\S+:\d+):", said) == ["MEMORY.md:3", "bank/entries/mine.md:5"]


def test_a_false_alarm_is_allowed_once_for_commit_and_push(guarded, remote):
    guarded.write(NOTE, f"- Fact: the manual's example is {OTHER}\n")
    allow(guarded, guarded.commit(ok=False))
    assert "learned 1" in guarded.commit()
    assert "consolidated" in push(guarded)
    guarded.write(NOTE, f"- {OTHER} and {TOKEN}\n")
    guarded.commit(ok=False)


def test_an_old_credential_blocks_nothing(ws, remote):
    ws.day(1, f"Fact: CI uses {TOKEN}")
    push(ws)
    refuse(ws, "commit")
    ws.day(1, "Fact: two", f"Fact: our CI has {TOKEN}")
    ws.git("mv", NOTE, "memory/moved.md")
    ws.commit()
    push(ws)
    ws.git("checkout", "-qb", "topic")
    ws.day(2, "Fact: three")
    push(ws, str(remote.root), "topic")
    ws.write("memory/moved.md", f"- {TOKEN}\n- {OTHER}\n")
    assert re.findall(r"moved.md:(\d)", ws.commit(ok=False)) == ["2"]


def test_a_merge_is_refused_only_for_what_no_side_had(guarded, remote):
    guarded.git("checkout", "-qb", "theirs")
    guarded.day(1, f"theirs {OTHER}", args=["--no-verify"])
    push(guarded, "--no-verify", "origin", "theirs")
    guarded.git("checkout", "-q", "main")
    guarded.day(1, "ours")
    push(guarded)
    guarded.git("merge", "theirs", ok=False)
    guarded.write(NOTE, f"- theirs {OTHER}\n- ours {TOKEN}\n")
    assert re.findall(r"md:(\d)", guarded.commit(ok=False)) == ["2"]
    guarded.commit("--no-verify")
    assert re.findall(r"md:(\d)", push(guarded, ok=False)) == ["2"]
    guarded.write(NOTE, f"- theirs {OTHER}\n- ours\n")
    guarded.commit("--amend")
    push(guarded)


def test_gitmems_own_commits_obey(guarded):
    path, report = guarded.memory.note(f"Fact: CI uses {TOKEN}")
    assert report.commit and TOKEN not in guarded.read(path)
    guarded.git("add", guarded.write(path, guarded.read(path) + f"- {TOKEN}\n"))
    guarded.write("bank/entries/mine.md", f"---\nid: entry:00000000000000aa\nkind: fact\n---\nIt is {TOKEN}\n")
    head = guarded.head()
    with pytest.raises(gitmem.GitmemError, match=r"written but not committed: .*md:4: looks like"):
        guarded.memory.note("Fact: two")
    with pytest.raises(gitmem.GitmemError, match=r"mine.md:5: looks like"):
        guarded.memory.retract("entry:00000000000000aa")
    assert guarded.head() == head and "Fact: two" in guarded.read(path)


def test_a_push_is_refused_for_any_commit_that_it_sends(ws, remote):
    refuse(ws, "push")
    ws.day(1, f"Fact: CI uses {TOKEN}")
    culprit = ws.head()
    ws.day(1, "Fact: CI uses a token")
    ws.git("tag", "-am", "x", "v1")
    for args in (["origin", "main"], ["origin", "v1"], [str(remote.root), "HEAD:refs/heads/x"], ["--mirror", "origin"]):
        said = push(ws, *args, ok=False)
        assert f"{NOTE}:1: looks like a credential (API key or token), in commit {culprit[:7]}" in said
        assert TOKEN[4:12] not in said and remote.git("for-each-ref") == ""
    push(ws, "origin", f"{culprit}~:refs/heads/clean")
    push(ws, "origin", f"{culprit}:clean", ok=False)
    push(ws, "origin", ":clean")


def test_what_one_remote_has_is_still_kept_from_another(ws, remote, at):
    ws.day(1, f"Fact: CI uses {TOKEN}")
    push(ws)
    refuse(ws, "push")
    at("public.git").git("init", "-q", "--bare")
    ws.git("remote", "set-url", "origin", str(at("public.git").root))
    assert "looks like a credential" in push(ws, ok=False)


def test_a_branch_that_is_not_checked_out_is_pushed_by_its_own_settings(repo, at):
    repo.git("commit", "-qm", "first", "--allow-empty")
    repo.git("branch", "old")
    inner = at("work/my notes")
    inner.init()
    refuse(inner, "push").day(1, TOKEN)
    repo.git("checkout", "-q", "old")
    at("origin.git").git("init", "-q", "--bare")
    assert f"my notes/{NOTE}:1:" in push(repo, "../origin.git", "main", ok=False)


def test_a_check_that_cannot_run_lets_no_note_through(guarded, remote, tmp_path):
    guarded.settle("broken [\n")
    guarded.write(NOTE, "- Fact: two\n")
    assert "not valid TOML" in guarded.commit(ok=False) and "could not run" in push(guarded, ok=False)
    guarded.edit(".gitmem.toml", "broken [\n", "")
    guarded.write(".git/gitmem/python", "/nonexistent/python\n")
    assert "learned 1" in guarded.commit()  # by the gitmem on PATH
    bare = without_python(guarded, tmp_path)
    guarded.write("app.py", "x")
    guarded.commit(env=bare)
    guarded.write(NOTE, "- Fact: three\n")
    assert "could not run" in guarded.commit(env=bare, ok=False) and "could not run" in push(
        guarded, env=bare, ok=False
    )


@pytest.mark.parametrize("text", ["secrets.refuse='commit'", 'secrets = { "refuse" = "commit" } # not "never"\r\n'])
def test_the_hooks_read_the_setting_however_it_is_written(ws, text):
    ws.write(".gitmem.toml", text.encode("utf-16") if "\r" in text else text)
    ws.write(NOTE, TOKEN)
    assert "the commit is refused" in ws.commit(ok=False)


def test_without_the_setting_no_check_starts_python(ws, remote):
    ws.settle('# refuse = "commit"\n')
    ws.git("checkout", "-qb", "topic")
    ws.write(".git/spy", f'#!/bin/sh\necho "$6" >>.git/started\nexec {sys.executable} "$@"\n', executable=True)
    ws.write(".git/gitmem/python", f"{ws.root}/.git/spy\n")
    ws.day(1, TOKEN)
    assert push(ws, "origin", "topic") == "" and "check" not in ws.read(".git/started")
    refuse(ws, "push").day(2, "Fact: two")
    push(ws, "origin", "topic")
    assert re.findall("check.*", ws.read(".git/started")) == ["check-push"]


@pytest.mark.parametrize("beside", ["own hooks", "the framework"])
def test_it_refuses_beside_other_hooks(repo, at, beside):
    if beside == "own hooks":
        repo.git("config", "core.hooksPath", ".githooks")
        for name in ("pre-commit", "pre-push"):
            repo.write(f".githooks/{name}", "#!/bin/sh -eu\nexit 0\n", executable=True)
    else:
        repo.write(".pre-commit-config.yaml", "repos: []\n")
        repo.run("pre-commit", "install", "-t", "pre-commit", "-t", "pre-push")
    repo.init()
    refuse(repo, "commit").write(NOTE, TOKEN)
    assert "the commit is refused" in repo.commit(ok=False)
    repo.commit("--no-verify")
    at("origin.git").git("init", "-q", "--bare")
    assert "the push is refused" in push(repo, "../origin.git", "main", ok=False)
