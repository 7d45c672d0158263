"""Known ways for a memory tool to go wrong, from the first command to the last."""

import time
from datetime import UTC, date, datetime

from gitmem.store import workspace

NOTE = "memory/2026-01-01.md"


def test_a_line_that_went_past_the_hooks_is_found(ws):
    ws.day(1, "Fact: one")
    assert ws.found("one") == ["one"]
    ws.day(1, "Fact: one", "codeword ZEBRA-COMET", args=["--no-verify"])
    assert [(hit["text"], hit["line_start"]) for hit in ws.json("search", "ZEBRA-COMET")] == [
        ("- codeword ZEBRA-COMET", 2)
    ]


def test_two_thousand_entries_settle_in_one_run_and_fit_the_block_and_the_brief(labelled):
    own = "# Memory\r\n\r\nWritten by hand.  \r\n"
    labelled.write("MEMORY.md", own)
    labelled.day(1, *(f"Decision(area{n % 40}:topic{n}): answer number {n} stands" for n in range(2000)))
    labelled.memory.consolidate(apply=True)
    head, text = labelled.head(), labelled.read("MEMORY.md")
    for _ in range(4):
        labelled.memory.consolidate(apply=True)
        assert (labelled.head(), labelled.status()) == (head, [])
    assert len(labelled.entries()) == 2000
    assert text.startswith(own) and text.count(":start -->") == 1 and 3000 < len(text) - len(own) < 4200
    assert 1000 < len(labelled.memory.brief().text) <= 4 * 4000


def test_a_rule_at_the_top_is_no_frontmatter(ws):
    ws.write(NOTE, "---\n\n- Decision: ship on Mondays\n")
    ws.commit()
    assert [(entry.text, entry.source_line) for entry in ws.entries()] == [("ship on Mondays", 3)]
    assert ws.memory.status().ok


def test_a_hosts_scraps_make_no_entries_and_the_users_lines_do(ws):
    scraps = "- Candidate: User: switched model\n  - confidence: 0.00\n  - evidence: memory/2026-01-01.md:1\n"
    ws.write("memory/dreaming/light/2026-01-01.md", scraps + "- Decision: dreamt\n")
    ws.write(NOTE, scraps + "- Decision: mine\n")
    ws.commit()
    ws.memory.consolidate(apply=True)
    assert ws.states() == [("mine", "active")]


def test_an_evening_in_los_angeles_is_not_tomorrow(ws, monkeypatch):
    class Evening(date):
        @classmethod
        def today(cls):
            return date.fromtimestamp(datetime(2026, 3, 15, 1, 17, tzinfo=UTC).timestamp())

    with monkeypatch.context() as patch:
        patch.setattr(workspace, "date", Evening)
        patch.setenv("TZ", "America/Los_Angeles")
        time.tzset()
        ws.memory.note("Fact: x")
    time.tzset()
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):
        (entry,) = ws.json("list", env={"TZ": zone})
        assert (entry["source_path"], entry["valid_from"]) == ("memory/2026-03-14.md", "2026-03-14")
