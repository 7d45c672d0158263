"""The views, the entity pages and the block in MEMORY.md."""

import re
import unicodedata
from urllib.parse import unquote

import mistune
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem import GitmemError
from gitmem.core import pages
from gitmem.core.entry import Entry
from gitmem.core.memory_block import END, START


def consolidate(place):
    return [str(problem) for problem in place.memory.consolidate(apply=True).problems]


def listed(place, path):
    return re.findall(r"^- (.*) \(\[", place.read(path), re.MULTILINE)


def entity_pages(place):
    return sorted(path[14:] for path in place.git("ls-files", "-z", "bank/entities").split("\0")[:-1])


def by_hand(place, name, text, **fields):
    head = "".join(f"{key}: {value}\n" for key, value in ({"kind": "fact"} | fields).items())
    place.write(f"bank/entries/{name}.md", f"---\n{head}---\n{text}\n")


def outside(text):
    return re.sub(rf"(?s){START}.*?{END}\r?\n", "", text)


def entry(**fields):
    return Entry(
        **{"id": "entry:1", "kind": "fact", "subject": "a", "importance": 1, "text": "x", "path": "bank/entries/x.md"}
        | fields
    )


def test_an_empty_bank_has_no_views(ws):
    head = ws.head()
    assert (consolidate(ws), ws.head(), ws.status()) == ([], head, [])


def test_views_list_what_is_active_by_importance_and_a_second_run_changes_nothing(ws):
    by_hand(ws, "my (odd) name", "minor", importance=0.6)
    by_hand(ws, "major", "major", importance=0.99)
    by_hand(ws, "past", "past", expires="2020-01-01")
    by_hand(ws, "secret", "about @ana", private="true", tags='["@ana"]')
    ws.day(1, "Decision(db): MySQL", "Decision(db): Postgres", "Lesson: wrong", "Fact: middling")
    ws.memory.retract(ws.entry("wrong").id)
    assert consolidate(ws) == []
    views = [listed(ws, f"bank/{kind}.md") for kind in ("facts", "decisions", "preferences", "lessons")]
    assert (views, entity_pages(ws)) == ([["major", "middling", "minor"], ["Postgres"], [], []], [])
    assert ws.read("bank/facts.md").startswith(pages.HEADER + "\n")
    head = ws.head()
    assert (consolidate(ws), ws.head(), ws.status(), ws.memory.status().ok) == ([], head, [], True)
    assert [hit.path for hit in ws.memory.search("major")] == ["bank/entries/major.md"]
    for file in (ws.root / "bank/facts.md", ws.root / "MEMORY.md"):
        assert all((file.parent / unquote(to)).is_file() for to in re.findall(r"\]\((\S+?)\)", file.read_text()))


def test_entity_pages_come_and_go(ws):
    ws.day(
        1,
        "Fact(person:ana:timezone): UTC+1",
        "Lesson: @Ana reviews PR #412 slowly",
        "Decision(pr:412:approach): split it",
        "Fact(project:атлас:port): 80",
        "Fact(person:李明:role): ops",
        *(f"Fact: EIP-7782 has {part}" for part in ("slots", "blobs", "tests")),
        "Fact: ADR-17 is rare",
    )
    consolidate(ws)
    rest = ["people/李明.md", "projects/атлас.md", "prs/412.md"]
    assert entity_pages(ws) == ["people/ana.md", *rest, "topics/eip-7782.md"]
    page = ws.read("bank/entities/people/ana.md")
    assert re.search(r"(?s)## Facts\n\n- UTC\+1 .*## Lessons\n\n- @Ana reviews", page)
    assert f"(../../{ws.entry('UTC+1').path[5:]})" in page
    assert listed(ws, "bank/entities/prs/412.md") == ["split it", "@Ana reviews PR #412 slowly"]
    ws.memory.retract(ws.entry("EIP-7782 has slots").id)
    consolidate(ws)
    assert (entity_pages(ws), ws.status()) == (["people/ana.md", *rest], [])
    ws.git("rm", "-rq", "bank/entries")
    ws.commit()
    consolidate(ws)
    assert (ws.git("ls-files", "bank", ":!bank/ledger"), ws.read("MEMORY.md")) == ("bank/README.md\n", "# Memory\n")


def test_names_are_safe_and_distinct_on_any_disk():
    names = [
        "C++",
        "C#",
        "c",
        "../../x",
        ".git",
        "a/b",
        "a-b",
        "CON",
        "🙂",
        "🙃",
        "ı",
        "i",
        "長" * 200,
        "長" * 201,
        "é",
    ]
    same = ["A B", "e\u0301", "I"]
    paths = [path for path in pages.render(entry(project=name) for name in names + same) if "entities" in path]
    assert len({unicodedata.normalize("NFD", path).upper() for path in paths}) == len(paths) == len(names)
    for name in (path.removeprefix("bank/entities/projects/") for path in paths):
        assert re.fullmatch(r"\w[\w-]*\.md", name) and name != "con.md" and len(name.encode()) < 255


