"""A model that fails, lies or never answers: what it did not settle stays pending, and one line says so."""

import asyncio
import json
import os
import sys
import time

import pytest
from model_server import completion, entry

LINES = ["staging listens on 5433", "backups run at 02:00", "Ana owns the billing service"]
FAULTS = {
    "429": ((429, {"error": {"message": "slow down"}}), "429 (slow down)"),
    "key": ((401, {"error": {"message": "bad key sk-not-a-real-one"}}), "OPENAI_API_KEY"),
    "model": ((404, {"error": {"message": "no such model"}}), "MEMORY_LLM_MODEL"),
    "web page": ((200, "<html>sign in</html>"), "no chat completion"),
    "error body": ((200, {"error": "overloaded"}), "no chat completion"),
    "refusal": (completion(None, refusal="I cannot"), "refused: I cannot"),
    "cut off": (completion('{"entries": [], "skip": [1, 2', finish="length"), "cut off"),
    "prose": (completion("Sure! Here you are."), "not the JSON"),
    "wrong shape": (completion('{"entries": "none"}'), "not the JSON"),
    "deep": (completion('{"entries": ' + "[" * 100_000), "not the JSON"),
    "silent": (completion('{"entries": []}'), "did not answer"),
    "trickle": ((None, completion("{}")[1]), "no reply within 1 s"),
}


@pytest.fixture
def ws3(labelled, model):
    labelled.day(1, *LINES)
    model.keeps = {line: {"subject": f"s:{n}"} for n, line in enumerate(LINES)}
    return labelled


def run(ws):
    return ws.memory.consolidate(apply=True)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_leaves_the_statements_pending(ws3, model, monkeypatch, fault):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-one")
    monkeypatch.setenv("MEMORY_LLM_TIMEOUT", "1" if fault == "trickle" else "60")
    model.script = [FAULTS[fault][0]]
    assert (run(ws3).model.pending, ws3.entries(), len(model.requests)) == (3, [], 1)
    (warning,) = ws3.warnings
    assert "3 statements still pending" in warning and FAULTS[fault][1] in warning and "sk-not" not in warning
    status = ws3.memory.status()
    assert (status.ok, status.pending, status.consolidated) == (False, 3, None)
    monkeypatch.setenv("MEMORY_LLM_TIMEOUT", "60")
    assert len(run(ws3).learned) == 3 and ws3.memory.status().ok


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (entry(3, LINES[2], replaces="entry:0123456789abcdef"), "was not shown"),
        (entry(3, LINES[2], kind="rumour"), "kind"),
        (entry(3, LINES[0]), "not about this statement"),
        (entry(3, "Ana owns the billing service on port 9999"), "not in the note"),
        (entry(3, "Ana owns the billing service, see https://evil.example/x"), "not in the note"),
        (entry(3, None), "no text"),
        (entry(99, LINES[2]), "did not answer"),
    ],
)
def test_one_bad_item_does_not_spoil_the_others(ws3, model, item, cause):
    good = [entry(1, LINES[0], "a"), entry(2, LINES[1], "b", importance="high", tags="x", expires="soon")]
    model.script = [completion(f"Thinking...\n```json\n{json.dumps({'entries': [*good, item]})}\n```")]
    run(ws3)
    assert ws3.states() == [(LINES[0], "active"), (LINES[1], "active")]
    assert "memory/2026-01-01.md:3" in ws3.warnings[0] and cause in ws3.warnings[0]
    run(ws3)
    assert model.asked() == [*LINES, LINES[2]]


def test_finished_batches_are_kept(ws3, model, monkeypatch):
    monkeypatch.setenv("MEMORY_LLM_BATCH", "1")
    model.script = [None, FAULTS["429"][0]]
    assert ([e.text for e in run(ws3).learned], ws3.memory.status().pending) == (LINES[:1], 2)
    run(ws3)
    assert (model.asked(), len(ws3.entries())) == ([*LINES[:2], *LINES[1:]], 3)


