"""The offline extractor on single notes: what it keeps, and how it words it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.core import notes
from gitmem.core.entry import KINDS
from gitmem.extract import claims, mentions, offline, phrasing, rivalry


def judged(text, path="memory/2026-01-01.md"):
    note = notes.parse(path, text.encode())
    blocks = note.statements()
    return {blocks[key].line: candidate for key, candidate in offline.judge(note, blocks.values(), floor=0).items()}


def kept(text):
    return {line: candidate for line, candidate in judged(text).items() if candidate.worth >= offline.KEEP}


def test_it_keeps_what_plainly_lasts():
    text = """# 2026-01-01
## Staging database
- Port: 5433
- Rows: 48,112
- Reseeded at 14:20, took six minutes
## Misc
- We switched from Mailgun to Postmark for email
- Wren decided to look at it after lunch
- Ilse prefers short reports with blockers first
## Slow builds #218
- Consensus: drop the second compiler from CI
- [ ] Always remember to file an issue
## Lessons learned
- The broker redelivers anything that is not acknowledged, so handlers must be idempotent
- Should we have known that earlier?
## Heartbeat
- All checks passed
"""
    assert [(line, c.kind, c.subject, c.text) for line, c in kept(text).items()] == [
        (3, "fact", "staging-database:port", "Staging database: port 5433"),
        (7, "decision", None, "We switched from Mailgun to Postmark for email"),
        (9, "preference", None, "Ilse prefers short reports with blockers first"),
        (11, "decision", None, "Slow builds #218: drop the second compiler from CI"),
        (14, "lesson", None, "The broker redelivers anything that is not acknowledged, so handlers must be idempotent"),
    ]


@pytest.mark.parametrize(
    ("text", "worded"),
    [
        ("## 🔧 14:20 - Staging database ✅\n- **Port:** 5433", "Staging database: port 5433"),
        ("# 2026-01-01\n## Staging\n### Database\n- Port: 5433", "Staging, Database: port 5433"),
        ("## Notes\n- Staging database\n  - Port: 5433", "Staging database: port 5433"),
        ("## Backups\n**Key details:**\n- ✅ Kept for 14 days", "Backups: Kept for 14 days"),
        ("## Backups\nBackups are kept\nfor 14 days.", "Backups are kept for 14 days."),
        ("## Hosts\n| name | port | owner |\n|---|---|---|\n| api | 80 | Ana |", "Hosts: api - port 80, owner Ana"),
        ("## Evening update (continued)\n- 18:05 - Important: never deploy on Fridays", "never deploy on Fridays"),
        ("## 09:10 茶叶网店\n- 包邮门槛：99 元", "茶叶网店: 包邮门槛 99 元"),
    ],
)
def test_an_entry_reads_on_its_own(text, worded):
    assert phrasing.of(notes.parse("memory/2026-01-01.md", text.encode()).blocks[-1]).text == worded


def test_people_projects_and_tools_are_named():
    (found,) = judged("# Project: Atlas\n- Ana prefers that PR #412 and EIP-7782 go through GitHub\n").values()
    assert (found.project, mentions.tags(found.text, found.tags)) == (
        "Atlas",
        ("PR #412", "EIP-7782", "@ana", "GitHub"),
    )
    (found,) = judged("# Ana\n- Timezone: CET\n", "memory/people/ana.md").values()
    assert (found.subject, found.tags) == ("person:ana:timezone", ("@ana",))


def test_one_key_with_two_values_gives_no_subject():
    assert [candidate.subject for candidate in judged("## Servers\n- Port: 1\n- Port: 2\n").values()] == [None, None]


@pytest.mark.parametrize(
    "text",
    [
        "> Ilse prefers short reports",
        "- Kokoukset pidetään aina tiistaisin kymmeneltä toimistolla",
        "- ~~Ilse prefers short reports~~",
        "- Ilse prefers the key sk-proj-" + "a1B2c3D4e5" * 3,
        "## App password\n- It should be `abcdwxyzabcdwxyz`",
        "## Conversation Summary\nuser: hi\n\nassistant: Here:\n## Rules\n- Always use the staging database",
        "\n\n".join(f"niko: we should never allow pattern number {n} in the language" for n in range(3)),
    ],
)
def test_some_lines_are_never_kept(text):
    assert judged(text) == {}


def test_a_long_day_gives_a_handful(monkeypatch):
    monkeypatch.setattr("gitmem.extract.worth.chance", lambda row, busy: (offline.KEEP + offline.CROWDED) / 2)
    text = "".join(f"- Service {n} is owned by the platform team\n" for n in range(40))
    assert len(kept(text)) == offline.HANDFUL
    assert sum(c.worth >= offline.KEEP for c in judged(text, "MEMORY.md").values()) == 40


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("No deploys until 2026-03-20", "2026-03-20"),
        ("Ana is away through Friday, March 20th.", "2026-03-20"),
        ("The discount runs until 5 April 2027", "2027-04-05"),
        ("折扣到3月20日为止", "2026-03-20"),
        ("We used Jenkins until March 5", None),
        ("Ana leads until 1 May, then Bo does", None),
        ("Retry until 20 attempts are used", None),
        ("Closed until 30 February", None),
    ],
)
def test_a_last_day(text, day):
    assert mentions.last_day(text, "2026-03-10") == day


PIECES = [
    "# ",
    "- ",
    "  - ",
    "|",
    "|---|---|",
    ": ",
    "：",
    "**",
    "`",
    "\n",
    "\n\n",
    " ",
    "Port",
    "until 5 May",
    "从",
    "✅",
    "1.",
    "Ana",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=40).map("".join))
def test_any_text_gives_sound_candidates(text):
    found = list(judged(text).values())
    for candidate in found:
        assert candidate.text and candidate.kind in KINDS and 0.55 <= candidate.importance <= 0.9
        pair = (claims.of(c.text, c.subject or "fact:x-abcdef") for c in (found[0], candidate))
        assert all(0 <= chance <= 1 for chance in rivalry.odds(*pair, (1, 1, 0)))


def test_of_a_long_discussion_only_the_conclusions_are_kept():
    talk = "".join(f"- we should never allow pattern {n}, because it breaks inference\n" for n in range(30))
    text = f"## Attendance\n- Ana\n## Patterns #12\n{talk}- Consensus: keep the lint at warn\n"
    note = notes.parse("memory/2026-01-01.md", (text + "- Conclusion: Ana to write a summary of this\n").encode())
    found = offline.judge(note, note.statements().values())
    assert [c.text for c in found.values()] == ["Patterns #12: keep the lint at warn"]
