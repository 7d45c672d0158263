"""A push of the default branch is followed by a consolidation. Remotes are bare repositories beside the workspace."""

import shutil
import sys

import pytest

NOT_CONSOLIDATED = "gitmem: this push is not consolidated"


def connect(place, at, name="origin"):
    remote = at(f"{name}.git")
    remote.git("init", "-q", "--bare")
    place.git("remote", "add", name, str(remote.root))
    return remote


@pytest.fixture
def remote(ws, at):
    """An empty remote, and a workspace with one note that is pending."""
    ws.day(1, "Fact: one", args=["--no-verify"])
    return connect(ws, at)


def push(place, *args, **options):
    return place.run("git", "push", "-q", *(args or ("-u", "origin", "main")), **options).stderr


def is_consolidated(place, remote):
    return place.head() == remote.head() and remote.git("log", "-1", "--format=%s") == "gitmem: consolidate\n"


def leftovers(place):
    return [*place.root.glob(".git/gitmem-push-*"), *place.root.glob(".git/hooks/reference-transaction")]


def on_second_push(remote, hook, script):
    remote.write(f"hooks/{hook}", f"#!/bin/sh\n[ -e seen ] || exec touch seen\n{script}\n", executable=True)


def commit_in(place):
    return f"env -u GIT_DIR git -C '{place.root}' commit -q --allow-empty -m meanwhile"


def log_of(place):
    return "".join(file.read_text() for file in place.root.glob(".memory/logs/*.log"))


def test_the_first_push_takes_the_consolidation_along(ws, remote):
    assert leftovers(ws) == []
    assert "consolidated, and pushed" in push(ws)
    assert is_consolidated(ws, remote) and "- one " in remote.git("show", "main:bank/facts.md")
    assert (ws.git("status", "-sb"), ws.states()) == ("## main...origin/main\n", [("one", "active")])
    assert (leftovers(ws), ws.memory.status().ok) == ([], True)
    assert " ok push: consolidated" in log_of(ws)
    ws.write("app.py", "x")
    ws.commit()
    head = ws.head()
    assert (push(ws, "origin", "HEAD"), ws.head(), remote.head(), leftovers(ws)) == ("", head, head, [])


@pytest.mark.parametrize("how", ["dry run", "rejected"])
def test_a_push_that_does_not_happen_changes_nothing(ws, remote, how):
    head = ws.head()
    remote.write("hooks/pre-receive", "#!/bin/sh\nexit 1\n", executable=True)
    push(ws, "origin", "main", *(["-n"] if how == "dry run" else []), ok=how == "dry run")
    assert (ws.head(), ws.status(), remote.git("for-each-ref"), log_of(ws)) == (head, [], "", "")
    (remote.root / "hooks/pre-receive").unlink()
    push(ws, "--no-verify", "origin", "main")
    assert (ws.head(), remote.head(), leftovers(ws)) == (head, head, [])


def test_a_branch_that_is_refused_beside_one_that_is_taken(ws, remote):
    remote.write("hooks/update", '#!/bin/sh\n[ "$1" != refs/heads/main ]\n', executable=True)
    head = ws.head()
    assert "gitmem" not in push(ws, "origin", "main", "main:other", ok=False)
    assert (ws.head(), remote.git("branch")) == (head, "  other\n")


def test_other_pushes_never_start_python(ws, remote):
    ws.write(".git/spy", "#!/bin/sh\necho started >&2\n", executable=True)
    ws.write(".git/gitmem/python", f"{ws.root}/.git/spy\n")
    ws.git("tag", "v1")
    ws.git("config", f"url.{remote.root}.insteadOf", "short:")
    remote.git("config", "receive.denyDeleteCurrent", "ignore")
    said = ""
    for target, refspec in [("origin", "main~:refs/heads/main"), (str(remote.root), "main"), ("short:", "main")]:
        said += push(ws, target, refspec) + push(ws, "origin", ":main")
    said += push(ws, "origin", "v1") + push(ws, "origin", "main:review")
    ws.git("checkout", "-qb", "feature")
    said += push(ws, "origin", "feature", "main") + push(ws, "origin", ":main")
    ws.git("checkout", "-q", "--detach")
    said += push(ws, "origin", "HEAD:refs/heads/main") + push(ws, "origin", ":main")
    ws.git("checkout", "-q", "main")
    assert (said, push(ws)) == ("", "started\n")


def test_the_remote_says_which_branch_is_the_default(ws, remote):
    push(ws, "--no-verify", "origin", "main~:refs/heads/trunk")
    ws.git("remote", "set-head", "origin", "trunk")
    assert push(ws) == ""
    ws.git("checkout", "-qb", "trunk")
    assert "consolidated" in push(ws, "origin", "trunk")


