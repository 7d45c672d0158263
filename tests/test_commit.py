"""Every way of committing leaves the entries in the commit, and `git status` as the user expects it."""

import os
import shutil
import time

import pytest

NOTE = "memory/2026-01-01.md"
NEXT = "memory/2026-01-02.md"


def test_entries_ride_in_the_notes_commit_and_one_line_says_so(ws):
    ws.day(1, "Decision(db:engine): Use MySQL.")
    before = ws.head()
    said = ws.day(2, "Decision(db:engine): Use Postgres.")
    assert said == "gitmem: learned 1 (db:engine), replaced 1 (db:engine)\n"
    assert ws.git("rev-parse", "HEAD^").strip() == before
    assert sorted(ws.committed_entries()) == sorted(entry.path for entry in ws.entries())
    assert ws.status() == []
    ws.git("diff-files", "--quiet")  # even the cached file times are right


def test_commit_all(ws):
    ws.day(1, "Fact(a): one")
    ws.write(NOTE, "- Fact(a): one\n- Fact(a): another thing\n")
    ws.git("commit", "-qam", "more")
    assert len(ws.committed_entries()) == 2
    assert ws.states() == [("one", "superseded"), ("another thing", "active")]
    assert ws.status() == []


def test_commit_path_leaves_other_staged_work_staged(ws):
    ws.day(1, "Fact(a): one")
    ws.git("add", ws.write("app.py", "x"), ws.write(NEXT, "- Fact(a): two\n"), ws.write("memory/x.md", "Fact: no\n"))
    ws.git("commit", "-qm", "only the note", NEXT)
    assert ws.states() == [("one", "superseded"), ("two", "active")]
    assert ws.status() == ["A  app.py", "A  memory/x.md"]


def test_commit_path_keeps_a_staged_hand_edit_of_the_replaced_entry(ws):
    ws.day(1, "Fact(a): one")
    old = ws.entry("one").path
    ws.edit(old, "importance: 0.7", "importance: 0.99")
    ws.git("add", old, ws.write(NEXT, "- Fact(a): two\n"))
    ws.git("commit", "-qm", "only the note", NEXT)
    assert "0.99" not in ws.git("show", f"HEAD:{old}")
    assert ws.status() == [f"M  {old}"]
    assert "status: superseded\nimportance: 0.99" in ws.git("show", f":{old}")


def test_only_what_is_staged_is_extracted(ws):
    ws.git("add", ws.write(NOTE, "- Fact: the first line\n"))
    ws.write(NOTE, "- Fact: the first line\n- Fact: something else\n")
    ws.git("commit", "-qm", "part")
    assert ws.states() == [("the first line", "active")]
    assert ws.status() == [f" M {NOTE}"]
    ws.commit()
    assert len(ws.entries()) == 2


def test_an_unstaged_hand_edit_is_patched_by_field_and_stays_unstaged(ws):
    ws.day(1, "Fact(a): one")
    old = ws.entry("one").path
    ws.edit(old, "importance: 0.7", "importance: 0.99  # mine")
    ws.git("add", ws.write(NEXT, "- Fact(a): two\n"))
    ws.git("commit", "-qm", "two")
    assert "0.99" not in ws.git("show", f"HEAD:{old}")
    assert "status: superseded\nimportance: 0.99  # mine\n" in ws.read(old)
    assert ws.status() == [f" M {old}"]


def test_an_unstaged_deletion_is_not_undone(ws):
    ws.day(1, "Fact(a): one")
    old = ws.entry("one").path
    (ws.root / old).unlink()
    ws.git("add", ws.write(NEXT, "- Fact(a): two\n"))
    ws.git("commit", "-qm", "two")
    assert ws.status() == [f" D {old}"]


@pytest.mark.parametrize("how", [[], ["-a"], [NEXT]])
def test_an_aborted_commit_leaves_no_trace(ws, how):
    ws.day(1, "Fact(a): one")
    ws.git("branch", "other")
    ws.git("add", ws.write(NEXT, "- Fact(a): two\n"))
    ws.git("commit", *how, ok=False, env={"GIT_EDITOR": "false"})
    assert ws.status() == [f"A  {NEXT}"]
    ws.git("checkout", "-q", "other")
    ws.write(NEXT, "- Fact(b): changed my mind\n")
    ws.commit()
    assert ws.states() == [("one", "active"), ("changed my mind", "active")]
    assert ws.status() == []


