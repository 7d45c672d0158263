"""gitmem's hooks live beside the user's own, and never stop a commit."""

import os
import shutil
import sys
from pathlib import Path

import pytest

REFUSING = {
    "sh": "#!/bin/sh -eu\necho ran >>ran.log\nexit 1",
    "bash": '#!/usr/bin/env bash\nmain() { echo ran >>ran.log; exit 1; }\n[[ "$BASH_SOURCE" != "$0" ]] || main\n',
    "python": f"#!{sys.executable}\nopen('ran.log', 'a').write('ran\\n')\nraise SystemExit(1)\n",
    "no shebang": "echo ran >>ran.log\nexit 1\n",
}


def hooks_of(place, folder=".git/hooks"):
    return {file.name: (file.read_bytes(), file.lstat().st_mode) for file in (place.root / folder).iterdir()}


@pytest.mark.parametrize("language", REFUSING)
def test_the_users_hook_runs_once_can_stop_the_commit_and_comes_back(repo, language):
    repo.write(".git/hooks/pre-commit", REFUSING[language], executable=True)
    before = hooks_of(repo)
    repo.init()
    repo.init()
    repo.git("add", repo.write("memory/2026-01-01.md", "Fact: one\n"))
    repo.git("commit", "-m", "x", ok=False)
    assert repo.read("ran.log") == "ran\n"
    assert repo.status() == ["A  memory/2026-01-01.md", "?? ran.log"]
    repo.gitmem("uninstall")
    assert hooks_of(repo) == before


@pytest.mark.parametrize("name", ["prepare-commit-msg", "commit-msg"])
def test_a_later_hook_that_stops_the_commit_leaves_no_entry_staged(repo, name):
    repo.write(f".git/hooks/{name}", "#!/bin/sh\nexit 1\n", executable=True)
    before = hooks_of(repo)
    repo.init()
    repo.git("add", repo.write("memory/2026-01-01.md", "Fact: one\n"))
    repo.git("commit", "-m", "x", ok=False)
    assert repo.status() == ["A  memory/2026-01-01.md"]
    repo.memory.uninstall()
    assert hooks_of(repo) == before


def test_gitmem_reads_what_the_users_hook_restaged(repo):
    hook = "#!/bin/sh\necho 'Fact: formatted' >memory/2026-01-01.md\ngit add memory\nexit 0\n"
    repo.write(".git/hooks/pre-commit", hook, executable=True)
    repo.init()
    repo.day(1, "Fact: raw")
    assert repo.states() == [("formatted", "active")]


def test_a_hook_that_is_switched_off_stays_off(repo):
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    before = hooks_of(repo)
    repo.init()
    repo.day(1, "Fact: one")
    repo.memory.uninstall()
    assert (len(repo.entries()), hooks_of(repo)) == (1, before)


def test_lines_added_to_gitmems_own_hook_run_and_survive(ws):
    ws.write(".git/hooks/pre-commit", ws.read(".git/hooks/pre-commit") + "echo mine >&2\n")
    assert ws.day(1, "Fact: one").count("mine") == 1
    ws.memory.uninstall()
    assert "mine" in ws.day(2, "Fact: two")
    assert len(ws.entries()) == 1


def test_a_symlinked_dispatcher_still_knows_its_name(repo):
    repo.write("dispatch", '#!/bin/sh\necho "as $(basename "$0")" >&2\n', executable=True)
    (repo.root / ".git/hooks/pre-commit").symlink_to("../../dispatch")
    before = hooks_of(repo)
    repo.init()
    assert "as pre-commit\n" in repo.day(1, "Fact: one")
    repo.memory.uninstall()
    assert (len(repo.entries()), hooks_of(repo)) == (1, before)


def test_hooks_path_is_respected_and_a_hook_finds_its_neighbours(repo, at):
    repo.write(".githooks/post-commit", '#!/bin/sh\n"$(dirname "$0")/../tools/x.sh"\n', executable=True)
    repo.write("tools/x.sh", "#!/bin/sh\necho tool ran >&2\n", executable=True)
    repo.git("config", "core.hooksPath", ".githooks")
    repo.commit()
    repo.init()
    assert "safe to commit" in repo.warnings[0]
    assert "tool ran" in repo.day(1, "Fact: one")
    assert (repo.git("config", "core.hooksPath"), len(repo.entries())) == (".githooks\n", 1)
    repo.git("clone", "-q", "-c", "core.hooksPath=.githooks", ".", "../colleague")
    assert at("colleague").day(2, "Fact: two") == "tool ran\n"


