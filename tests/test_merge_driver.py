"""Plain `git pull`, with the merge driver and without it."""

import os
import shutil

import pytest
from clones import NO_HOOKS, NOTE, bare_commit, put, sync

from gitmem.core import pages
from gitmem.ops import opening, setup

BOTH_WAYS = pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])


def stopped_on(place, *args, **options):
    place.git("pull", "-q", *args, ok=False, **options)
    return place.git("diff", "--name-only", "--diff-filter=U").splitlines()


def has_driver(place):
    with opening.opened(place.root) as workspace:
        return setup.has_driver(workspace)


@BOTH_WAYS
def test_a_pull_does_not_stop_on_entries_views_the_block_or_appends(one, two, how):
    for place, name in ((one, "Postgres"), (two, "SQLite")):
        place.write("MEMORY.md", place.read("MEMORY.md") + f"- About {name}.\n")
        put(place, 5, f"Decision(db): Use {name}, says @ana.")
    sync(one)
    assert two.run("git", "pull", "-q", how).stderr == "" and two.status() == []
    assert two.read(NOTE) == "- Decision(db): Use Postgres, says @ana.\n- Decision(db): Use SQLite, says @ana.\n"
    curated = two.read("MEMORY.md")
    assert curated.count("gitmem:memory:start") == 1 and curated.endswith("- About Postgres.\n- About SQLite.\n")
    two.git("push", "-q")  # which consolidates
    assert [(text.split()[1], status) for text, status in two.states() if text.startswith("Use")] == [
        ("MySQL,", "superseded"),
        ("Postgres,", "superseded"),
        ("SQLite,", "active"),
    ]
    assert "Postgres" not in two.read("bank/decisions.md") and two.memory.status().pending == 0


def test_a_page_that_one_side_empties_and_the_other_adds_to(one, two):
    page = "bank/entities/people/ana.md"
    put(one, 2, "Decision(db): Use Postgres.")
    put(two, 3, "Fact: The key is with @ana.")
    sync(one)
    assert one.read(page) == pages.EMPTY.decode()
    two.git("pull", "-q", "--no-rebase")
    sync(two)
    assert "The key" in two.read(page) and "MySQL" not in two.read(page)


@BOTH_WAYS
def test_only_two_edits_of_one_text_stop_it(one, two, how):
    path = one.entries()[0].path
    one.edit(path, "Use MySQL", "Use MariaDB")
    put(one, 2, "Decision(db): Use Postgres.")
    two.edit(path, "Use MySQL", "Use Percona")
    two.edit(path, "importance: 0.85", "importance: 0.9")
    bare_commit(two)
    sync(one)
    assert stopped_on(two, how) == [path]
    settled, _, disputed = two.read(path).partition("<<<<<<<")
    assert "status: superseded" in settled and "importance: 0.9" in settled
    assert "MariaDB" in disputed and "Percona" in disputed


def test_an_entry_that_git_takes_for_renamed_keeps_its_own_content(one, two):
    old = one.entries()[0]
    one.git("rm", "-q", old.path)
    put(one, 1, "Decision(db): Use Postgres, says @ana.")
    put(two, 3, "Decision(db): Use SQLite.")
    sync(one)
    assert "\nR" in "\n" + one.git("diff", "-M", "--name-status", "HEAD~2", "--", "bank/entries")
    two.git("pull", "-q", "--no-rebase")
    sync(two)
    assert two.states() == [("Use Postgres, says @ana.", "superseded"), ("Use SQLite.", "active")]


def test_a_branch_that_was_squashed_goes_on_without_bringing_anything_back(one):
    one.git("switch", "-qc", "topic")
    one.day(5, "Fact(a): Squashed.")
    one.git("switch", "-q", "main")
    one.git("merge", "-q", "--squash", "topic")
    one.commit()
    one.git("rm", "-q", one.entry("Squashed.").path)
    one.commit()
    one.git("switch", "-q", "topic")
    put(one, 5, "Fact(b): Later.")
    one.git("switch", "-q", "main")
    one.git("merge", "-q", "topic")
    one.memory.consolidate(apply=True)
    assert one.read(NOTE) == "- Fact(a): Squashed.\n- Fact(b): Later.\n"
    assert [text for text, _ in one.states()[1:]] == ["Later."]


def test_without_its_python_it_uses_the_command_and_without_that_git_merges_by_line(one, two, tmp_path):
    put(one, 5, "One.", read=False)
    one.git(*NO_HOOKS, "push", "-q")
    put(two, 5, "Two.", read=False)
    two.write(".git/gitmem/python", "/gone/python\n")
    assert not has_driver(two)
    (tmp_path / "bin").mkdir()
    for tool in ("git", "sh"):
        os.symlink(shutil.which(tool), tmp_path / "bin" / tool)
    assert stopped_on(two, "--no-rebase", env={"PATH": str(tmp_path / "bin")}) == [NOTE]
    assert all(part in two.read(NOTE) for part in ("<<<<<<<", "One.", "Two."))
    two.git("merge", "--abort")
    two.git("pull", "-q", "--no-rebase")
    assert two.read(NOTE) == "- One.\n- Two.\n"


def test_files_of_a_newer_format_are_merged_by_line(one, two):
    one.edit(".gitmem.toml", "format = 1", "format = 2")
    put(one, 5, "One.", read=False)
    one.git(*NO_HOOKS, "push", "-q")
    put(two, 5, "Two.", read=False)
    assert stopped_on(two, "--no-rebase") == [NOTE] and "<<<<<<<" in two.read(NOTE)


def test_it_changes_no_tracked_file_yields_to_the_users_attributes_and_is_uninstalled(repo):
    own = "memory/own.md merge=text"
    repo.write(".git/info/attributes", own)
    config = repo.read(".git/config")
    repo.init()
    said = repo.git("check-attr", "merge", "--", "memory/own.md", "memory/a/b.md", "bank/facts.md", "docs/x.md")
    assert [line.split()[-1] for line in said.splitlines()] == ["text", "gitmem", "gitmem", "unspecified"]
    assert has_driver(repo) and not (repo.root / ".gitattributes").exists()
    repo.memory.uninstall()
    assert (repo.read(".git/info/attributes"), repo.read(".git/config"), has_driver(repo)) == (own, config, False)
    assert not (repo.root / ".git/gitmem").exists()