@pytest.mark.parametrize("how", [[], ["-a"], ["app.py"]])
def test_what_an_abort_left_staged_is_undone_by_the_next_commit(ws, how):
    ws.day(1, "Fact(a): one")
    hook = ws.write(".git/hooks/prepare-commit-msg", "#!/bin/sh\nexit 1\n", executable=True)  # without gitmem's block
    ws.git("add", ws.write(NEXT, "- Fact(a): two\n"))
    ws.git("commit", ok=False)
    (ws.root / hook).unlink()
    assert len(ws.status()) > 1
    ws.git("rm", "-qf", NEXT)
    ws.git("add", ws.write("app.py", "x"))
    ws.git("commit", "-qm", "code", *how)
    assert ws.committed_paths() == ["app.py"]
    assert ws.status() == []


def test_a_commit_whose_post_commit_never_ran_is_finished_later(ws):
    hook = ws.root / ".git/hooks/post-commit"
    hook.chmod(0o644)
    ws.day(1, "Fact: one")
    hook.chmod(0o755)
    ws.git("add", ws.write("app.py", "x"))
    ws.git("commit", "-qm", "code")
    assert ws.committed_paths() == ["app.py"]
    assert ws.states() == [("one", "active")]
    assert ws.status() == []


def test_no_verify_says_what_is_pending_and_consolidate_catches_up(ws):
    said = ws.day(1, "Fact: one", "codeword ZEBRA-COMET", args=["--no-verify"])
    assert "1 note pending" in said
    assert ws.status() == []
    assert ws.found("ZEBRA-COMET") == ["- codeword ZEBRA-COMET"]
    assert (ws.memory.status().pending, ws.memory.status().ok) == (2, False)
    head = ws.head()
    assert [entry.text for entry in ws.memory.consolidate().learned] == ["one"]
    assert (ws.head(), ws.entries()) == (head, [])
    assert ws.memory.consolidate(apply=True).commit == ws.head()
    assert ws.memory.status().ok
    assert ws.memory.consolidate(apply=True).commit is None


def test_consolidate_limit_takes_the_newest_notes(ws):
    for day in (1, 2, 3):
        ws.day(day, f"Fact(a): value {day}", args=["--no-verify"])
    ws.gitmem("consolidate", "--limit", "1", "--apply")
    assert ws.states() == [("value 3", "active")]
    ws.memory.consolidate(apply=True)
    assert [status for _, status in ws.states()] == ["superseded", "superseded", "active"]


def test_revert_takes_the_entries_back(ws):
    ws.day(1, "Fact(a): one")
    tree = ws.git("rev-parse", "HEAD^{tree}")
    ws.day(2, "Fact(a): two")
    ws.git("revert", "--no-edit", "HEAD")
    assert ws.git("rev-parse", "HEAD^{tree}") == tree
    assert (ws.states(), ws.status()) == ([("one", "active")], [])
    ws.day(2, "Fact(a): two")
    assert ws.entry("two").status == "active"


@pytest.mark.parametrize("command", ["revert", "squash"])
def test_changes_that_git_staged_pass_through_unchanged(ws, command):
    ws.day(1, "Fact(a): one")
    ws.git("checkout", "-qb", "topic")
    ws.day(2, "Fact(a): two")
    ws.day(3, "Fact(a): three")
    if command == "revert":
        ws.git("revert", "-n", "HEAD")
    else:
        ws.git("checkout", "-q", "main")
        ws.git("merge", "--squash", "topic")
    tree = ws.git("write-tree")
    ws.git("commit", "-qm", command)
    assert ws.git("rev-parse", "HEAD^{tree}") == tree


def test_rebase_and_cherry_pick_carry_the_entries(ws):
    ws.git("checkout", "-qb", "topic")
    ws.day(2, "Fact(b): two")
    ws.git("checkout", "-q", "main")
    ws.day(1, "Fact(a): one")
    ws.git("checkout", "-qb", "picked")
    assert "gitmem" not in ws.run("git", "cherry-pick", "topic").stderr
    assert (len(ws.entries()), ws.status()) == (2, [])
    assert "gitmem" not in ws.run("git", "rebase", "main", "topic").stderr
    assert (len(ws.entries()), ws.status(), ws.memory.status().pending) == (2, [], 0)


