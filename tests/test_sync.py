"""`gitmem sync`, between clones of a bare repository."""

import pytest
from clones import NO_HOOKS, NOTE, bare_commit, clone, put, refused, sync

from gitmem.git import hooks, merges, remotes
from gitmem.ops import opening, syncing
from gitmem.store import files


def test_two_clones_agree_after_one_round_and_the_second_makes_no_commit(one, two, remote):
    put(one, 2, "Fact: The office is in Porto.", read=False)
    put(two, 3, "Fact: Backups run at night.", read=False)
    assert one.gitmem("sync").stdout.endswith("Pushed 2 commits. In step with origin/main.\n")
    done = two.json("sync")
    assert [done[key] for key in ("remote", "branch", "pulled", "pushed", "attempts")] == ["origin", "main", 2, 3, 1]
    tip = remote.head()
    assert (sync(one).pushed, sync(two).pushed) == (0, 0)
    assert one.head() == two.head() == remote.head() == tip and one.status() == two.status() == []
    assert "Porto" in one.read("bank/facts.md") and "Backups" in one.read("bank/facts.md")


@pytest.mark.parametrize("rebase", ["true", "false"])
def test_uncommitted_work_stays_as_it_is_and_is_not_sent(one, two, remote, rebase):
    two.git("config", "pull.rebase", rebase)
    put(one, 5, "Fact: From one.")
    put(two, 5, "Fact: From two.")
    two.git("add", two.write("app.py", "staged"))
    two.write("app.py", "unstaged")
    two.write("memory/draft.md", "- Fact: Not yet.\n")
    sync(one, two)
    assert two.status() == ["AM app.py", "?? memory/draft.md"] and two.git("show", ":app.py") == "staged"
    assert remote.git("log", "--", "app.py", "memory/draft.md") == ""
    assert remote.git("show", f"HEAD:{NOTE}") == "- Fact: From one.\n- Fact: From two.\n"
    assert bool(remote.git("rev-list", "--merges", "HEAD")) == (rebase == "false")


def test_uncommitted_work_in_the_way_is_named(one, two):
    put(one, 1, "Fact: From one.")
    sync(one)
    two.write("memory/2026-01-01.md", "mine\n")
    assert "uncommitted changes to memory/2026-01-01.md are in the way" in refused(two)
    assert two.read("memory/2026-01-01.md") == "mine\n"


def test_a_lost_race_is_run_again_but_not_for_ever(one, two, remote, monkeypatch):
    push, rivals = remotes.push, [2, 3]

    def late(*args, **options):
        if rivals:
            put(one, rivals.pop(), f"Fact: Rival {one.head()}.", read=False)
            one.git(*NO_HOOKS, "push", "-q")
        return push(*args, **options)

    monkeypatch.setattr(remotes, "push", late)
    put(two, 4, "Fact: Mine.")
    done = sync(two)
    assert (done.attempts, done.pulled, len(done.report.learned), two.head()) == (3, 2, 2, remote.head())

    one.git("pull", "-q")
    monkeypatch.setattr(syncing, "ATTEMPTS", 2)
    rivals += [6, 7]
    put(two, 4, "Fact: Mine too.")
    with pytest.raises(syncing.GitmemError, match="others pushed to origin/main first, 2 times"):
        sync(two)


def test_two_hand_edits_of_one_text_are_a_conflict_and_the_advice_works(one, two):
    path = one.entries()[0].path
    for place, word in ((one, "MariaDB"), (two, "Percona")):
        place.edit(path, "Use MySQL", f"Use {word}")
        bare_commit(place)
    sync(one)
    done = two.gitmem("sync", "--json", ok=False)
    assert (done.returncode, done.stdout, two.status()) == (1, "", [])
    assert f"conflict in {path}: " in done.stderr and "`git pull --no-rebase origin main`" in done.stderr
    two.git("pull", "--no-rebase", "origin", "main", ok=False)
    assert "a merge is in progress" in refused(two)
    two.git("checkout", "--ours", path)
    two.commit()
    sync(two, one)
    assert one.states() == [("Use Percona, says @ana.", "active")]


def test_branches_of_a_chain_are_interleaved_by_date(one, two):
    for place, day in ((one, 2), (two, 3), (one, 4), (two, 5)):
        put(place, day, f"Decision(db): Use engine {day}.")
    sync(one, two)
    chain = two.entries()
    assert [entry.supersedes for entry in chain] == [(), *((entry.id,) for entry in chain[:-1])]
    assert [entry.valid_until for entry in chain] == [*(entry.valid_from for entry in chain[1:]), None]


