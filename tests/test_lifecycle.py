"""What replaces what, as notes come, change and go."""

import random

import pytest

from gitmem.core import entryfile


def chain(place):
    """Each entry as its file has it, so that the mirrored fields are checked too."""
    entries = [entryfile.parse(e.path, (place.root / e.path).read_bytes()).entry for e in place.entries()]
    texts = {entry.id: entry.text for entry in entries}
    return [(e.text, e.valid_from, e.status, e.valid_until, [texts[i] for i in e.supersedes]) for e in entries]


def test_a_newer_statement_of_any_of_three_kinds_replaces_but_lessons_accumulate(ws):
    ws.day(1, "Fact(a): one", "Lesson(a): first lesson")
    ws.day(2, "Preference( A ): two", "Lesson(a): second lesson")
    assert chain(ws) == [
        ("one", "2026-01-01", "superseded", "2026-01-02", []),
        ("first lesson", "2026-01-01", "active", None, []),
        ("two", "2026-01-02", "active", None, ["one"]),
        ("second lesson", "2026-01-02", "active", None, []),
    ]
    ws.day(3, f"Lesson: third lesson (supersedes {ws.entry('first lesson').id})")
    assert ws.entry("first lesson").superseded_by == (ws.entry("third lesson").id,)


def test_statements_that_are_merely_alike_do_not_replace_each_other(ws):
    ws.day(1, "Decision: the service runs on the first of two ports", "Decision (Ana): tabs")
    ws.day(2, "Decision: the service runs on the first of two hosts", "Decision (Ana): release weekly")
    assert {status for _, status in ws.states()} == {"active"}


def test_an_old_note_slots_into_the_past(ws):
    ws.day(1, "Fact(a): one")
    ws.day(9, "Fact(a): three")
    ws.day(5, "Fact(a): two")
    assert chain(ws) == [
        ("one", "2026-01-01", "superseded", "2026-01-05", []),
        ("two", "2026-01-05", "superseded", "2026-01-09", ["one"]),
        ("three", "2026-01-09", "active", None, ["two"]),
    ]


def test_the_same_preference_in_thirty_notes_is_one_entry(ws):
    for day in range(2, 31):
        ws.write(f"memory/2026-01-{day:02}.md", f"- Preference: Short {'**answers**' if day % 2 else 'answers.'}\n")
    assert "already knew 28" in ws.commit()
    ws.day(1, "Preference: short answers")
    assert [(e.valid_from, e.source_path) for e in ws.entries()] == [("2026-01-01", "memory/2026-01-01.md")]


def test_going_back_to_an_earlier_answer_is_a_third_entry(ws):
    for day, text in enumerate("ABA", 1):
        ws.day(day, f"Decision(a): {text}")
    assert ws.states() == [("A", "superseded"), ("B", "superseded"), ("A", "active")]


def test_a_restatement_counts_as_the_latest_date(ws):
    ws.day(1, "Decision(a): apples")
    ws.day(9, "Decision(a): apples")
    ws.day(5, "Decision(a): pears")
    assert ws.states() == [("apples", "superseded"), ("pears", "superseded"), ("apples", "active")]
    assert ws.entries()[-1].source_path == "memory/2026-01-09.md"


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_arrival_makes_no_difference(at, seed):
    choose = random.Random(seed)
    notes = {
        f"memory/2026-01-{day:02}.md": "".join(f"- Fact({choose.choice('xy')}): {choose.choice('AB')}\n" for _ in "123")
        for day in range(1, 8)
    }
    at_once, shuffled = at("at-once"), at("shuffled")
    for path, text in notes.items():
        at_once.write(path, text)
    at_once.git("init", "-q")
    at_once.commit()
    at_once.init()
    shuffled.init()
    for path in choose.sample(sorted(notes), len(notes)):
        shuffled.write(path, notes[path])
        shuffled.commit()
    assert chain(shuffled) == chain(at_once)
    assert sorted(entry.subject for entry in shuffled.memory.entries()) == ["x", "y"]


def test_within_a_day_lines_count_where_they_are_now(ws):
    ws.day(1, "filler one", "filler two", "filler three", "Fact(a): morning")
    ws.day(1, "Fact(a): morning", "Fact(a): evening")
    assert ws.states() == [("morning", "superseded"), ("evening", "active")]
    ws.day(1, "Fact(a): dawn", "Fact(a): morning", "Fact(a): evening")
    assert ws.entry("dawn").superseded_by == (ws.entry("morning").id,)