def test_it_can_be_switched_off(ws, remote):
    ws.edit(".gitmem.toml", "consolidate = true", "consolidate = false")
    head = ws.head()
    assert (push(ws), ws.head(), remote.head(), leftovers(ws)) == ("", head, head, [])


def test_a_dirty_working_tree_stays_as_it_is(ws, remote):
    ws.git("add", ws.write("app.py", "staged"))
    ws.write("MEMORY.md", "# Memory\n- Fact: unstaged\n")
    ws.write("memory/2026-01-02.md", "- Fact: untracked\n")
    before = ws.status()
    push(ws)
    assert is_consolidated(ws, remote) and (ws.status(), ws.states()) == (before, [("one", "active")])
    assert "unstaged" in ws.read("MEMORY.md") and "- one " in ws.read("MEMORY.md")
    assert "unstaged" not in remote.git("log", "-p") and "app.py" not in ws.committed_paths()


def test_only_the_one_commit_is_sent(ws, remote):
    ws.git("tag", "-am", "private", "v1")
    ws.git("config", "push.followTags", "true")
    push(ws, "--no-follow-tags", "origin", "main")
    assert is_consolidated(ws, remote) and remote.git("tag") == ""


def test_a_commit_made_during_the_push_is_not_sent_and_nothing_diverges(ws, remote):
    remote.write("hooks/post-receive", f"#!/bin/sh\n{commit_in(ws)}\n", executable=True)
    head = ws.head()
    assert "moved on meanwhile" in push(ws)
    assert (remote.head(), ws.git("rev-parse", "HEAD^").strip(), ws.status()) == (head, head, [])


def test_a_commit_made_during_the_second_push_is_kept(ws, remote):
    on_second_push(remote, "post-receive", commit_in(ws))
    assert "git pull --rebase" in push(ws)
    assert (ws.git("log", "-1", "--format=%s"), ws.status()) == ("meanwhile\n", [])
    ws.git("pull", "-q", "--rebase")
    assert ws.states() == [("one", "active")]


def test_a_refused_second_push_leaves_the_branch_level(ws, remote):
    on_second_push(remote, "pre-receive", "exit 1")
    head = ws.head()
    said = push(ws)
    assert NOT_CONSOLIDATED in said and "pre-receive hook declined" in said
    assert (ws.head(), remote.head(), ws.status(), leftovers(ws)) == (head, head, [], [])
    assert " failed push: " in log_of(ws)


def test_a_branch_deleted_meanwhile_is_not_revived(ws, remote):
    remote.write("hooks/post-receive", "#!/bin/sh\nrm $0\ngit update-ref -d refs/heads/main\n", executable=True)
    assert NOT_CONSOLIDATED in push(ws)
    assert remote.git("for-each-ref") == ""


def test_a_remote_with_two_urls(ws, remote, at):
    backup = connect(ws, at, "backup")
    for place in (remote, backup):
        ws.git("remote", "set-url", "--add", "--push", "origin", str(place.root))
    push(ws)
    assert is_consolidated(ws, remote) and is_consolidated(ws, backup)


def test_a_remote_without_tracking_branches_says_so(ws, remote):
    ws.git("config", "--unset", "remote.origin.fetch")
    assert "no remote-tracking branch" in push(ws)
    assert (ws.head(), leftovers(ws)) == (remote.head(), [])


OWN = {
    "sh": '#!/bin/sh -eu\n{ echo "$1"; cat; } >>".git/${0##*/}.log"\n[ ! -e stop ] || [ "${0##*/}" != pre-push ]\n',
    "python": f"""#!{sys.executable}
import os, sys
name = os.path.split(sys.argv[0])[1].split(".")[0]
open(f".git/{{name}}.log", "a").write(sys.argv[1] + "\\n" + sys.stdin.read())
sys.exit(os.path.exists("stop") and name == "pre-push")
""",
}


@pytest.mark.parametrize("folder", [".git/hooks", "../shared hooks"])
@pytest.mark.parametrize("language", OWN)
def test_the_users_hooks_get_their_input_can_stop_the_push_and_come_back(repo, at, language, folder):
    def hooks():
        return {file.name: file.read_bytes() for file in (repo.root / folder).iterdir()}

    for name in ("pre-push", "reference-transaction"):
        repo.write(f"{folder}/{name}", OWN[language], executable=True)
    repo.git("config", "core.hooksPath", folder)
    before, remote = hooks(), connect(repo, at)
    repo.init()
    repo.day(1, "Fact: one")
    head, zero = repo.head(), "0" * 40
    repo.write("stop", "")
    assert "gitmem" not in push(repo, ok=False)
    (repo.root / "stop").unlink()
    push(repo)
    assert is_consolidated(repo, remote)
    assert repo.read(".git/pre-push.log") == f"origin\nrefs/heads/main {head} refs/heads/main {zero}\n" * 2
    assert (
        repo.read(".git/reference-transaction.log").count(f"committed\n{zero} {head} refs/remotes/origin/main\n") == 1
    )
    repo.memory.uninstall()
    assert hooks() == before