@pytest.mark.parametrize("first", ["Use MySQL, says @ana.", "Use SQLite."])
def test_an_answer_given_again_after_another_clone_replaced_it_is_current(one, two, first):
    put(one, 2, f"Decision(db): {first}")
    put(one, 3, "Decision(db): Use Postgres.")
    put(two, 4, f"Decision(db): {first}")
    sync(one, two)
    assert two.states()[-3:] == [(first, "superseded"), ("Use Postgres.", "superseded"), (first, "active")]


def test_a_deletion_wins_over_what_gitmem_changed_but_not_over_an_edit(one, two):
    put(one, 2, "Fact(city): Porto.")
    sync(one, two)
    old, city = one.entries()
    one.git("rm", "-q", old.path)
    put(one, 3, "Decision(db): Use MySQL 8, says @ana.")  # so alike that git would take it for a rename
    put(two, 4, "Decision(db): Use Postgres.")
    sync(one, two)
    assert two.states()[1:] == [("Use MySQL 8, says @ana.", "superseded"), ("Use Postgres.", "active")]
    assert not (two.root / old.path).exists()

    one.git("rm", "-q", city.path)
    bare_commit(one)
    two.edit(city.path, "Porto.", "Porto, by the river.")
    bare_commit(two)
    sync(one)
    assert f"conflict in {city.path}: " in refused(two)


@pytest.mark.parametrize("how", ["sync", "--rebase", "--no-rebase"])
def test_what_both_extracted_and_one_deleted_or_retracted_stays_so(one, two, how):
    put(one, 5, "Fact(a): Deleted.", "Fact(b): Retracted.", "Fact(c): Kept.", read=False)
    one.git(*NO_HOOKS, "push", "-q")
    sync(one)
    two.git("fetch", "-q")
    two.git("merge", "-q", one.git("log", "-1", "--format=%H", "--", NOTE).strip())
    put(two, 6, "Fact: Something else.")
    one.memory.retract(one.entry("Retracted.").id)
    one.git("rm", "-q", one.entry("Deleted.").path)
    bare_commit(one) if how == "sync" else one.commit()
    sync(one)
    if how != "sync":
        two.git("pull", "-q", how)
    sync(two)
    assert two.states()[1:4] == [("Retracted.", "retracted"), ("Kept.", "active"), ("Something else.", "active")]


def test_a_deleted_entry_can_be_put_back(ws):
    put(ws, 1, "Fact: Precious.")
    path = ws.entries()[0].path
    for undo in (["checkout", "HEAD~", "--", path], ["revert", "--no-edit", "HEAD"]):
        ws.git("rm", "-q", path)
        ws.commit()
        ws.git(*undo)
        ws.commit("--allow-empty")
        assert not ws.memory.consolidate(apply=True).removed and ws.states() == [("Precious.", "active")]


def test_a_conflict_in_a_note_leaves_the_entry_with_the_wording_that_was_kept(one, two):
    for place, words in ((one, "MySQL 8"), (two, "MySQL 9")):
        place.edit("memory/2026-01-01.md", "MySQL", words)
        place.commit()
    sync(one)
    for side, words in (("--ours", "MySQL 9"), ("--theirs", "MySQL 8")):
        two.git("switch", "-qc", side[2:], "main")
        two.git("pull", "-q", "--no-rebase", "origin", "main", ok=False)
        assert two.git("diff", "--name-only", "--diff-filter=U") == "memory/2026-01-01.md\n"
        two.git("checkout", side, "memory/2026-01-01.md")
        bare_commit(two)
        two.memory.consolidate(apply=True)
        assert two.states() == [(f"Use {words}, says @ana.", "active")]


def test_a_clone_where_init_never_ran_merges_code_moved_notes_and_appends(one, at):
    one.write("app.py", "".join(f"line {n}\n" for n in range(20)))
    put(one, 2, *(f"Fact: Number {n}." for n in range(5)))
    sync(one)
    plain = clone(at, "plain")
    one.git("mv", "app.py", "main.py")
    one.git("mv", "memory/2026-01-02.md", "memory/2026-01-02-moved.md")
    put(one, 5, "Fact: From one.")
    plain.edit("app.py", "line 3\n", "three\n")
    put(plain, 2, "Fact: Late.", read=False)
    put(plain, 5, "Fact: From plain.", read=False)
    sync(one, plain)
    assert "three" in plain.read("main.py") and "Late" in plain.read("memory/2026-01-02-moved.md")
    assert plain.read(NOTE) == "- Fact: From one.\n- Fact: From plain.\n" and plain.status() == []
    assert not (plain.root / "app.py").exists() and len(plain.entries()) == 9

    sync(one)
    for place in (one, plain):
        place.write("main.py", place.root.name)
        bare_commit(place)
    sync(one)
    assert "conflict in main.py: " in refused(plain)


