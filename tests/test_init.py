import pytest

import gitmem
from gitmem.ops import consolidate


def files_of(place):
    return {file: file.read_bytes() for file in place.root.rglob("*") if file.is_file() and "objects" not in file.parts}


def test_init_in_an_empty_directory(at):
    place = at("new")
    assert "Wrote" in place.gitmem("init", "inner").stdout
    inner = at("new/inner")
    assert inner.git("ls-files", ":!bank/ledger").split() == [
        ".gitmem.toml",
        "AGENTS.md",
        "MEMORY.md",
        "bank/README.md",
    ]
    assert (inner.status(), inner.entries(), inner.json("status")["ok"]) == ([], [], True)


def test_init_adopts_a_workspace_and_leaves_the_users_files_alone(repo):
    own = {"MEMORY.md": "- Preference: Tea, never coffee.\n", "AGENTS.md": "Be brief.\n", ".gitignore": "*secret*\n"}
    for path, text in own.items():
        repo.write(path, text)
    repo.write("memory/2024/03/01.md", "- Decision(db): MySQL\n")
    repo.day(1, "Decision(db): Postgres")
    repo.write("memory/secret.md", "- Fact: ignored\n")
    repo.write("memory/draft.md", "- Fact: untracked\n")
    said = repo.gitmem("init")
    assert "untracked note, to commit for entries: memory/draft.md" in said.stdout
    assert "ignored by git, searched but not extracted: memory/secret.md" in said.stdout
    assert "AGENTS.md is yours" in said.stderr
    assert repo.states() == [("MySQL", "superseded"), ("Postgres", "active"), ("Tea, never coffee.", "active")]
    assert {path: repo.read(path) for path in own} == own
    assert repo.status() == ["?? memory/draft.md"]


def test_dry_run_shows_the_entries_and_changes_nothing(repo, at):
    repo.day(1, "Decision(db): Postgres")
    before = files_of(repo)
    assert "decision: Postgres" in repo.gitmem("init", "--dry-run").stdout
    assert files_of(repo) == before
    plain = at("plain")
    plain.write("memory/a.md", "Fact: x")
    assert plain.json("init", "--dry-run")["untracked"] == ["memory/a.md"]
    assert [file.name for file in plain.root.iterdir()] == ["memory"]


def test_init_again_changes_nothing_and_brings_nothing_back(ws):
    ws.git("rm", "-q", "AGENTS.md")
    ws.day(1, "Fact: one")
    head = ws.head()
    assert ws.init().written == ()
    assert (ws.head(), ws.status()) == (head, [])


@pytest.mark.parametrize("depth", [[], ["--depth", "1"]])
def test_a_fresh_clone_finds_the_same_and_needs_only_init(ws, at, depth):
    ws.day(1, "Fact(a): one", "Fact: deleted")
    (ws.root / ws.entry("deleted").path).unlink()
    ws.day(2, "Fact(a): two")
    ws.git("clone", "-q", *depth, f"file://{ws.root}", "../clone")
    clone = at("clone")
    assert clone.found("one") == ["two"]
    assert not clone.memory.status().hooks
    clone.init()
    assert (clone.head(), clone.states(), clone.status()) == (ws.head(), ws.states(), [])
    assert "replaced 1" in clone.day(3, "Fact(a): three")


def test_workspaces_below_the_root(repo, at):
    first, second = at("work/agents/a [1]"), at("work/b")
    first.init()
    assert repo.memory.root == first.root
    second.init()
    repo.write("memory/2026-01-01.md", "Fact: in no workspace\n")
    second.write("memory/2026-01-01.md", "Fact: second\n")
    first.day(1, "Fact: first")
    assert (first.states(), second.states(), repo.status()) == ([("first", "active")], [("second", "active")], [])
    assert first.entry("first").source_path == "memory/2026-01-01.md"
    assert first.memory.log("first")[0].commits[0].sha == repo.head()
    first.memory.uninstall()
    assert "learned 1" in second.day(2, "Fact: still served")


def test_a_workspace_below_the_root_of_a_linked_worktree(repo, at):
    at("work/agent").init()
    repo.git("worktree", "add", "-q", "../linked")
    agent = at("linked/agent")
    agent.day(1, "Fact: one")
    assert (len(agent.committed_entries()), agent.status()) == (1, [])


def test_init_refuses_places_where_it_could_not_work(ws, at):
    with pytest.raises(gitmem.GitmemError, match="inside the workspace"):
        gitmem.init(ws.root / "memory")
    outer = at("outer")
    outer.git("init", "-q")
    outer.write(".gitignore", "*\n")
    with pytest.raises(gitmem.GitmemError, match="ignores this folder"):
        gitmem.init(outer.root / "inner")


def test_an_interrupted_init_resumes(repo, monkeypatch):
    for day in range(1, 6):
        repo.write(f"memory/2026-01-0{day}.md", f"Fact(a): value {day}\n")
    repo.commit()
    monkeypatch.setattr(consolidate, "BATCH", 2)

    def interrupt(what, done, total):
        if (what, done, total) == ("Reading notes", 4, 5):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gitmem.init(repo.root, on_progress=interrupt)
    assert (len(repo.entries()), repo.status()) == (2, [])
    assert repo.init().report.notes == 3
    assert [status for _, status in repo.states()] == ["superseded"] * 4 + ["active"]


def test_without_a_git_identity_nothing_is_lost(at, private_home):
    (private_home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    place = at("new")
    assert "set user.name and user.email" in place.gitmem("init").stderr
    place.gitmem("note", "Fact: one")
    assert (place.states(), place.status()) == ([("one", "active")], [])


def test_the_offline_extractor_can_be_switched_off_and_on(ws):
    ws.edit(".gitmem.toml", "offline = true", "offline = false")
    ws.day(1, "We decided to ship on Mondays only.", "Fact: labelled")
    assert len(ws.entries()) == 1
    ws.edit(".gitmem.toml", "offline = false", "offline = true")
    ws.commit()
    ws.memory.consolidate(apply=True)
    assert [entry.origin for entry in ws.entries()] == ["offline", "label"]
