import pytest


@pytest.fixture
def story(ws):
    ws.day(1, "Decision(workflow:upstream-sync): Rebase onto upstream.", "Fact(workflow:review): Two approvals.")
    ws.day(2, "Decision(workflow:upstream-sync): Merge upstream changes.")
    return ws


def texts(place, subject):
    return [trace.entry.text for trace in place.memory.log(subject)]


def test_log_takes_a_subject_a_prefix_an_id_or_words(story):
    sync = ["Rebase onto upstream.", "Merge upstream changes."]
    entry_id = story.entry(sync[0]).id
    for typed in ("workflow:upstream-sync", "workflow:up", entry_id, entry_id[6:14], "upstream sync", "why rebasing?"):
        assert texts(story, typed) == sync
    assert len(texts(story, "workflow")) == len(texts(story, None)) == 3
    assert texts(story, "nothing like it") == []


def test_log_shows_hand_edits_retractions_and_deletions_with_author_and_date(story):
    merge = story.entry("Merge upstream changes.")
    story.edit(merge.path, "changes.", "changes, weekly.")
    story.commit("--author", "Second Author <b@example.org>", "--date", "2026-05-06T07:08:09+02:00")
    edited = story.head()
    story.git("rm", "-q", merge.path)
    story.commit()
    story.memory.retract(story.entry("Rebase onto upstream.").id)
    first, second = story.json("log", "workflow:upstream-sync")
    assert [commit["action"] for commit in first["commits"]] == ["added", "superseded", "edited", "retracted"]
    assert (second["status"], second["text"]) == ("deleted", "Merge upstream changes, weekly.")
    assert [commit["action"] for commit in second["commits"]] == ["added", "edited", "deleted"]
    wanted = {"sha": edited, "date": "2026-05-06T07:08:09+02:00", "author": "Second Author", "action": "edited"}
    assert second["commits"][1] == wanted
    assert texts(story, "weekly") == texts(story, merge.id) == [first["text"], second["text"]]
    assert f"edited     {edited[:7]}  2026-05-06  Second Author" in story.gitmem("log", "workflow").stdout


def test_log_follows_rewritten_and_pruned_history(story):
    assert len(story.memory.log("workflow:upstream-sync")[0].commits) == 2
    story.git("commit", "--amend", "-qm", "reworded")
    assert story.memory.log("workflow:upstream-sync")[1].commits[0].sha == story.head()
    story.memory.status()
    story.git("reset", "-q", "--hard", "HEAD^")
    story.git("reflog", "expire", "--expire=now", "--all")
    story.git("gc", "-q", "--prune=now")
    (only,) = story.memory.log("workflow:upstream-sync")
    assert [commit.action for commit in only.commits] == ["added"]
    assert "learned 1" in story.day(3, "Fact: after the pruning")


def test_log_without_a_subject_says_when_it_is_cut(ws):
    ws.day(1, *(f"Fact: number {n}" for n in range(60)))
    done = ws.gitmem("log")
    assert "50 newest" in done.stderr and "number 59" in done.stdout and "number 9\n" not in done.stdout
    assert len(ws.json("log", "-n", "100")) == 60
