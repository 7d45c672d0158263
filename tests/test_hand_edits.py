"""A person's edit wins."""

import pytest


@pytest.fixture
def abc(ws):
    for day, text in enumerate("ABC", 1):
        ws.write(f"memory/2026-01-0{day}.md", f"- Fact(x): {text}\n")
    ws.commit()
    return ws


def settle(place, hooks):
    if hooks:
        return place.commit()
    place.commit("--no-verify")
    return place.memory.consolidate(apply=True)


@pytest.mark.parametrize("hooks", [True, False])
@pytest.mark.parametrize("how", ["delete", "retract"])
def test_the_chain_closes_around_a_withdrawn_entry(abc, how, hooks):
    def withdraw(entry, status):
        if how == "delete":
            (abc.root / entry.path).unlink()
        else:
            abc.edit(entry.path, f"status: {status}", "status: retracted")

    a, b, c = abc.entries()
    withdraw(b, "superseded")
    assert abc.entry("A").superseded_by == (c.id,)  # readers see it before any commit
    settle(abc, hooks)
    assert f"supersedes: {a.id}\n" in abc.read(c.path)
    assert f"valid_until: 2026-01-03\nsuperseded_by: {c.id}\n" in abc.read(a.path)
    withdraw(c, "active")
    settle(abc, hooks)
    assert "status: active" in abc.read(a.path) and "valid_until" not in abc.read(a.path)
    assert (abc.status(), abc.memory.status().problems) == ([], ())


def test_retract_commits_and_restores_the_earlier_answer(abc):
    done = abc.json("retract", abc.entry("C").id[6:14])
    assert (done["status"], [entry["text"] for entry in done["restored"]]) == ("retracted", ["B"])
    assert (abc.states(), abc.status()) == ([("A", "superseded"), ("B", "active"), ("C", "retracted")], [])
    assert abc.memory.retract(done["id"])[1].commit is None
    abc.edit(done["path"], "retracted", "active")
    abc.commit()
    assert abc.entry("B").status == "superseded"


def test_a_deleted_entry_does_not_come_back(ws):
    ws.day(1, "Fact: the port is 5433", "We decided to ship on Mondays only.")
    ws.git("rm", "-rq", "bank/entries")
    ws.commit()
    ws.day(1, "new line", "Fact: the port is 5434", "We decided to ship on Mondays only.")
    ws.day(2, "We decided to ship on Mondays only.")
    ws.memory.reindex()
    ws.init()
    assert ws.entries() == []


def test_an_edited_entry_is_neither_corrected_nor_doubled(ws):
    ws.day(1, "Fact(port): the port is 5433")
    ws.edit(ws.entries()[0].path, "the port is 5433", "Staging listens on 5433.")
    ws.commit()
    ws.day(2, "Fact(port): the port is 5433")
    ws.day(1, "Fact(port): the port is 5434")
    assert ws.states() == [("Staging listens on 5433.", "active")]


def test_superseding_keeps_unknown_keys_comments_order_and_line_ends(ws):
    mine = (
        "\ufeff---\r\n# why\r\nowner: me\r\nstatus: active  # checked\r\nkind: fact\r\nsubject: x\r\ntags:\r\n  - a\r\n"
    )
    path = ws.write("bank/entries/mine.md", mine + "valid_from: 2025-01-01\r\n---\r\n\r\nOld.\r\n")
    ws.commit()
    ws.day(1, "Fact(x): New.")
    kept = [line for line in ws.read(path).split("\r\n") if not line.startswith(("id:", "importance:", "origin:"))]
    added = f"valid_from: 2025-01-01\r\nvalid_until: 2026-01-01\r\nsuperseded_by: {ws.entry('New.').id}\r\n"
    assert "\r\n".join(kept) == mine.replace("active", "superseded") + added + "---\r\n\r\nOld.\r\n"


@pytest.mark.parametrize("hooks", [True, False])
def test_a_new_file_needs_only_a_kind_and_a_text(abc, hooks):
    path = abc.write("bank/entries/mine.md", "---\nkind: Decision\nsubject: x\n---\nBy hand.\n")
    provisional = abc.entry("By hand.").id
    abc.commit("--date", "2026-02-03T10:00Z", *["--no-verify"] * (not hooks))
    abc.memory.consolidate(apply=True)
    assert abc.read(path) == (
        f"---\nid: {provisional}\nkind: Decision\nsubject: x\nstatus: active\nimportance: 0.85\n"
        f"valid_from: 2026-02-03\nsupersedes: {abc.entry('C').id}\norigin: manual\n---\nBy hand.\n"
    )
    assert (abc.entry("C").status, abc.status()) == ("superseded", [])