PIECES = [*"`[]()<>!\\#-+~ \n\ra1.", "```", "<b>", "<!--", "-->", END, "](x)", "1. ", "---", "<http://a>"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_entry_text_stays_text(text):
    line = pages.line(entry(text=text), "")
    html = mistune.create_markdown(escape=False)(line)
    assert re.findall(r"<(?!/|code>)([^\s>]+)", html) == ["ul", "li", "a"], line
    assert '<a href="entries/x.md">a</a>' in html and "<!--" not in line


def test_a_huge_view_is_cut_and_says_so():
    view = pages.render(entry(text="長" * 500, path=f"bank/entries/{n}.md") for n in range(1400))["bank/facts.md"]
    assert len(view) < 2_001_000 and b"less important entries" in view


@pytest.mark.parametrize("committed", [True, False])
def test_a_file_without_the_header_is_left_alone(ws, committed):
    ws.day(1, "Fact: @ana and @bo like PR #1")
    own = ["bank/facts.md", "bank/entities/people/ana.md", "bank/entities/people/gone.md", "bank/entities/prs"]
    for path in own:
        ws.write(path, "mine\n")
    if committed:
        ws.commit()
    assert {problem.split(":")[0] for problem in consolidate(ws)} == set(own) - {own[2]}
    assert [ws.read(path) for path in own] == ["mine\n"] * 4
    assert not set(own) & set(ws.committed_paths()) and "bank/entities/people/bo.md" in ws.committed_paths()


def test_a_page_in_another_case_or_behind_a_link_is_not_written(ws, at):
    ws.write("bank/entities/people/Ana.md", "mine\n")
    ws.day(1, "Fact: @ana likes PR #1")
    (ws.root / "bank/entities/prs").symlink_to(at("elsewhere").root)
    assert len(consolidate(ws)) == 2
    assert (entity_pages(ws), list(at("elsewhere").root.iterdir())) == (["people/Ana.md"], [])


def test_views_follow_under_autocrlf(ws):
    ws.git("config", "core.autocrlf", "true")
    ws.day(1, "Fact: one")
    consolidate(ws)
    for path in ("bank/facts.md", "MEMORY.md"):
        (ws.root / path).unlink()
    ws.git("checkout", ".")
    ws.day(2, "Fact: two")
    consolidate(ws)
    assert (listed(ws, "bank/facts.md"), listed(ws, "MEMORY.md"), ws.status()) == (["two", "one"], ["two", "one"], [])


def test_no_views_are_written_during_a_merge(ws):
    ws.git("checkout", "-qb", "side")
    ws.day(1, "Fact: one")
    ws.git("checkout", "-q", "main")
    ws.git("merge", "--no-ff", "--no-commit", "side")
    before = ws.status()
    assert (consolidate(ws), ws.status()) == ([], before)


def test_the_block_has_pinned_entries_first_and_keeps_its_budget(ws):
    ws.edit(".gitmem.toml", "block_characters = 4000", "block_characters = 700")
    ws.write("MEMORY.md", "- Decision: said here\n- Decision: said in both\n")
    by_hand(ws, "pin", "pinned", importance=0.1, pinned="true")
    ws.day(1, "Decision: said in both", "Decision: weighty", *(f"Fact: number {n}" for n in range(30)))
    before = ws.states()
    assert consolidate(ws) == []
    text = ws.read("MEMORY.md")
    assert listed(ws, "MEMORY.md")[:3] == ["pinned", "weighty", "number 29"]
    assert len(text) - len(outside(text)) <= 700
    assert (ws.states(), ws.memory.consolidate().notes) == (before, 0)
    ws.edit(".gitmem.toml", "block_characters = 700", "block_characters = 10")
    assert "no room for 1 pinned entry" in consolidate(ws)[0]


def test_the_block_can_be_switched_off(ws):
    ws.day(1, "Fact: one")
    consolidate(ws)
    ws.edit(".gitmem.toml", "memory_block = true", "memory_block = false")
    assert (consolidate(ws), ws.read("MEMORY.md"), listed(ws, "bank/facts.md")) == ([], "# Memory\n", ["one"])
    ws.edit(".gitmem.toml", "= 4000", "= -1")
    with pytest.raises(GitmemError, match=r"toml:\d+: `block_characters` must be at least 1"):
        consolidate(ws)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# Mine\r\n\r\nsome words \r\n", "utf-8"),
        ("\ufeff# Mine\nno final newline", "utf-8"),
        ("\ufeff", "utf-8"),
        ("\ufeff# Mine é\r\n", "utf-16-le"),
        ("\ufeff# Mine é\n", "utf-16-be"),
        ("# Caf\udce9\n```\nnever closed\n", "utf-8"),
    ],
)
def test_every_byte_around_the_block_is_kept(ws, text, encoding):
    def current():
        return (ws.root / "MEMORY.md").read_bytes().decode(encoding, "surrogateescape")

    ws.write("MEMORY.md", text.encode(encoding, "surrogateescape"))
    ws.day(1, "Fact(a): één")
    consolidate(ws)
    assert outside(current()) == text + "\n" * text.endswith("newline")
    assert set(re.findall("\r?\n", current())) == {"\r\n" if "\r" in text else "\n"}
    ws.write("MEMORY.md", (current() + "below").encode(encoding, "surrogateescape"))
    around = outside(current())
    ws.day(2, "Fact(a): 二")
    consolidate(ws)
    assert (outside(current()), "- 二 " in current(), "één" in current()) == (around, True, False)
    assert (len(ws.entries()), ws.status(), ws.memory.consolidate().notes) == (2, [], 0)