def test_a_hook_in_the_style_of_husky(repo):
    repo.write(".husky/_/h", 'name=$(basename "$0")\nsh -e "$(dirname "$(dirname "$0")")/$name"\nexit $?\n')
    repo.write(".husky/_/pre-commit", '#!/usr/bin/env sh\n. "$(dirname "$0")/h"', executable=True)
    repo.write(".husky/pre-commit", "echo linted >&2\n")
    repo.git("config", "core.hooksPath", ".husky/_")
    repo.init()
    assert repo.day(1, "Fact: one").count("linted") == 1
    assert len(repo.entries()) == 1


def test_a_global_hooks_folder_serves_only_initialised_repositories(at, private_home):
    first, second, plain = at("first"), at("second"), at("plain")
    plain.git("config", "--global", "core.hooksPath", str(private_home / "hooks"))
    plain.git("init", "-q")
    first.init()
    second.init()
    assert plain.day(1, "Fact: one") == ""
    first.memory.uninstall()
    assert (first.day(1, "Fact: one"), "learned 1" in second.day(1, "Fact: one")) == ("", True)
    second.memory.uninstall()
    assert list((private_home / "hooks").iterdir()) == []


@pytest.mark.parametrize("framework_first", [True, False])
def test_beside_the_pre_commit_framework(repo, framework_first):
    hook = "{id: c, name: checker, entry: sh -c 'test ! -e stop', language: system, always_run: true}"
    repo.write(".pre-commit-config.yaml", f"repos: [{{repo: local, hooks: [{hook}]}}]\n")
    repo.write("app.py", "old\n")
    repo.day(1, "Fact(a): zero")
    for step in [lambda: repo.run("pre-commit", "install"), repo.init][:: 1 if framework_first else -1]:
        step()
    repo.write("app.py", "unstaged work\n")
    repo.git("add", repo.write("memory/2026-01-02.md", "Fact(a): one\n"))
    repo.write("stop", "")
    repo.git("commit", "-m", "x", ok=False)
    assert repo.memory.status().hooks
    assert repo.status() == [" M app.py", "A  memory/2026-01-02.md", "?? stop"]
    (repo.root / "stop").unlink()
    assert "checker" in repo.run("git", "commit", "-m", "x").stderr
    assert (len(repo.committed_entries()), repo.status()) == (2, [" M app.py"])
    assert repo.read("app.py") == "unstaged work\n"
    repo.memory.uninstall()
    assert [name for name in hooks_of(repo) if not name.endswith(".sample")] == ["pre-commit"]


@pytest.fixture
def bare_path(tmp_path):
    """A PATH with git and a shell on it, but no gitmem."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "sh", "rm"):
        (folder / name).symlink_to(shutil.which(name))
    return {"PATH": str(folder)}


def test_hooks_work_when_gitmem_is_not_on_path(ws, bare_path):
    ws.write("memory/2026-01-01.md", "Fact: one\n")
    assert "learned 1" in ws.commit(env=bare_path)


def test_hooks_fall_back_on_path_and_then_let_the_commit_through(ws, bare_path):
    ws.write(".git/gitmem/python", "/nonexistent/python\n")
    assert "learned 1" in ws.day(1, "Fact: one")
    ws.write("memory/2026-01-02.md", "Fact: two\n")
    assert "stay pending" in ws.commit(env=bare_path)
    assert ws.memory.status().pending == 1


def test_hooks_do_not_import_from_the_repository(ws):
    ws.write("json.py", "raise SystemExit('imported')")
    ws.write("gitmem/__init__.py", "raise SystemExit('imported')")
    assert ws.day(1, "Fact(a): one") == "gitmem: learned 1 (a)\n"


def test_broken_settings_leave_notes_pending(ws):
    ws.write(".gitmem.toml", "format = 1\nnotes = [\n  memory]\n")
    assert ".gitmem.toml:3" in ws.day(1, "Fact: one")
    ws.write(".gitmem.toml", "format = 1\n")
    assert ws.memory.status().pending == 1


def test_a_hook_that_cannot_write_lets_the_commit_through(ws):
    shutil.rmtree(ws.root / ".memory")
    ws.write(".memory", "a file where the folder should be")
    assert "the commit is not affected" in ws.day(1, "Fact: one")
    assert "memory/2026-01-01.md" in ws.committed_paths()


def test_gitmem_called_from_another_repositorys_hook_stays_in_its_own(ws, at):
    other = at("other")
    other.git("init", "-q")
    command = Path(sys.executable).parent / "gitmem"
    other.write(".git/hooks/pre-commit", f"#!/bin/sh\n'{command}' -C '{ws.root}' note 'Fact: from afar'\n", True)
    other.git("add", other.write("a", "x"))
    other.git("commit", "-qam", "x", env={"GIT_DIR": os.fspath(other.root / ".git")})
    assert (other.committed_paths(), other.status()) == (["a"], [])
    assert (ws.states(), ws.status()) == ([("from afar", "active")], [])
