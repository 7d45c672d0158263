"""`review`, and withdrawing the offline entries."""

import os
import pty
import subprocess

import pytest

from gitmem import GitmemError

OLD, NEW = "reports are long", "reports are short"


@pytest.fixture
def asked(labelled, model):
    """One open question, raised by a model that picked a subject which was taken."""
    labelled.day(1, f"Preference(report:form): {OLD}")
    labelled.day(2, NEW)
    model.keeps = {NEW: {"subject": "report:form"}}
    assert "1 pair may contradict" in labelled.gitmem("consolidate", "--apply").stdout
    return labelled


@pytest.mark.parametrize(
    ("flag", "states"),
    [
        ("--replace", [(OLD, "superseded"), (NEW, "active")]),
        ("--both", [(OLD, "active"), (NEW, "active")]),
        ("--same", [(OLD, "active")]),
    ],
)
def test_an_answer_is_committed_and_never_asked_again(asked, at, flag, states):
    (question,) = asked.json("review")
    assert (question["older"]["text"], question["newer"]["text"], asked.json("status")["review"]) == (OLD, NEW, 1)
    assert asked.json("review", flag, question["id"])["commit"] == asked.head()
    assert (asked.states(), asked.status()) == (states, [])
    clone = at("clone")
    clone.git("clone", "-q", str(asked.root), ".")
    clone.init()
    clone.memory.consolidate(apply=True)
    assert (clone.memory.review(), clone.states()) == ([], states)


def test_a_replacement_joins_the_subject(asked):
    asked.memory.answer({asked.memory.review()[0].id: "replace"})
    assert [trace.entry.text for trace in asked.memory.log("report:form")] == [OLD, NEW]
    asked.day(3, "Preference(report:form): no reports")
    assert [entry.text for entry in asked.memory.entries()] == ["no reports"]


def test_without_a_terminal_it_lists_and_asks_nothing(asked):
    head, done = asked.head(), asked.gitmem("review", stdin="r\n")
    assert OLD in done.stdout and "--replace ID" in done.stderr and asked.head() == head


def test_at_a_terminal_it_asks(asked):
    ours, theirs = pty.openpty()
    os.write(ours, b"what\nr\n")
    subprocess.run(["gitmem", "review"], cwd=asked.root, stdin=theirs, stdout=theirs, check=True, timeout=120)
    assert NEW.encode() in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert asked.states() == [(OLD, "superseded"), (NEW, "active")]


def test_a_wrong_answer_changes_nothing(asked):
    head, name = asked.head(), asked.memory.review()[0].id
    with pytest.raises(GitmemError, match="no open question 'nope'"):
        asked.memory.answer({name: "both", "nope": "both"})
    assert asked.gitmem("review", "--both", name, "--same", name, ok=False).returncode == 2
    assert asked.head() == head


def test_a_question_is_moot_once_an_entry_is_gone(asked):
    asked.memory.retract(asked.entry(NEW).id)
    assert asked.memory.review() == []


def test_search_puts_the_later_one_first_until_both_are_said_to_hold(asked):
    assert asked.found("long reports")[0] == NEW
    asked.memory.answer({asked.memory.review()[0].id: "both"})
    assert asked.found("long reports")[0] == OLD


def test_withdrawing_the_offline_entries_keeps_what_a_person_touched(ws, model):
    lines = [f"{name} prefers short reports with blockers first" for name in ("Ilse", "Wren", "Dario", "Mina")]
    ws.day(1, "Fact: labelled", *lines)
    ws.edit(ws.entry(lines[1]).path, "short", "brief")
    ws.edit(ws.entry(lines[2]).path, "origin: offline", "origin: offline\n# checked with him")
    ws.commit()
    ws.edit(ws.entry(lines[3]).path, "short", "tiny")
    assert "Withdrew 1 offline entry" in ws.gitmem("retract", "--offline").stdout
    assert len(ws.entries()) == 4 and ws.found("Ilse") == [f"- {lines[0]}"]
    ws.day(2, lines[0])
    ws.memory.consolidate(mode="heuristic", apply=True)
    assert len(ws.entries()) == 4
    model.keeps = {lines[0]: {"subject": "person:ilse:reports"}} | {line: {"subject": line} for line in lines[1:]}
    ws.memory.consolidate(apply=True)
    assert ws.entry(lines[0]).origin == "model"