def test_uninstall_takes_what_a_dry_run_left(ws, remote):
    push(ws, "-n", "origin", "main")
    ws.memory.uninstall()
    assert [file for file in ws.root.glob(".git/hooks/*") if file.suffix != ".sample"] + leftovers(ws) == []
    assert push(ws) == ""


def test_a_hook_written_after_init_is_noticed(ws, remote):
    ws.write(".git/hooks/reference-transaction", "#!/bin/sh\n", executable=True)
    assert "run `gitmem init`" in push(ws)
    ws.init()
    ws.day(2, "Fact: two")
    push(ws)
    assert is_consolidated(ws, remote)


@pytest.mark.parametrize("framework_first", [True, False])
def test_beside_the_pre_commit_framework(repo, at, framework_first):
    hook = "{id: c, name: c, entry: sh -c 'test ! -e stop', language: system, always_run: true, stages: [pre-push]}"
    repo.write(".pre-commit-config.yaml", f"repos: [{{repo: local, hooks: [{hook}]}}]\n")
    repo.day(1, "Fact: one")
    for step in [lambda: repo.run("pre-commit", "install", "-t", "pre-push"), repo.init][
        :: 1 if framework_first else -1
    ]:
        step()
    repo.day(2, "Fact: two")
    remote, head = connect(repo, at), repo.head()
    repo.write("stop", "")
    push(repo, ok=False)
    assert repo.head() == head
    (repo.root / "stop").unlink()
    push(repo)
    assert is_consolidated(repo, remote) and (repo.status(), leftovers(repo)) == ([], [])


@pytest.mark.parametrize("shared", [True, False])
def test_several_workspaces_below_the_root_of_a_linked_worktree(repo, at, private_home, shared):
    if shared:
        repo.git("config", "--global", "core.hooksPath", str(private_home / "hooks"))
    for name in ("a [1]", "b"):
        at(f"work/{name}").init()
        at(f"work/{name}").day(1, f"Fact: in {name[0]}")
    remote = connect(repo, at)
    repo.git("checkout", "-qb", "feature")
    repo.git("worktree", "add", "-q", "../linked", "main")
    head, inner = repo.head(), at("linked/b")
    push(inner)
    assert is_consolidated(inner, remote) and inner.git("rev-parse", "HEAD^").strip() == head == repo.head()
    assert "- in a " in inner.read("../a [1]/bank/facts.md") and "- in b " in inner.read("MEMORY.md")
    assert (inner.status(), repo.status(), leftovers(repo)) == ([], [], [])


def test_a_push_from_a_post_commit_hook(ws, remote):
    ws.write(".git/hooks/post-commit", ws.read(".git/hooks/post-commit") + "git push -q origin main\n")
    ws.write("memory/2026-01-01.md", "- Fact: one\n- Fact: two\n")
    ws.git("commit", "-qm", "more", "memory")
    assert is_consolidated(ws, remote) and ws.status() == []


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="signing needs ssh-keygen")
def test_the_commit_is_signed_and_a_failure_to_sign_does_not_stop_the_push(ws, remote, tmp_path):
    for key, value in [("gpg.format", "ssh"), ("user.signingKey", tmp_path / "key"), ("commit.gpgSign", "true")]:
        ws.git("config", key, str(value))
    assert NOT_CONSOLIDATED in push(ws)
    assert ws.head() == remote.head()
    ws.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(tmp_path / "key"))
    ws.day(2, "Fact: two")
    push(ws)
    assert is_consolidated(ws, remote) and "\ngpgsig " in remote.git("cat-file", "commit", "main")


def test_the_hooks_fall_back_on_path(ws, remote):
    ws.write(".git/gitmem/python", "/nonexistent/python\n")
    push(ws)
    assert is_consolidated(ws, remote)


@pytest.mark.parametrize("broken", [".gitmem.toml", ".memory"])
def test_nothing_that_is_broken_fails_the_push(ws, remote, broken):
    shutil.rmtree(ws.root / ".memory")
    ws.write(broken, "[")
    assert "gitmem: " in push(ws)
    assert (ws.head(), leftovers(ws)) == (remote.head(), [])
