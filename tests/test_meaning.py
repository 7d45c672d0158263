"""Consolidation with the real models: replacements and restatements that share few words."""

import shutil

import pytest

from gitmem.models.local import judge, shelf

OLD, NEW = "Salaries are paid monthly", "Staff now get their wages every Friday"
OTHERS = ("Fact: The studio has a red door", "Fact: Prints are made on cotton paper")


@pytest.fixture
def ws(ws, models):
    return ws


def consolidate(ws):
    ws.memory.embed()
    return ws.memory.consolidate(mode="heuristic", apply=True)


def test_a_replacement_in_other_words_is_linked_once(ws, at):
    ws.day(1, f"Fact: {OLD}", *OTHERS)
    ws.day(9, f"Fact: {NEW}")
    assert ws.memory.consolidate(mode="heuristic", apply=True).replaced == ()
    ws.memory.embed()
    assert [entry.text for entry in ws.memory.consolidate(mode="heuristic").replaced] == [OLD]
    assert ws.entry(OLD).status == "active"
    consolidate(ws)
    assert ws.entry(NEW).supersedes == (ws.entry(OLD).id,) and ws.entry(NEW).subject == ws.entry(OLD).subject
    assert ws.found("salaries") == [NEW] and ws.memory.status().unembedded == 0
    assert consolidate(ws).commit is None and ws.status() == [] and ws.warnings == []
    clone = at("clone")
    clone.git("clone", "-q", str(ws.root), ".")
    clone.init()
    assert consolidate(clone).commit is None


def test_a_late_middle_goes_between_the_two(ws):
    last = "Salaries are paid fortnightly instead of monthly"
    ws.day(1, f"Fact: {OLD}", *OTHERS)
    ws.day(20, f"Fact: {last}")
    consolidate(ws)
    ws.day(9, f"Fact: {NEW}")
    consolidate(ws)
    assert [ws.entry(text).superseded_by for text in (OLD, NEW, last)] == [
        (ws.entry(NEW).id,),
        (ws.entry(last).id,),
        (),
    ]


def test_added_entries_are_compared_too(ws):
    ws.day(1, f"Fact: {OLD}", *OTHERS)
    ws.memory.add(NEW, kind="fact")
    assert [entry.text for entry in consolidate(ws).replaced] == [OLD]


def test_two_subjects_that_people_gave_are_only_asked_about(ws):
    ws.day(1, f"Fact(pay:monthly): {OLD}", *OTHERS)
    ws.day(9, f"Fact(pay:weekly): {NEW}")
    assert consolidate(ws).replaced == ()
    (question,) = ws.memory.review()
    assert (question.older.text, question.newer.text) == (OLD, NEW)
    assert ws.asked("how often are salaries paid?")[:2] == [NEW, OLD]


def test_a_link_that_a_person_undid_stays_undone(ws):
    ws.day(1, f"Fact: {OLD}", *OTHERS)
    ws.day(9, f"Fact: {NEW}")
    consolidate(ws)
    ws.edit(ws.entry(OLD).path, "status: superseded", "status: active")
    ws.commit()
    ws.day(9, f"Fact: {NEW}", "Fact: The window faces north")
    consolidate(ws)
    assert {status for _, status in ws.states()} == {"active"} and ws.memory.review() == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Fact: Staging keeps its logs for 7 days", "Fact: Production retains log files for a year"),
        ("Preference: Ana wants reports as a table", "Preference: Ben likes his summaries in prose"),
        (f"Lesson: {OLD}", f"Lesson: {NEW}"),
        ("Fact: Сайт крутится на сервере в Хельсинки", "Fact: Обед теперь в час дня"),
    ],
)
def test_what_both_hold_is_left_alone(ws, old, new):
    ws.day(1, old, *OTHERS)
    ws.day(9, new)
    done = consolidate(ws)
    assert (done.replaced, done.removed) == ((), ())


def test_a_restatement_in_other_words_is_merged(ws):
    first = "Always ask Tomas before sending any email to a client"
    ws.day(1, first, *OTHERS)
    ws.day(9, "Tomas wants to approve every client message before it goes out")
    assert len(ws.entries()) == 4
    consolidate(ws)
    assert len(ws.entries()) == 3 and ws.found("approve") == [first]


def test_a_push_compares_too(ws, at):
    at("remote").git("init", "-q", "--bare")
    ws.git("remote", "add", "origin", "../remote")
    ws.day(1, f"Fact: {OLD}", *OTHERS)
    ws.memory.embed()
    ws.day(9, f"Fact: {NEW}")
    ws.git("push", "-qu", "origin", "main")
    assert ws.entry(OLD).status == "superseded"


def test_without_the_judge_the_rest_goes_ahead(ws, models, private_home, monkeypatch):
    ws.day(1, f"Fact: {OLD}", *OTHERS)
    ws.memory.embed()
    shutil.copytree(models / "gitmem", private_home / ".cache/gitmem")
    monkeypatch.delenv("XDG_CACHE_HOME")
    (judge.SOURCE.folder / shelf.GRAPH).write_bytes(b"")
    assert ws.memory.consolidate(mode="heuristic", apply=True).commit
    assert ws.warnings[0].startswith("statements were only compared by their words: the files of")
