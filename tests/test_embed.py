"""The cache of vectors, and endpoints. `test_local_models.py` has the real models."""

import sqlite3
import threading
import time
from contextlib import closing

import numpy as np
import pytest

import gitmem
from gitmem.index import space
from gitmem.models import embedding, settings
from gitmem.models.local import shelf
from gitmem.store import vectors
from gitmem.store.workspace import Listener, Workspace

CAR, DOG = "- the car is parked behind the bakery", "- the dog sleeps upstairs"


@pytest.fixture
def notes(ws):
    ws.write("memory/2026-01-01.md", f"{CAR}\n")
    ws.write("memory/2026-01-02.md", f"{DOG}\n")
    return ws


def test_only_new_text_is_embedded_and_status_shows_the_backlog(notes, endpoint):
    assert (notes.json("status")["embedding"], notes.json("status")["unembedded"]) == (None, 2)
    assert notes.json("embed") | {"model": ""} == {
        "model": "",
        "embedded": 2,
        "cached": 0,
        "pending": 0,
        "reranker": None,
    }
    endpoint.requests.clear()
    notes.write("memory/2026-01-01.md", f"- a new line\n{CAR}\n")
    notes.write("memory/2026-01-03.md", f"{DOG}\n")
    notes.commit()
    assert "test at http://127.0.0.1" in (said := notes.gitmem("status").stdout) and "1 text waiting" in said
    assert not endpoint.requests
    assert notes.memory.embed().embedded == 1 and set(endpoint.sent()) == {"a new line", space.ANCHORS[0]}
    endpoint.requests.clear()
    notes.memory.reindex()
    assert notes.memory.embed().embedded == 0 and not endpoint.requests


def test_the_newest_go_first_and_an_interrupted_run_resumes(ws, endpoint):
    for day in (1, 3, 2):
        ws.write(f"memory/2026-01-0{day}.md", "".join(f"- day{day} line{n}\n" for n in range(200)))
    assert ws.memory.embed(limit=5).pending == 595 and endpoint.sent()[-1] == "day3 line4"

    def stop(what, done, total):
        if what == "Embedding" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gitmem.Memory(ws.root, on_progress=stop).embed()
    done = ws.memory.embed()
    assert (done.cached, done.embedded) == (205, 395)
    assert len([text for text in endpoint.sent() if text.startswith("day")]) == 600


def test_text_without_a_vector_is_found_by_its_words(notes, endpoint):
    notes.memory.embed()
    notes.write("memory/2026-01-03.md", "- codeword ZEBRA-COMET\n")
    for mode in (notes.memory.query, notes.memory.vsearch):
        assert mode("ZEBRA-COMET")[0].text == "- codeword ZEBRA-COMET"
    assert notes.warnings[-1] == "1 text can only be found by keywords until `gitmem embed` is run"
    assert not any("codeword" in text for text in endpoint.sent())


def test_a_commit_and_a_search_do_not_wait_for_embed(notes, endpoint):
    notes.memory.embed()
    notes.write("memory/2026-01-03.md", "- one more\n")
    waiting, go_on = threading.Event(), threading.Event()
    endpoint.script = [None, lambda texts: (waiting.set(), go_on.wait(60), endpoint.answer(texts))[-1]]
    (run := threading.Thread(target=notes.memory.embed)).start()
    try:
        assert waiting.wait(60) and "learned 1" in notes.day(4, "Fact: it went through")
        assert notes.asked("automobile")[0] == CAR and run.is_alive()
    finally:
        go_on.set()
        run.join()


@pytest.mark.parametrize("mode", ["query", "vsearch"])
def test_without_vectors_it_says_so_and_downloads_nothing(notes, private_home, mode):
    done = notes.gitmem(mode, "parked car", env={"OPENAI_API_KEY": "unused-key"})
    assert CAR in done.stdout and not (private_home / ".cache").exists()
    assert done.stderr == "gitmem: searching by keywords alone, as there are no vectors yet; run `gitmem embed`\n"