def conflicted(ws, command):
    ws.day(1, "Fact: base")
    ws.git("checkout", "-qb", "topic")
    ws.day(1, "Fact: base", "Fact: from the topic")
    ws.git("checkout", "-q", "main")
    ws.day(1, "Fact:  base", "Lesson: on main")  # more than an append, which the driver would settle
    ws.git(command, "topic", ok=False)
    ws.write(NOTE, "- Fact: base\n- Fact: from the topic\n- Lesson: on main\n- Decision: while resolving\n")
    ws.git("add", NOTE)


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_what_a_conflict_resolution_adds_is_pending_until_consolidation(ws, command):
    conflicted(ws, command)
    ws.git(command, "--continue")
    assert (len(ws.entries()), ws.status(), ws.memory.status().pending) == (3, [], 1)
    ws.memory.consolidate(apply=True)
    assert len(ws.entries()) == 4


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_commands_only_write_during_a_merge_or_rebase(ws, command):
    conflicted(ws, command)
    head = ws.head()
    ws.memory.note("Fact: noted meanwhile")
    ws.memory.add("added meanwhile", kind="fact")
    assert ws.head() == head
    assert all(f"a {command} is in progress" in warning for warning in ws.warnings) and len(ws.warnings) == 2
    ws.git(command, "--continue")
    ws.commit()
    assert ws.entry("noted meanwhile") and ws.entry("added meanwhile")


def test_amending_a_merge_commit_extracts_nothing_in_it(ws):
    conflicted(ws, "merge")
    ws.git("merge", "--continue")
    ws.day(2, "Fact: slipped in", args=["--amend"])
    assert len(ws.git("log", "-1", "--format=%P").split()) == 2
    assert (len(ws.entries()), ws.status(), ws.memory.status().pending) == (3, [], 2)


def test_amend_that_adds_a_line_keeps_the_commit(ws):
    ws.day(1, "Fact: one")
    said = ws.day(1, "Fact: one", "Fact: more", args=["--amend"])
    assert "redid" not in said
    assert (len(ws.committed_entries()), ws.status()) == (2, [])


@pytest.mark.parametrize("lines", [["Fact(b): kept"], ["Fact(a): the port is 5434", "Fact(b): kept"]])
def test_amend_that_removes_or_rewords_gives_the_commit_as_if_made_at_once(ws, lines):
    ws.day(1, "Fact(a): one")
    ws.day(2, *lines)
    wanted = ws.git("rev-parse", "HEAD^{tree}", "HEAD^")
    ws.git("reset", "-q", "--hard", "HEAD^")
    ws.day(2, "Fact(a): the port is 5433", "Fact(b): kept", args=["--author", "Other <o@example.org>"])
    said = ws.day(2, *lines, args=["--amend"])
    assert f"amended commit, which is now {ws.head()[:7]}" in said and said.count("\n") == 1
    assert ws.git("rev-parse", "HEAD^{tree}", "HEAD^") == wanted
    assert ws.git("log", "-1", "--format=%an %s") == "Other change\n"
    assert ws.status() == []


def test_amend_that_takes_the_note_out_takes_its_entries_out(ws):
    ws.write("app.py", "x")
    ws.day(1, "Fact: one")
    ws.git("rm", "-q", NOTE)
    ws.commit("--amend")
    assert (ws.committed_paths(), ws.entries(), ws.status()) == (["app.py"], [], [])


def test_amend_keeps_hand_edits_and_deletions(ws):
    ws.day(1, "Fact: edited", "Fact: deleted", "Fact: dropped line")
    ws.edit(ws.entry("edited").path, "---\nedited", "---\nedited by hand")
    (ws.root / ws.entry("deleted").path).unlink()
    ws.day(1, "Fact: edited", "Fact: deleted", args=["--amend"])
    ws.memory.consolidate(apply=True)
    assert (ws.states(), ws.status()) == ([("edited by hand", "active")], [])


def test_amend_that_undoes_a_correction_restores_the_entry(ws):
    ws.day(1, "Fact: the port is 5433")
    ws.write("app.py", "x")
    ws.day(1, "Fact: the port is 5434")
    ws.day(1, "Fact: the port is 5433", args=["--amend"])
    assert ws.committed_paths() == ["app.py"]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="signing needs ssh-keygen")
def test_signed_commits_stay_signed(ws, tmp_path):
    ws.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(tmp_path / "key"))
    (tmp_path / "signers").write_text("author@example.org " + (tmp_path / "key.pub").read_text())
    ws.git("config", "gpg.format", "ssh")
    ws.git("config", "user.signingKey", str(tmp_path / "key"))
    ws.git("config", "gpg.ssh.allowedSignersFile", str(tmp_path / "signers"))
    ws.day(1, "Fact: one", "Fact: second")
    assert "redid" in ws.day(1, "Fact: one", args=["--amend", "-S"])
    ws.git("verify-commit", "HEAD")
    ws.git("config", "commit.gpgSign", "true")
    ws.memory.note("anything")
    ws.git("verify-commit", "HEAD")