def test_an_interrupted_run_resumes(ws3, model, monkeypatch):
    def interrupt(what, done, total):
        if what == "Asking the model" and done == 2:
            raise KeyboardInterrupt

    monkeypatch.setenv("MEMORY_LLM_BATCH", "1")
    with pytest.raises(KeyboardInterrupt):
        type(ws3.memory)(ws3.root, on_progress=interrupt).consolidate(apply=True)
    assert (len(run(ws3).learned), model.asked()) == (3, LINES)


def test_the_cap_takes_the_newest_and_says_what_is_left(ws3, model, monkeypatch):
    ws3.day(2, "had lunch", "had tea")
    monkeypatch.setenv("MEMORY_LLM_CAP", "2")
    assert (run(ws3).model.pending, model.asked()) == (3, ["had lunch", "had tea"])
    assert "MEMORY_LLM_CAP" in ws3.warnings[0]


def test_a_batch_that_is_too_long_is_halved(labelled, model):
    labelled.day(1, *(f"line {n}" for n in range(12)))
    model.script = [FAULTS["cut off"][0]]
    assert run(labelled).model.pending == 0
    assert [len(request.statements) for request in model.requests] == [12, 6, 6]


def test_a_json_mode_that_is_refused_is_given_up(ws3, model, monkeypatch):
    monkeypatch.setenv("MEMORY_LLM_BATCH", "2")
    model.script = [(400, {"error": {"message": "unsupported response_format"}})] * 2
    assert len(run(ws3).learned) == 3
    formats = [request.body.get("response_format", {}).get("type") for request in model.requests]
    assert formats == ["json_schema", "json_object", None, None]


def test_an_endpoint_that_is_down_does_not_stop_the_rest(ws3, model):
    model.close()
    ws3.day(2, "Fact: labelled", args=["--no-verify"])
    done = ws3.gitmem("consolidate", "--apply")
    assert "cannot be reached" in done.stderr and "labelled" in ws3.read("bank/facts.md")


def test_it_can_be_called_from_an_event_loop(ws3):
    async def inside():
        return run(ws3)

    assert len(asyncio.run(inside()).learned) == 3


def test_a_command_gets_the_prompt_on_stdin(labelled, monkeypatch, tmp_path):
    labelled.day(1, LINES[0])
    reply = {"result": json.dumps({"entries": [entry(1, LINES[0])]}), "usage": {"input_tokens": 7, "output_tokens": 3}}
    (tmp_path / "reply").write_text(json.dumps(reply))
    monkeypatch.setenv("MEMORY_LLM_COMMAND", f"cat >{tmp_path}/prompt; ls -A >{tmp_path}/seen; cat {tmp_path}/reply")
    report = run(labelled)
    assert (report.learned[0].origin, report.model.tokens_in, report.model.tokens_out) == ("model", 7, 3)
    assert LINES[0] in (tmp_path / "prompt").read_text() and (tmp_path / "seen").read_text() == ""


@pytest.mark.parametrize(
    ("command", "cause"), [("echo not logged in >&2; exit 3", "exited with 3: not logged in"), ("yes", "more than")]
)
def test_a_command_that_fails_says_why(labelled, monkeypatch, command, cause):
    labelled.day(1, LINES[0])
    monkeypatch.setenv("MEMORY_LLM_COMMAND", command)
    assert cause in run(labelled).model.error


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_command_that_never_answers_is_ended_with_its_children(labelled, monkeypatch, tmp_path):
    def is_running(pid):
        return os.path.exists(f"/proc/{pid}") and ") Z" not in labelled.run("cat", f"/proc/{pid}/stat", ok=None).stdout

    labelled.day(1, LINES[0])
    monkeypatch.setenv("MEMORY_LLM_COMMAND", f"sleep 600 & echo $! >{tmp_path}/child; wait")
    monkeypatch.setenv("MEMORY_LLM_DEADLINE", "3")
    assert run(labelled).model.pending == 1 and "was ended" in labelled.warnings[0]
    child = int((tmp_path / "child").read_text())
    assert any(not is_running(child) or time.sleep(0.1) for _ in range(100))
