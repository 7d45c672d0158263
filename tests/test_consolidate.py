"""What consolidation mends in the bank as a whole."""

import pytest


@pytest.fixture
def merged(ws):
    """Commits each list of lines on a branch of its own, a day apart, and merges them."""

    def merge(ours, theirs):
        ws.git("checkout", "-qb", "side")
        ws.day(3, *theirs)
        ws.git("checkout", "-q", "main")
        ws.day(2, *ours)
        ws.git("merge", "-q", "--no-edit", "side")
        report = ws.memory.consolidate(apply=True)
        assert ws.memory.consolidate(apply=True).commit is None and ws.memory.status().ok
        return report

    return merge


@pytest.mark.parametrize(
    ("ours", "theirs", "subject"),
    [
        ("Fact(db):", "Fact(db):", "db"),
        ("Fact:", "Fact(db):", "db"),
        ("Fact(db):", "Fact:", "db"),
        ("Lesson:",) * 2 + ("lesson",),
    ],
)
def test_duplicates_become_one(ws, merged, ours, theirs, subject):
    assert len(merged([f"{ours} use Postgres"], [f"{theirs} Use Postgres."]).removed) == 1
    (entry,) = ws.entries()
    assert entry.subject.split(":")[0] == subject
    assert [hit.entry.id for hit in ws.memory.search("postgres")] == [entry.id]


def test_the_same_words_on_two_subjects_are_no_duplicates(ws, merged):
    merged(["Fact(staging:port): 5432"], ["Fact(production:port): 5432"])
    assert len(ws.memory.entries()) == 2


def test_an_edited_duplicate_is_the_one_that_stays(ws):
    ws.day(1, "Fact: use Postgres")
    ws.write("bank/entries/mine.md", "---\nkind: fact\nreviewer: ana\n---\nUse Postgres\n")
    ws.commit()
    ws.memory.consolidate(apply=True)
    assert [entry.path for entry in ws.entries()] == ["bank/entries/mine.md"]


def test_two_answers_from_two_branches_become_a_chain(ws, merged):
    merged(["Decision(db): MySQL"], ["Decision(db): Postgres"])
    assert ws.states() == [("MySQL", "superseded"), ("Postgres", "active")]


def test_an_entry_expires_for_grep_too_and_can_be_extended(ws):
    ws.day(1, "Fact: The office is closed until 9 January", "Fact: Ana is away until 2099-03-01")
    closed, away = ws.entries()
    assert [(e.expires, e.status) for e in (closed, away)] == [("2026-01-09", "expired"), ("2099-03-01", "active")]
    assert len(ws.memory.entries(as_of="2026-01-09")) == 2
    ws.memory.consolidate(apply=True)
    assert "status: expired" in ws.read(closed.path) and "closed" not in ws.read("bank/facts.md")
    ws.edit(closed.path, "2026-01-09", "2099-01-09")
    ws.commit()
    assert len(ws.memory.entries()) == 2


def test_status_shows_the_last_success_and_a_dry_run_is_none(ws):
    ws.memory.consolidate()
    assert "never consolidated" in ws.gitmem("status").stdout
    ws.memory.consolidate(apply=True)
    assert ws.json("status")["consolidated"] > "2026"