def test_soft_reset_and_a_correction_give_one_entry(ws):
    ws.day(1, "Fact: the port is 5433")
    ws.git("reset", "--soft", "HEAD^")
    ws.day(1, "Fact: the port is 5434")
    assert (ws.states(), ws.status()) == ([("the port is 5434", "active")], [])


def test_a_linked_worktree_has_its_own_memory(ws, at):
    ws.write(".git/hooks/post-commit", "#!/bin/sh\necho mine >&2\n", executable=True)
    ws.init()
    head = ws.head()
    ws.git("worktree", "add", "-q", "../linked")
    linked = at("linked")
    assert "mine" in linked.day(1, "Fact: one")
    linked.memory.note("Fact: noted there")
    assert (len(linked.committed_entries("HEAD^")), linked.status(), linked.memory.status().hooks) == (1, [], True)
    assert (ws.head(), ws.status(), ws.entries()) == (head, [], [])


def test_gitmem_never_commits_the_users_other_work(ws):
    ws.git("add", ws.write("app.py", "staged"))
    ws.write("app.py", "unstaged")
    ws.write("memory/draft.md", "- Fact: a draft\n")
    ws.memory.note("x")
    ws.memory.retract(ws.memory.add("x", kind="fact")[0].id)
    ws.memory.consolidate(apply=True)
    ws.init()
    assert ws.git("log", "--format=", "--name-only", "--", "app.py", "memory/draft.md") == ""
    assert (ws.status(), ws.git("show", ":app.py")) == (["AM app.py", "?? memory/draft.md"], "staged")


def test_a_commit_that_touches_no_memory_file_starts_no_python(ws, tmp_path):
    spy = tmp_path / "python"
    spy.write_text("#!/bin/sh\necho started >&2\n")
    spy.chmod(0o755)
    ws.write(".git/gitmem/python", f"{spy}\n")
    for path in ("app.py", "README.md", "memory/state.json"):
        ws.write(path, "x")
    assert ws.commit() == ""
    assert "started" in ws.day(1, "anything")


def test_the_hooks_follow_a_change_of_the_notes_folders(ws):
    ws.edit(".gitmem.toml", '["memory"]', '["memory", "my [journal]"]')
    ws.commit("--no-verify")
    os.utime(ws.root / ".gitmem.toml", (time.time() - 5,) * 2)
    ws.write("my [journal]/2026-01-01.md", "Fact: one\n")
    ws.commit()
    assert len(ws.committed_entries()) == 1


@pytest.mark.parametrize("setting", [("index.version", "4"), ("core.splitIndex", "true"), ("core.autocrlf", "true")])
def test_unusual_git_settings(repo, setting):
    repo.git("config", *setting)
    repo.init()
    repo.day(1, "Fact(a): one")
    shutil.rmtree(repo.root / "bank")
    repo.git("checkout", "-q", ".")
    repo.day(2, "Fact(a): two")
    assert (repo.states(), repo.status()) == ([("one", "superseded"), ("two", "active")], [])


def test_a_sha256_repository(at):
    place = at("sha256")
    place.git("init", "-q", "--object-format=sha256")
    place.init()
    place.day(1, "Fact: one")
    assert (len(place.committed_entries()), place.status()) == (1, [])


def test_two_clones_make_the_same_bytes_and_merge_cleanly(ws, at):
    ws.git("clone", "-q", ".", "../clone")
    clone = at("clone")
    clone.init()
    for place in (ws, clone):
        place.day(1, "Fact(a): one", "Lesson: same")
    assert ws.git("rev-parse", "HEAD^{tree}") == clone.git("rev-parse", "HEAD^{tree}")
    ws.day(2, "Fact(b): here")
    clone.day(3, "Fact(c): there")
    clone.git("pull", "-q", "--no-rebase")
    assert len(clone.entries()) == 4
    clone.memory.consolidate(apply=True)  # writes the views
    assert clone.memory.consolidate(apply=True).commit is None


def test_either_side_settles_a_conflict_in_the_mirrored_fields(ws):
    ws.day(1, "Fact(a): one")
    ws.git("checkout", "-qb", "topic")
    ws.day(2, "Fact(a): two")
    ws.git("checkout", "-q", "main")
    ws.day(3, "Fact(a): three")
    ws.git("merge", "-q", "-X", "ours", "topic")
    assert len(ws.entry("one").superseded_by) == 2
    ws.memory.consolidate(apply=True)
    assert ws.entry("two").id in ws.read(ws.entry("one").path)
    ws.day(4, "Fact(a): four")
    assert [entry.text for entry in ws.memory.entries()] == ["four"]