def test_an_empty_workspace_is_not_told_to_embed_again(ws, endpoint):
    assert ws.memory.embed().embedded == 0
    ws.warnings.clear()
    assert (ws.asked("anything"), ws.warnings) == ([], [])


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, {"error": {"message": "no"}}), "answered 401 (no); check MEMORY_EMBED_API_KEY"),
        ((503, "busy"), "answered 503"),
        ((200, "<html>sign in</html>"), "has no vectors: <html>sign in"),
        ((200, {"data": []}), "did not give one vector for each"),
        ((200, '{"data": [{"embedding": [NaN]}, {"embedding": [1]}]}'), "did not give one vector for each"),
        (lambda texts: (time.sleep(2), (200, ""))[1], "gave no reply within 0.3 s"),
    ],
)
def test_an_endpoint_that_fails_leaves_keywords(notes, endpoint, monkeypatch, reply, said):
    notes.memory.embed()
    monkeypatch.setenv("MEMORY_EMBED_TIMEOUT", "0.3" if callable(reply) else "30")
    endpoint.script = [reply] * 9
    assert notes.asked("parked") == [CAR]
    assert notes.warnings[-1].startswith("searching by keywords alone") and said in notes.warnings[-1]
    notes.write("memory/2026-01-03.md", "- one more\n")
    with pytest.raises(gitmem.GitmemError, match=said.partition(" (")[0].partition(" for")[0]):
        notes.memory.embed()


def test_embed_waits_out_a_rate_limit_and_halves_a_long_text(notes, endpoint):
    endpoint.script, endpoint.longest = [(429, "slow down")], 400
    notes.write("memory/2026-01-03.md", "word " * 150 + "physician\n")
    assert notes.memory.embed().pending == 0 and "1 text did not fit the window" in notes.warnings[-1]
    assert any(text.endswith("physician") and len(text) < 400 for text in endpoint.sent())


@pytest.mark.parametrize("change", [{"seed": 1}, {"size": 48}])
def test_a_model_that_changed_behind_its_name_is_not_mixed_with_the_old(notes, endpoint, change):
    notes.memory.embed()
    vars(endpoint).update(change)
    assert notes.asked("automobile") == [] and "no longer the model that made the vectors" in notes.warnings[-1]
    assert notes.memory.embed().embedded == 2 and notes.asked("automobile")[0] == CAR


def test_each_model_has_its_own_vectors(notes, endpoint, monkeypatch):
    monkeypatch.delenv("MEMORY_EMBED_MODEL")
    notes.memory.embed(model="openai:first")
    assert notes.memory.embed(model="gemini").embedded == 2 and endpoint.requests[-1]["model"] == "gemini-embedding-2"
    assert notes.memory.status().embedding.startswith("gemini-embedding-2")
    assert notes.memory.embed(model="openai:first").embedded == 0
    monkeypatch.setenv("MEMORY_EMBED_MODEL", "openai:third")
    assert notes.asked("hound") == [] and "the vectors here are not from third" in notes.warnings[-1]
    notes.memory.embed(force=True)
    assert len(list((notes.root / ".memory/vectors").iterdir())) == 1


@pytest.mark.parametrize("kept", [0, 5_000, 20_000])
def test_damaged_vectors_are_reported_and_made_again(notes, endpoint, kept):
    notes.write("memory/2026-01-03.md", "".join(f"- filler{n}\n" for n in range(300)))
    notes.memory.embed()
    (file,) = (notes.root / ".memory/vectors").iterdir()
    file.write_bytes(file.read_bytes()[:kept])
    assert notes.asked("parked") == [CAR] and "`gitmem embed`" in notes.warnings[-1]
    assert notes.memory.embed().embedded == 302 and notes.asked("automobile")[0] == CAR


def test_vectors_of_text_that_is_gone_are_dropped(notes, endpoint):
    notes.write("memory/2026-01-03.md", "".join(f"- filler{n}\n" for n in range(1_100)))
    notes.memory.embed()
    notes.write("memory/2026-01-03.md", "- filler7\n")
    notes.memory.embed()
    (file,) = (notes.root / ".memory/vectors").iterdir()
    with vectors.opened(Workspace(notes.root, Listener()), file.stem) as stored:
        assert len(stored.keys()) == 3
    assert notes.asked("hound")[0] == DOG