def test_add_and_note_on_one_day_go_by_arrival(ws):
    ws.memory.add("z first", kind="fact", subject="a")
    ws.memory.note("Fact(a): y second")
    ws.memory.add("x third", kind="fact", subject="a")
    ws.memory.add("z first", kind="fact", subject="a")
    assert [(text[0], status[0]) for text, status in ws.states()] == [("z", "s"), ("y", "s"), ("x", "s"), ("z", "a")]
    assert ws.memory.add("Z first.", kind="fact", subject="a")[0].id == ws.entries()[-1].id


@pytest.mark.parametrize("hooks", [True, False])
def test_correcting_a_line_corrects_its_entry_in_place(ws, hooks):
    ws.day(1, "Fact: staging listens on port 5433", "Lesson: other")
    before = ws.entry("staging listens on port 5433")
    for port in ("5434", "5433", "5435"):
        ws.day(1, "a new line", f"Fact: staging listens on port {port}", "Lesson: other", args=["-n"] * (not hooks))
        ws.memory.consolidate(apply=True)
        after = ws.entry(f"staging listens on port {port}")
        assert (after.id, after.path, after.source_line, len(ws.entries())) == (before.id, before.path, 2, 2)


def test_correcting_the_subject_moves_the_entry_to_the_other_chain(ws):
    ws.day(1, "Fact(staging): one", "Fact(production): uno")
    ws.day(2, "Fact(staging): two")
    ws.day(2, "Fact(production): two")
    assert ws.states() == [("one", "active"), ("uno", "superseded"), ("two", "active")]


def test_a_correction_does_not_change_what_a_later_note_still_says(ws):
    ws.day(1, "Fact(port): the port is 5433")
    ws.day(2, "Fact(port): the port is 5433")
    ws.day(1, "Fact(port): the port is 5000")
    assert ws.states() == [("the port is 5000", "superseded"), ("the port is 5433", "active")]


@pytest.mark.parametrize("line", ["Fact: invoices go out monthly", "Fact: the dog is called Rex"])
def test_an_overwrite_is_not_a_correction(ws, line):
    ws.day(1, "Fact: the cat is called Tom", "Decision: ship on Mondays")
    ws.day(1, line)
    assert [status for _, status in ws.states()] == ["active"] * 3


def test_deleting_moving_or_retitling_a_note_leaves_its_entries_alone(ws):
    ws.day(1, "Fact(a): one", "Fact: forgotten")
    (ws.root / ws.entry("forgotten").path).unlink()
    ws.day(2, "Fact(a): two")
    before = ws.states()
    ws.write("memory/2026-01-01.md", "## A title\n" + ws.read("memory/2026-01-01.md"))
    ws.commit()
    ws.git("mv", "memory/2026-01-01.md", "memory/2026-01-09.md")
    ws.commit()
    assert (ws.committed_entries(), ws.found("one")) == ([], ["two"])
    ws.git("mv", "memory/2026-01-09.md", "memory/2026-01-12.md")
    ws.commit("--no-verify")
    ws.memory.consolidate(apply=True)
    ws.git("rm", "-rq", "memory")
    ws.commit()
    assert ws.states() == before


def test_lines_of_an_undated_note_have_their_commits_date_and_a_changed_value_supersedes(ws):
    path = "memory/projects/atlas.md"
    for date, port in [("2026-02-01T23:30:00-08:00", 1), ("2026-03-01T00:30:00+09:00", 2), ("2026-04-01T12:00Z", 1)]:
        ws.write(path, f"# Atlas\n- Fact: written in Go\n- Fact: staging listens on port {port}\n")
        ws.commit("--date", date)
    assert [(e.text[-2:], e.valid_from, e.status, e.project) for e in ws.entries()] == [
        ("Go", "2026-02-01", "active", "atlas"),
        (" 1", "2026-02-01", "superseded", "atlas"),
        (" 2", "2026-03-01", "superseded", "atlas"),
        (" 1", "2026-04-01", "active", "atlas"),
    ]
    assert ws.found("staging port")[0] == "staging listens on port 1"


def test_catching_up_dates_undated_lines_by_blame(repo):
    repo.write("MEMORY.md", "- Fact: early\n")
    repo.commit("--date", "2024-05-06T10:00Z")
    repo.write("MEMORY.md", "- Fact: late\n- Fact: early\n")
    repo.commit("--date", "2025-07-08T10:00Z")
    repo.init()
    assert [(e.text, e.valid_from, e.private) for e in repo.entries()] == [
        ("early", "2024-05-06", True),
        ("late", "2025-07-08", True),
    ]


def test_naming_the_subject_of_an_earlier_statement_leaves_no_stale_twin(ws):
    ws.day(1, "Decision: use MySQL")
    ws.day(2, "Decision(db): use MySQL")
    ws.day(3, "Decision(db): use Postgres")
    assert [entry.text for entry in ws.memory.entries()] == ["use Postgres"]
