"""What replaces what, where no label gives a subject."""

import pytest

from gitmem.extract import offline


def days(ws, *texts, order=None, step=1):
    for n in order or range(len(texts)):
        ws.write(f"memory/2026-01-{1 + n * step:02}.md", texts[n] + "\n")
        ws.commit()
    return [status for _, status in ws.states()]


def port(number, place="Staging"):
    return f"## {place} database\n- Port: {number}"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (port(5433), port(5434)),
        ("- Releases go out on Tuesdays at 10:00", "## Standup\n- Releases go out on Thursdays at 10:00"),
        ("- Transactional email is sent through Mailgun", "- Switched transactional email from Mailgun to Postmark"),
        ("- Product descriptions are translated with DeepL", "- We no longer use DeepL for product descriptions"),
        ("- Fact: The staging database is on port 5433", "- Fact: The staging database is on port 5434"),
        ("- Дампы базы храним 14 дней", "- Дампы базы храним 30 дней"),
    ],
)
def test_a_new_answer_replaces_the_old(ws, old, new):
    assert days(ws, old, new) == ["superseded", "active"]
    assert len(ws.memory.log(ws.entries()[0].subject)) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (port(5433), port(5434, "Production")),
        ("- Staging keeps its logs for 3 days", "- Prod keeps its logs for 30 days"),
        ("## Atlas\n- Port: 8080", "## Borealis\n- Port: 8081"),
        ("## Rob\n- Timezone: CET", "## Hanna\n- Timezone: PST"),
        ("- Fact: Priya opens the shop on Saturdays", "- Fact: Priya also opens the shop on Sundays"),
        ("- Ilse prefers reports on Mondays", "- Wren prefers reports on Fridays"),
        ("## Staging\n- Decision: Keep logs for 3 days", "## Production\n- Decision: Keep logs for 30 days"),
        ("- Fact: Bench 1 has a 40 W supply", "- Fact: Bench 2 has a 60 W supply"),
        ("- Fact(a): The queue is limited to 10 jobs", "- Fact(b): The queue is limited to 20 jobs"),
        ("- Lesson: Imports time out above 10 MB", "- Lesson: Imports time out above 20 MB"),
    ],
)
def test_look_alikes_both_hold(ws, first, second):
    assert days(ws, first, second) == ["active", "active"]
    assert ws.memory.review() == []


def test_going_back_is_a_third_entry_and_a_late_note_slots_in(ws):
    assert days(ws, port(1001), port(1002), port(1001), order=[2, 0, 1], step=12) == ["superseded"] * 2 + ["active"]
    assert [entry.text[-4:] for entry in ws.entries()] == ["1001", "1002", "1001"]


def test_a_restatement_adds_nothing(ws):
    said = "- Ilse prefers short reports with blockers first"
    assert days(ws, said, said, "- Ilse prefers her reports short, with the blockers first") == ["active"]


def test_a_replacement_brings_in_what_was_passed_over(ws, at, monkeypatch):
    ws.write("memory/2026-01-01.md", "- Transactional email is sent through Mailgun\n")
    ws.commit("--no-verify")
    with monkeypatch.context() as patch:
        patch.setattr(offline, "KEEP", 2)
        ws.memory.consolidate(apply=True)
    assert ws.entries() == []
    clone = at("clone")  # which has only the ledger to go by
    clone.git("clone", "-q", str(ws.root), ".")
    clone.init()
    clone.day(9, "Switched transactional email from Mailgun to Postmark")
    assert [(e.valid_from, e.status) for e in clone.entries()] == [
        ("2026-01-01", "superseded"),
        ("2026-01-09", "active"),
    ]
    clone.git("revert", "--no-edit", "HEAD")
    assert clone.entries() == []


def test_a_number_of_the_day_is_given_up(ws, monkeypatch):
    monkeypatch.setattr("gitmem.extract.worth.chance", lambda row, busy: 0.5)
    counts = []
    for day, level in enumerate((42, 31, 19, 68, 55), 1):
        ws.write(f"memory/2026-01-0{day}.md", f"## House\n- Oil tank level: {level}%\n")
        ws.commit("--no-verify")
        ws.memory.consolidate(apply=True)
        counts.append(len(ws.entries()))
    assert counts == [0, 2, 0, 0, 0]


def test_an_unsure_pair_stays_active_and_is_asked_about(ws):
    assert days(ws, "- Fact: Port 5433", "- Fact: Port 5434") == ["active", "active"]
    assert [(q.older.text, q.newer.text) for q in ws.memory.review()] == [("Port 5433", "Port 5434")]


def test_one_shared_name_is_no_ground_for_a_replacement(ws):
    old, new = (
        "## Check-in with Mina\n- Fact: Leo is allergic to nuts",
        "## Family\n- Fact: Leo's uncle collects him now",
    )
    assert days(ws, old, new) == ["active", "active"]


def test_an_old_value_that_is_copied_forward_does_not_overrule_a_person(ws):
    days(ws, port(5433), "- Decision(staging-database:port): Use port 6000.", port(5433))
    assert [entry.text for entry in ws.memory.entries()] == ["Use port 6000."]


def test_correcting_an_unlabelled_line_corrects_its_entry(ws):
    days(ws, port(5433), port(5434))
    ws.edit("memory/2026-01-02.md", "5434", "5435")
    ws.commit()
    assert ws.states() == [("Staging database: port 5433", "superseded"), ("Staging database: port 5435", "active")]


def test_the_hand_written_part_of_memory_md_is_private(ws):
    ws.write("MEMORY.md", "# Memory\n\n## Ilse\n- Prefers short reports with blockers first\n")
    ws.commit()
    assert [(e.text, e.private) for e in ws.entries()] == [("Ilse: Prefers short reports with blockers first", True)]


def test_search_puts_the_later_answer_first_without_a_link(labelled):
    labelled.day(
        1, "Fact: Exceptions from all services land in Sentry", "Fact: ADR-0017 says that exceptions are logged"
    )
    labelled.day(9, "Fact: GlitchTip is where exceptions from services are looked up, and nowhere else")
    assert labelled.found("where are the exceptions of our services?")[0].startswith("GlitchTip")
    assert labelled.found("ADR-0017 exceptions")[0].startswith("ADR-0017")
    assert labelled.found("exceptions from services", as_of="2026-01-05")[0].endswith("Sentry")