def test_no_credential_is_sent(ws, endpoint):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    ws.day(1, f"Fact: deploy needs export API_TOKEN={token}")
    ws.memory.embed()
    ws.asked(f"what is API_TOKEN={token} for")
    assert any("deploy needs" in text for text in endpoint.sent()) and token not in str(endpoint.requests)


def test_consolidation_sends_nothing_to_an_endpoint(notes, endpoint):
    notes.memory.embed()
    endpoint.requests.clear()
    notes.day(3, "Fact: one more")
    assert notes.memory.consolidate(mode="heuristic", apply=True).commit and not endpoint.requests


def test_the_automatic_choice_and_where_keys_go(monkeypatch, user_settings):
    def chosen():
        return [(one.name, getattr(one, "key", None)) for one in embedding.candidates(settings.load_embedding())]

    monkeypatch.setenv("GEMINI_API_KEY", "g-key")
    assert chosen() == [(embedding.DEFAULT, None)]
    monkeypatch.setattr(shelf, "is_installed", lambda: False)
    assert chosen() == [("gemini-embedding-2 at https://generativelanguage.googleapis.com/v1beta/openai/", "g-key")]
    monkeypatch.setenv("OPENAI_API_KEY", "o-key")
    assert chosen() == [("text-embedding-3-small at https://api.openai.com/v1", "o-key")]
    user_settings('[embedding]\nmodel = "openai:nomic"\nbase_url = "http://127.0.0.1:1/v1"\n')
    assert chosen() == [("nomic at http://127.0.0.1:1/v1", "")]
    user_settings("[embedding]\n\nmodle = 1\n")
    with pytest.raises(gitmem.GitmemError, match=r"config.toml:3: `modle` is no setting of \[embedding\]"):
        chosen()


def test_the_shortlist_by_signs_finds_the_nearest(ws):
    draw = np.random.default_rng(0)
    rows = draw.normal(size=(8_000, 384))
    with vectors.opened(Workspace(ws.root, Listener()), "test") as stored:
        space.begin(stored, draw.normal(size=(len(space.ANCHORS), 384)))
        space.Space(stored).add(range(len(rows)), rows)
        found = space.Space(stored)
        query = found.centred(rows[:5].sum(axis=0) + draw.normal(size=384))
        assert set(found.nearest(query, 5)[0]) == set(range(5))
        assert set(found.nearest(query, 2, among=[3, 4, 77])[0]) == {3, 4}


def test_a_text_that_is_refused_does_not_hold_up_the_rest(notes, endpoint):
    endpoint.script = [lambda texts: (400, "no") if DOG[2:] in texts else endpoint.answer(texts)] * 9
    done = notes.memory.embed()
    assert (done.embedded, done.pending) == (1, 1) and notes.warnings[-1].endswith(f"has no vector: {DOG[2:]}")


def test_force_keeps_the_vectors_if_the_model_is_down(notes, endpoint):
    notes.memory.embed()
    endpoint.script = [(401, "no")]
    with pytest.raises(gitmem.GitmemError):
        notes.memory.embed(force=True)
    assert notes.asked("automobile")[0] == CAR


@pytest.mark.parametrize(
    "damage",
    ["UPDATE vectors SET value = x'00'", "DELETE FROM meta", "UPDATE signs SET keys = x'0102'", "DELETE FROM vectors"],
)
def test_embed_repairs_what_a_search_found_damaged(notes, endpoint, damage):
    notes.memory.embed()
    with closing(sqlite3.connect(next((notes.root / ".memory/vectors").iterdir()))) as db, db:
        db.execute(damage)
    assert notes.asked("parked") == [CAR]
    assert notes.memory.embed().embedded == 2 and notes.asked("automobile")[0] == CAR


def test_settings_that_cannot_be_read_leave_keywords(notes, user_settings):
    user_settings("[embedding\n")
    done = notes.gitmem("query", "parked")
    assert CAR in done.stdout and "config.toml:1: not valid TOML" in done.stderr
