"""Whatever gitmem or a model does to its own entries, a person's word stands."""

import json

import pytest
from model_server import completion

from gitmem import GitmemError

TABS = "Ana prefers tabs over spaces in all Python files"
OLD, NEW = "Transactional email is sent through Mailgun", "Switched transactional email from Mailgun to Postmark"


def run(ws):
    return ws.memory.consolidate(apply=True)


@pytest.mark.parametrize("withdrawn_first", [True, False])
def test_a_label_makes_an_entry_that_no_withdrawal_takes(ws, withdrawn_first):
    ws.day(1, TABS)
    if withdrawn_first:
        ws.memory.retract_offline()
    ws.day(1 if withdrawn_first else 2, f"Preference: {TABS}")
    ws.memory.retract_offline()
    assert ws.states() == [(TABS, "active")]


@pytest.mark.parametrize("kept", [True, False])
def test_a_repeated_line_is_asked_about_once(ws, model, kept):
    for day in (1, 2, 3):
        ws.day(day, TABS)
    model.keeps = {TABS: {"text": "Ana prefers tabs in Python files."}} if kept else {}
    run(ws)
    assert (run(ws).commit, model.asked(), len(ws.entries())) == (None, [TABS], kept)


def test_the_same_as_a_replaced_entry_is_a_return_to_it(labelled, model):
    for day, line in enumerate((OLD, NEW, "Mailgun sends the email again"), 1):
        labelled.day(day, line)

    def answer(request):
        return completion(json.dumps(model.reply(request) | {"skip": [], "same": [{"n": 3, "as": "1"}]}))

    model.keeps, model.script = {OLD: {"kind": "fact"}, NEW: {"replaces": OLD}}, [answer]
    run(labelled)
    assert labelled.states() == [(OLD, "superseded"), (NEW, "superseded"), (OLD, "active")]


def test_skipping_a_replacement_does_not_bring_the_old_answer_back(ws, model):
    ws.day(1, OLD)
    ws.day(9, NEW)
    model.keeps = {OLD: {"kind": "fact"}}
    run(ws)
    assert ws.states() == [(OLD, "superseded"), (NEW, "active")]


def test_a_deleted_entry_does_not_come_back_from_a_repeat_of_its_line(labelled, model):
    labelled.day(1, OLD)
    model.keeps = {OLD: {"text": "Mailgun sends the transactional email."}}
    labelled.git("rm", "-q", run(labelled).learned[0].path)
    labelled.day(2, OLD)
    run(labelled)
    assert labelled.entries() == []


@pytest.mark.parametrize("path", ["memory/ana.md", "memory/2026-01-02.md"])
def test_nor_from_a_typo_that_is_mended(ws, path):
    ws.write(path, f"- {TABS}\n")
    ws.day(1, TABS)
    ws.git("rm", "-rq", "bank/entries")
    ws.commit()
    ws.edit(path, "all Python", "all the Python")
    ws.commit()
    assert ws.entries() == []


def test_a_mended_line_in_an_undated_note_does_not_replace_an_edit(ws):
    ws.write("memory/ana.md", f"- {TABS}\n")
    ws.commit()
    ws.edit(ws.entry(TABS).path, "in all Python files", "in Go only")
    ws.commit()
    ws.edit("memory/ana.md", "all Python", "all the Python")
    ws.commit()
    assert ([status for _, status in ws.states()], len(ws.memory.review())) == (["active", "active"], 1)


def test_a_new_heading_keeps_the_models_wording(ws, model):
    ws.day(1, TABS)
    model.keeps = {TABS: {"text": "Ana prefers tabs in Python files."}}
    run(ws)
    ws.edit("memory/2026-01-01.md", "- Ana", "# Thursday\n- Ana")
    ws.commit()
    run(ws)
    assert (ws.states(), model.asked()) == ([("Ana prefers tabs in Python files.", "active")], [TABS])


def test_an_edit_counts_before_it_is_committed(ws, model):
    ws.day(1, TABS)
    ws.edit(ws.entry(TABS).path, "Python", "Go")
    assert (run(ws).removed, model.requests) == ((), [])


def test_of_two_that_are_the_same_the_edited_one_stays(labelled, model):
    labelled.day(1, "mail goes by Mailgun")
    labelled.day(2, "letters go by Mailgun")
    model.keeps = {line: {"subject": "mail"} for line in ("mail goes by Mailgun", "letters go by Mailgun")}
    older, newer = run(labelled).learned
    answers = {labelled.memory.review()[0].id: "same"}
    labelled.edit(newer.path, "go by Mailgun", "go by Mailgun EU")
    labelled.commit()
    labelled.edit(older.path, "goes by", "went by")
    with pytest.raises(GitmemError, match="not committed"):
        labelled.memory.answer(answers)
    labelled.git("restore", older.path)
    labelled.memory.answer(answers)
    assert labelled.states() == [("letters go by Mailgun EU", "active")]


def test_a_late_note_does_not_replace_what_was_confirmed_after_it(labelled, model):
    labelled.day(1, "Fact(mail): mail goes by Mailgun")
    labelled.day(5, "still on Mailgun for mail")
    model.script = [completion(json.dumps({"same": [{"n": 1, "as": labelled.entries()[0].id}]}))]
    run(labelled)
    labelled.day(3, "Fact(mail): mail goes by Postmark")
    assert [entry.text for entry in labelled.memory.entries()] == ["mail goes by Mailgun"]