def test_an_uncommitted_entry_can_be_retracted(ws):
    ws.write("bank/entries/mine.md", "---\nkind: fact\n---\nWrong.\n")
    ws.memory.retract(ws.entry("Wrong.").id)
    assert (ws.states(), ws.status()) == ([("Wrong.", "retracted")], [])


def test_making_a_superseded_entry_active_unlinks_it(abc):
    abc.edit(abc.entry("B").path, "status: superseded", "status: active")
    assert abc.entry("B").status == "active"
    abc.commit()
    assert "supersedes" not in abc.read(abc.entry("C").path)
    assert "superseded_by" not in abc.read(abc.entry("B").path)
    abc.memory.consolidate(apply=True)
    assert (abc.entry("B").status, abc.committed_entries()) == ("active", [])
    abc.day(4, "Fact(x): D")
    assert [entry.text for entry in abc.memory.entries()] == ["D"]


def test_marking_an_entry_superseded_stands_with_or_without_a_successor(ws):
    ws.day(1, "Fact: alone", "Fact: old", "Fact: new")
    ws.edit(ws.entry("alone").path, "status: active", "status: superseded")
    ws.edit(ws.entry("old").path, "status: active", f"status: superseded\nsuperseded_by: {ws.entry('new').id}")
    ws.commit()
    ws.memory.consolidate(apply=True)
    assert ws.states() == [("alone", "superseded"), ("old", "superseded"), ("new", "active")]
    assert ws.entry("new").supersedes == (ws.entry("old").id,)


def test_removing_a_link_or_changing_a_subject_frees_the_older_entry(abc):
    abc.edit(abc.entry("C").path, "subject: x", "subject: y")
    abc.commit()
    assert abc.states() == [("A", "superseded"), ("B", "active"), ("C", "active")]
    abc.edit(abc.entry("B").path, f"supersedes: {abc.entry('A').id}\n", "")
    abc.commit()
    assert "status: active" in abc.read(abc.entry("A").path)


def test_moving_or_breaking_a_file_is_no_deletion(abc):
    before = abc.states()
    abc.git("mv", abc.entry("B").path, "bank/entries/b.md")
    abc.commit()
    assert abc.states() == before
    assert [commit.action for commit in abc.memory.log("x")[1].commits] == ["added", "edited"]
    abc.edit(abc.entry("C").path, "kind: fact", "kind: [fact")
    abc.commit()
    abc.memory.consolidate(apply=True)
    assert abc.states() == before[:2]


def test_a_cycle_leaves_the_newest_entry_active(abc):
    abc.edit(abc.entry("A").path, "origin:", f"supersedes: {abc.entry('C').id}\norigin:")
    abc.commit()
    assert [entry.text for entry in abc.memory.entries()] == ["C"]


def test_a_copied_id_and_an_unknown_link_are_reported(abc):
    abc.write("bank/entries/copy.md", abc.read(abc.entry("C").path))
    abc.write("bank/entries/link.md", "---\nkind: fact\nsupersedes: entry:0123456789abcdef\n---\nx\n")
    said = abc.commit()
    assert "copy.md: has the id of another entry" in said and "link.md: supersedes entry:0123" in said
    assert {"bank/entries/copy.md", "bank/entries/link.md"} <= {p.path for p in abc.memory.status().problems}


def test_an_entry_expires_after_its_last_day(ws):
    ws.write("bank/entries/a.md", "---\nkind: fact\nexpires: 2020-01-01\n---\nGone by.\n")
    ws.write("bank/entries/b.md", "---\nkind: fact\nexpires: 2999-01-01\n---\nGone later.\n")
    ws.commit()
    assert (ws.entry("Gone by.").status, ws.found("gone")) == ("expired", ["Gone later."])


def test_only_the_same_kind_replaces_an_imported_entry(ws):
    head = "---\nid: entry:{}\nkind: {}\nsubject: x\norigin: import\nvalid_from: 2025-01-01\n---\n{}\n"
    ws.write("bank/entries/a.md", head.format("a" * 20, "fact", "a fact"))
    ws.write("bank/entries/b.md", head.format("b" * 20, "decision", "a decision"))
    ws.commit()
    ws.day(1, "Fact(x): newer")
    assert ws.states() == [("a fact", "superseded"), ("a decision", "active"), ("newer", "active")]
