"""With the real embedding model and reranker."""

import os
import shutil

import pytest

import gitmem
from gitmem.models import embedding, settings
from gitmem.models.local import network, shelf

LINES = [
    "Dad takes warfarin every evening to thin his blood",
    "The staging database listens on port 5433",
    "Invoices are sent on the last working day of the month",
    "Maya is allergic to peanuts and cashews",
    "Parked the van behind the bakery",
]
QUESTIONS = ["which medication is my father on?", "when do we bill customers?", "what food must she avoid?"]


@pytest.fixture
def notes(labelled, models):
    labelled.day(1, *LINES)
    labelled.memory.embed()
    return labelled


@pytest.fixture
def own_cache(models, private_home, monkeypatch):
    """A copy of the shelf, to be damaged."""
    shutil.copytree(models / "gitmem", private_home / ".cache/gitmem")
    monkeypatch.delenv("XDG_CACHE_HOME")


def test_questions_that_share_no_word_with_their_answers(notes):
    for question, line in zip(QUESTIONS, (LINES[0], LINES[2], LINES[3]), strict=True):
        assert notes.found(question) == []
        assert notes.asked(question)[0] == notes.memory.vsearch(question)[0].text == f"- {line}"
    done = notes.gitmem("query", QUESTIONS[0], "--explain", env={"HF_HUB_OFFLINE": "1"})
    assert done.stderr == "" and "similarity" in done.stdout and "reranker" in done.stdout
    assert "reranker" not in notes.gitmem("query", QUESTIONS[0], "--explain", "--no-rerank").stdout


@pytest.mark.parametrize(("mode", "options"), [("vsearch", {}), ("query", {}), ("query", {"rerank": False})])
def test_one_least_score_parts_answers_from_noise(notes, mode, options):
    def found(question):
        return [hit.text[2:] for hit in getattr(notes.memory, mode)(question, min_score=0.2, **options)]

    assert found("what is Maya allergic to?") == [LINES[3]] and found("staging port") == [LINES[1]]
    assert found("how tall is the Eiffel Tower?") == found("qqqzzz") == []


def test_the_converted_reranker_gives_the_logits_on_its_model_card(models):
    question = "How many people live in Berlin?"
    answer = "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers."
    pairs = [(question, answer), (question, "Berlin is well known for its museums.")]
    found = network.load(shelf.Source(settings.DEFAULT_RERANKER)).logits(pairs)
    assert found[:, 0] == pytest.approx([8.61, -4.32], abs=0.5)


def test_text_longer_than_the_window_is_read_to_its_end(notes):
    notes.write("memory/2026-01-02.md", "The meeting went on and on. " * 200 + "Our puppy chewed the sofa.\n")
    notes.write("memory/2026-01-03.md", "x-1 " * 240)
    assert notes.memory.embed().pending == 0 and "1 text did not fit the window" in notes.warnings[-1]
    assert "puppy" in notes.asked("dog damaged furniture")[0]
    assert notes.asked("q-1 " * 400) and "the query does not fit the window" in notes.warnings[-1]


def test_a_language_that_the_model_lacks_goes_by_keywords(notes):
    notes.day(2, "резервные копии делаются ночью", "отчёт отправляем по пятницам")
    notes.memory.embed()
    assert notes.asked("когда отчёт?") == ["- отчёт отправляем по пятницам"]
    assert "does not know the query's language" in notes.warnings[-1]


@pytest.mark.skipif(not os.environ.get("CI"), reason="it downloads 470 MB")
def test_a_multilingual_model_by_name(notes):
    notes.day(2, "резервные копии делаются ночью", "部署工具使用蓝绿发布")
    assert notes.json("embed", "--model", embedding.MULTILINGUAL)["embedded"] == 7
    assert notes.json("query", "when do backups run?")[0]["text"] == "- резервные копии делаются ночью"
    done = notes.gitmem("query", "на что у неё аллергия?", "-n", "1")
    assert LINES[3] in done.stdout and done.stderr == ""


@pytest.mark.parametrize("name", [shelf.GRAPH, shelf.TOKENIZER, shelf.CARD])
def test_a_half_written_model_is_reported_and_fetched_again(notes, own_cache, name):
    file = shelf.Source(embedding.DEFAULT).folder / name
    file.write_bytes(file.read_bytes()[:100])
    done = notes.gitmem("query", "peanuts")
    assert LINES[3] in done.stdout and done.stderr.count("\n") == 1 and "`gitmem embed`" in done.stderr
    assert notes.json("embed", env={"HF_HUB_OFFLINE": "1"})["embedded"] == 0
    assert notes.json("query", QUESTIONS[2])[0]["text"] == f"- {LINES[3]}"


def test_a_missing_reranker_or_model_is_one_line(notes, own_cache):
    shutil.rmtree(shelf.Source(settings.DEFAULT_RERANKER).folder)
    done = notes.gitmem("query", QUESTIONS[2], "-n", "1")
    assert LINES[3] in done.stdout and done.stderr.startswith("gitmem: the hits were not reranked")
    done = notes.gitmem("embed", "--model", "nobody/nothing", ok=False, env={"HF_HUB_OFFLINE": "1"})
    assert done.stderr.startswith("gitmem: nobody/nothing: it could not be downloaded") and not done.stdout
    assert notes.memory.status().embedding == embedding.DEFAULT
    with pytest.raises(gitmem.GitmemError, match="names no model"):
        notes.memory.embed(model="minilm")


def test_a_model_in_a_folder_that_changes(notes, own_cache, at):
    folder = at("model")
    shutil.copytree(shelf.Source(embedding.DEFAULT).folder, folder.root, dirs_exist_ok=True)
    assert notes.json("embed", "--model", "../model")["model"] == str(folder.root)
    folder.write("1_Pooling/config.json", '{"pooling_mode_cls_token": true}')
    assert notes.asked(QUESTIONS[2])[0] == f"- {LINES[3]}" and "has changed" in notes.warnings[-1]
    assert notes.memory.embed().embedded == len(LINES)
    folder.write("model.onnx", "cut short")
    assert "its files cannot be used" in notes.gitmem("embed", ok=False).stderr


def test_an_endpoint_that_is_down_falls_back_to_the_local_model(labelled, models, endpoint, monkeypatch):
    ws = labelled
    monkeypatch.delenv("MEMORY_EMBED_FALLBACK")
    ws.day(1, *LINES)
    assert ws.memory.embed().model.startswith("test at")
    endpoint.script = [(401, "no")] * 2
    ws.day(2, "one more")
    done = ws.memory.embed()
    assert (done.model, done.embedded) == (embedding.DEFAULT, len(LINES) + 1)
    assert ws.asked(QUESTIONS[0])[0] == f"- {LINES[0]}" and ws.warnings[-1].startswith(f"using {embedding.DEFAULT}, as")


def test_the_runtime_leaves_no_device_id_or_reports(notes, own_cache, private_home, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "CI"):
        monkeypatch.delenv(name, raising=False)
    assert notes.gitmem("query", "when do we bill customers?").stderr == ""
    assert os.listdir(private_home / ".cache") == ["gitmem"]