def test_a_shallow_clone_is_deepened_to_where_the_sides_parted(one, at):
    shallow = clone(at, "shallow", "--depth=1")
    put(one, 5, "Decision(db): Use Postgres.")
    put(shallow, 5, "Decision(db): Use SQLite.")
    sync(one)
    shallow.git("fetch", "-q", "--depth=1")
    sync(shallow)
    assert shallow.states()[1:] == [("Use Postgres.", "superseded"), ("Use SQLite.", "active")]


def test_a_line_is_corrected_though_the_version_that_was_read_is_gone(one, two, at):
    put(two, 5, "Fact: The staging database is on port 5433.")
    put(two, 5, "A line without hooks.", read=False)
    two.git(*NO_HOOKS, "push", "-q")
    shallow = clone(at, "shallow", "--depth=1")
    shallow.edit(NOTE, "5433", "5434")
    with opening.opened(shallow.root) as workspace:
        hooks.install(workspace.repo, ".", files.shipped("hooks"))
    assert "corrected 1" in shallow.commit()


def test_a_rebased_line_that_is_reworded_without_hooks_corrects_its_entry(one, two):
    put(one, 5, "Fact: From one.")
    sync(one)
    put(two, 5, "Fact: The staging database is on port 5433.")
    two.git("pull", "-q", "--rebase")
    two.edit(NOTE, "5433", "5434")
    bare_commit(two)
    two.git(*NO_HOOKS, "push", "-q")
    done = sync(one).report
    assert ([entry.text[-5:] for entry in done.corrected], done.learned) == (["5434."], ())


@pytest.mark.parametrize(
    ("fate", "wanted"),
    [
        ("", [("5434.", "active")]),
        ("edited", [("5433!", "active")]),
        ("retracted", [("5433.", "retracted")]),
        ("deleted", []),
    ],
)
def test_two_clones_extract_one_line_before_and_after_it_is_reworded(one, two, fate, wanted):
    put(two, 5, "Fact(port): The staging database is on port 5433.", read=False)
    two.git(*NO_HOOKS, "push", "-q")
    (entry,) = sync(one).report.learned
    if fate == "retracted":
        one.memory.retract(entry.id)
    elif fate:
        one.edit(entry.path, "5433.", "5433!") if fate == "edited" else one.git("rm", "-q", entry.path)
        bare_commit(one)
    two.edit(NOTE, "5433", "5434")
    put(two, 6, "Chatter.")
    sync(one, two)
    assert [(text[-5:], status) for text, status in two.states()[1:]] == wanted


def test_a_line_that_one_clone_removed_is_not_corrected_into_one_that_another_added(one, two):
    put(one, 5, "Fact(city): Porto.", "Chatter.")
    one.edit(NOTE, "- Fact(city): Porto.\n", "")
    put(one, 6, "More chatter.")
    put(two, 5, "Small talk.")
    put(two, 5, "Fact(city): We have moved to Ghent.", read=False)
    sync(one, two)
    assert [text for text, _ in two.states()[1:]] == ["Porto.", "We have moved to Ghent."]


def test_sides_that_have_merged_each_other_crosswise(one, two):
    put(one, 2, "Fact(a): From one.")
    put(two, 3, "Fact(b): From two.")
    tips = one.head(), two.head()
    for place, other, tip in ((one, two, tips[1]), (two, one, tips[0])):
        place.git("fetch", "-q", str(other.root))
        place.git("merge", "-q", tip)
    for place, text in ((one, "From two."), (two, "From one.")):
        place.git("rm", "-q", place.entry(text).path)
        bare_commit(place)
    sync(one, two)
    assert len(two.entries()) == 1


def test_a_workspace_below_the_root(repo, at):
    first = at("work/team [1]")
    first.init()
    at("remote.git").git("init", "-q", "--bare")
    repo.git("remote", "add", "origin", "../remote.git")
    sync(first)
    clone(at, "two")
    second = at("two/team [1]")
    second.init()
    for how in (["pull", "-q", "--no-rebase"], None):
        put(first, 5, f"Decision(db): First, {bool(how)}.")
        put(second, 5, f"Decision(db): Second, {bool(how)}.")
        sync(first)
        second.git(*how) if how else None
        sync(second, first)
    assert [status for _, status in first.states()] == ["superseded"] * 3 + ["active"]
    assert first.head() == second.head()


def test_where_there_is_nothing_to_sync_with_it_says_what_to_do(one, remote, at):
    put(one, 2, "Fact: Unsent.")
    tip = remote.head()
    one.git("switch", "-q", "--detach")
    assert "HEAD is detached" in refused(one)
    one.git("switch", "-qc", "private")
    assert "origin has no branch private; if it is meant to be there, run `git push -u origin private`" in refused(one)
    one.git("branch", "-qu", "origin/main")
    assert "private follows origin/main, which has another name" in refused(one)
    one.git("switch", "-q", "main")
    one.git("config", "remote.pushDefault", "fork")
    assert "pulls from origin but pushes to fork" in refused(one)
    one.git("config", "--unset", "remote.pushDefault")
    one.git("remote", "set-url", "origin", str(remote.root / "unplugged"))
    assert "could not fetch from origin: " in refused(one)
    one.git("remote", "remove", "origin")
    assert "no remote" in refused(one)
    stranger = at("stranger")
    stranger.write("MEMORY.md", "Another root.\n")
    stranger.init()
    stranger.git("remote", "add", "origin", remote.root.as_uri())
    assert "no commit in common" in refused(stranger)
    assert remote.git("for-each-ref", "--format=%(objectname)").split() == [tip]