@pytest.mark.parametrize(
    "lines",
    [
        [START, "mine"],
        ["mine", END],
        [END, "mine", START],
        [START, "mine", START, END],
        [START, END, START, "mine", END],
    ],
)
def test_damaged_markers_lose_nothing(ws, lines):
    text = "\n".join([*lines, ""])
    ws.write("MEMORY.md", text)
    ws.day(1, "Fact: one")
    (problem,) = consolidate(ws)
    assert re.match(r"MEMORY.md:\d: .* left as it is", problem)
    assert (ws.read("MEMORY.md"), listed(ws, "bank/facts.md")) == (text, ["one"])


def test_a_doubled_block_becomes_one_and_a_line_committed_into_it_is_reported(ws):
    ws.day(1, "Fact: one")
    consolidate(ws)
    once = ws.read("MEMORY.md")
    ws.write("MEMORY.md", once * 2)
    ws.commit()
    assert (consolidate(ws), ws.read("MEMORY.md")) == ([], once + "# Memory\n")
    ws.edit("MEMORY.md", END, f"stray\n{END}")
    ws.commit()
    assert consolidate(ws)[0].startswith("MEMORY.md:7: gitmem's block was rewritten without 1 line")


@pytest.mark.parametrize("committed", [True, False])
def test_a_deleted_memory_file_stays_deleted(ws, committed):
    ws.day(1, "Fact: one")
    (ws.root / "MEMORY.md").unlink()
    if committed:
        ws.commit()
    assert (consolidate(ws), (ws.root / "MEMORY.md").exists()) == ([], False)


@pytest.mark.parametrize("has_block", [True, False])
def test_uncommitted_edits_are_neither_committed_nor_lost(ws, has_block):
    ws.day(1, "Fact(a): one")
    if has_block:
        consolidate(ws)
    ws.day(2, "Fact(a): two")
    ws.edit("MEMORY.md", "# Memory\n", "# Memory\nstaged\n")
    ws.git("add", "MEMORY.md")
    ws.write("MEMORY.md", ws.read("MEMORY.md").replace(END, f"inside\n{END}") + "unstaged\n")
    consolidate(ws)
    versions = [ws.git("show", "HEAD:MEMORY.md"), ws.git("show", ":MEMORY.md"), ws.read("MEMORY.md")]
    last = "staged\n" + "inside\n" * has_block + "unstaged\n"
    assert [outside(text) for text in versions] == ["# Memory\n" + own for own in ("", "staged\n", last)]
    assert all("- two " in text and "- one " not in text for text in versions)


def test_it_warns_of_a_long_or_outdated_memory_file(ws):
    ws.edit(".gitmem.toml", "offline = true", "offline = false")
    ws.day(1, "Decision(db): Use MySQL", "Fact(port): 80", "Fact(port): 81", "Fact(port): 80")
    consolidate(ws)
    ws.write("MEMORY.md", ws.read("MEMORY.md") + "- Fact(editor): vim\n- use mysql.\n- 80\n")
    ws.commit("--date=2026-01-02T12:00")
    ws.day(3, "Decision(db): Use Postgres", "Fact(editor): helix")
    ws.edit(".gitmem.toml", "= 16000", "= 45")
    problems, end = consolidate(ws), ws.read("MEMORY.md").count("\n")
    assert [re.match(r'MEMORY.md:(\d+): (over|this was superseded by ".*")', p).groups() for p in problems] == [
        (str(end), "over"),
        (str(end - 2), 'this was superseded by "helix"'),
        (str(end - 1), 'this was superseded by "Use Postgres"'),
    ]