def test_a_refusal_is_passed_on_and_only_the_branch_is_sent(one, remote):
    put(one, 2, "Fact: Unsent.")
    remote.write("hooks/pre-receive", "#!/bin/sh\necho 'frozen until Monday' >&2; exit 1\n", executable=True)
    assert "frozen until Monday" in refused(one)
    (remote.root / "hooks/pre-receive").unlink()
    one.git("tag", "-am", "private", "v1")
    one.git("branch", "private")
    for setting in (["push.followTags", "true"], ["remote.origin.mirror", "true"]):
        one.git("config", *setting)
    sync(one)
    assert remote.git("for-each-ref", "--format=%(refname)") == "refs/heads/main\n" and remote.head() == one.head()


def test_the_users_own_pre_push_hook_can_stop_it(one, remote):
    guard = "if [ -n \"$(git ls-files '*.private')\" ]; then echo 'a private file' >&2; exit 1; fi\n"
    one.memory.uninstall()
    one.write(".git/hooks/pre-push", "#!/bin/sh\n" + guard, executable=True)
    one.init()
    one.write("diary.private", "mine")
    bare_commit(one)
    assert "a private file" in refused(one) and remote.head() != one.head()


def test_the_check_for_credentials_holds_even_without_hooks(one, remote, at):
    one.write(".gitmem.toml", 'format = 1\n[secrets]\nrefuse = "push"\n')
    bare_commit(one)
    sync(one)
    tip, token = remote.head(), "ghp_" + "a1B2c3D4e5F6" * 3
    for place in (one, clone(at, "plain")):
        put(place, 5, f"The token is {token}")
        said = refused(place)
        assert f"{NOTE}:1" in said and token not in said and remote.head() == tip


def test_history_that_was_taken_off_the_remote_is_not_brought_back(one, two, remote):
    clean = one.head()
    put(one, 2, "Fact: A mistake.")
    sync(one, two)
    one.git(*NO_HOOKS, "push", "-q", "--force", "origin", f"{clean}:main")
    put(two, 3, "Fact: Honest work.", read=False)
    refused(two)
    two.run(*refused(two).split("`")[1].split())
    sync(two)
    assert "Honest" in remote.git("log", "-p") and "mistake" not in remote.git("log", "-p")


def test_history_that_was_filtered_here_is_not_pulled_back(one):
    one.git("filter-repo", "--force", "--invert-paths", "--path", "memory/2026-01-01.md")
    one.git("remote", "add", "origin", "../remote.git")
    one.run(*refused(one).split("`")[1].split())
    sync(one)
    assert one.git("log", "--", "memory/2026-01-01.md") == ""


def test_it_waits_for_another_git_and_needs_no_identity(one, two, private_home, monkeypatch):
    put(one, 2, "Fact: From one.")
    put(two, 3, "Fact: From two.")
    sync(one)
    (private_home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    check_out, lock, turns = merges.check_out, two.root / ".git/index.lock", [True, False]

    def locked_once(*args):
        lock.touch() if turns.pop(0) else lock.unlink()
        check_out(*args)

    monkeypatch.setattr(merges, "check_out", locked_once)
    assert sync(two).pulled == 2 and not turns and two.status() == []


def test_an_unsigned_commit_is_not_pulled_where_git_would_refuse_it(one, two):
    put(one, 2, "Fact: Unsigned.")
    sync(one)
    two.git("config", "merge.verifySignatures", "true")
    assert "has no good signature" in refused(two)


def test_a_forgotten_entry_stays_gone_though_another_clone_has_edited_it(one, two):
    entry = one.entries()[0]
    one.gitmem("forget", entry.id)
    two.edit(entry.path, "Use MySQL", "Use MySQL gladly")
    put(two, 2, "Fact: Lunch is with @ana.")
    sync(one, two, one)
    assert one.states() == [("Lunch is with @ana.", "active")] and "MySQL" not in one.git("grep", "", "--", "bank")


def test_a_newer_format_on_the_remote_is_not_pulled(one, two):
    one.edit(".gitmem.toml", "format = 1", "format = 2")
    bare_commit(one)
    one.git(*NO_HOOKS, "push", "-q")
    assert "upgrade gitmem" in refused(two)
