"""Parsing a note: its blocks, labels and dates, and what the extractors make of them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.core import dates, notes
from gitmem.core.settings import Settings
from gitmem.extract.label import LABEL
from gitmem.extract.offline import OFFLINE


def parse(text, path="memory/2026-01-01.md"):
    return notes.parse(path, text.encode())


def extracted(text, extractor=LABEL):
    note = parse(text)
    blocks = note.statements()
    return [(blocks[key].line, c.kind, c.subject, c.text) for key, c in extractor.run(note, blocks.values()).items()]


@pytest.mark.parametrize(
    "line",
    [
        "- **Decision:** go", "- **Decision**: go", "Decision: go", "* DECISION : go", "1. _decision_: go",
        "- **Decision: go**", "> Decision: go", "- [x] Decision: go", "- ✅ **Decision:** go", "- 10:32 Decision: go",
        "- **Decision：**go", "## Decision: go", "• Decision: go", "-Decision: go", "    - Decision: go",
        "Decision: go\n---", "Decision:\n- go", "**Decision:**\n\ngo", "- Decision:\n  - go",
        "\\*\\*Decision:\\*\\* go", "&#x20; - Decision: go", "&nbsp;\\- \\*\\*Decision\\*\\*: go",
    ],
)  # fmt: skip
def test_labels_as_people_type_them(line):
    assert extracted(line + "\n") == [(1, "decision", None, "go")]


@pytest.mark.parametrize(
    "label", ["Fact(a:b):", "**Fact(A: B):**", "**Fact** (a:b):", "Fact（a:b）：", "**Fact**(a:b):"]
)
def test_subjects(label):
    assert extracted(f"- {label} x") == [(1, "fact", "a:b", "x")]


@pytest.mark.parametrize(
    "text",
    ["```\nFact: x\n```", "text\n\n    Fact: x", "<!--\nFact: x\n-->", "- Factory: x", "- [ ] Decision: x", "- Fact:",
     "- ~~Fact: x~~", "Fact::new()", "<!-- gitmem:memory:start -->\n- Fact: x\n<!-- gitmem:memory:end -->"],
)  # fmt: skip
def test_what_is_not_a_label(text):
    assert extracted(text) == []


@pytest.mark.parametrize(
    "above",
    ["---\n", "---\n\n", "<div>\n", "```\n", "~~~~[x](y)\n", "<!--\n", "-\n", "[a]: b\n", "a\rb\n\n", "\n\n", "- a\n"],
)
def test_nothing_above_a_label_hides_it_or_shifts_its_line(above):
    assert extracted(above + "- Decision: ship\n") == [(above.count("\n") + 1, "decision", None, "ship")]


def test_text_between_two_rules_is_not_frontmatter():
    assert [line for line, *_ in extracted("---\nDecision: one\n---\n- Fact: two\n")] == [2, 4]


def test_wrapped_lines_join_and_labelled_lines_part():
    text = "**Fact:** one that is\nwrapped\n**Lesson:** two\n**Status:** done\n\n- Decision: do these:\n  - a\n  - b\n"
    assert [(line, text) for line, _, _, text in extracted(text)] == [
        (1, "one that is wrapped"),
        (3, "two"),
        (6, "do these: a; b"),
    ]


STARTS = ["", "", "- ", "- ", "  - ", "    - ", "\t* ", "1. ", "> ", "> - ", "  ", "    ", "| a | ", "- > ", "- - "]
BARE = [
    "",
    "",
    "-",
    "---",
    "===",
    "```",
    "  ```",
    "> ```",
    "~~~",
    "|---|---|",
    "<div>",
    "<!--",
    "-->",
    ">",
    "## h",
    "#",
]


@given(st.lists(st.sampled_from(STARTS).map(lambda start: start + "{}") | st.sampled_from(BARE), max_size=25))
def test_every_word_is_in_exactly_one_block_at_its_own_line(shapes):
    lines = ["start", "", *(shape.format(f"w{number}w") for number, shape in enumerate(shapes))]
    blocks = parse("\n".join(lines)).blocks
    for block in blocks:
        assert block.source == "\n".join(lines[block.line - 1 : block.end]).rstrip()
    for number, shape in enumerate(shapes):
        if "{}" in shape:
            word = f"w{number}w"
            holders = [block for block in blocks if word in block.source]
            assert len(holders) == 1 or (not holders and any(word in "".join(block.headings) for block in blocks))
            assert all(block in holders for block in blocks if word in block.text)


@given(st.binary() | st.text(alphabet="-#>`|:*\n\r\t \0<!aFact1.").map(str.encode))
def test_any_bytes_give_lines_that_exist(data):
    last = max(1, len(data))
    assert all(1 <= block.line <= block.end <= last for block in notes.parse("memory/a.md", data).blocks)


@pytest.mark.parametrize(
    "name",
    ["2026-02-18", "2026-02-18-standup", "log-2026-02-18", "2026/02/18", "2026.02.18", "20260218", "2026-02/18",
     "2026_02_18", "2026-2-18", "2026-02-18-0930", "2025-01-01/2026-02-18", "2026-02-18/notes"],
)  # fmt: skip
def test_dates_in_paths(name):
    assert dates.from_path(f"memory/{name}.md") == "2026-02-18"


@pytest.mark.parametrize(
    ("path", "text", "wanted"),
    [
        ("2026-01-01", "---\ndate: 2026-03-04T10:00:00+01:00\n---\n# 2026-05-06\nx", ["2026-03-04T10:00:00+01:00"]),
        ("2026-01-01", "# 2026-05-06\nx", ["2026-01-01"]),
        ("log", "# Wednesday, March 4th, 2026\nx\n## Later\ny", ["2026-03-04"] * 2),
        (
            "log",
            "# Log\nw\n## 2026-03-04\n### a\nx\n## 5 March 2026\ny\n## b\nz",
            [None, "2026-03-04", "2026-03-05", None],
        ),
        ("2026-01-02", "## 2026-01-01\nx\n## 2026-01-02\ny", ["2026-01-01", "2026-01-02"]),
        ("2026-01-01", "# Day\n## Plan for 2026-09-09\nx", ["2026-01-01"]),
        ("2026-02-30", "x", [None]),
    ],
)
def test_where_a_lines_date_comes_from(path, text, wanted):
    assert [block.date for block in parse(text, f"memory/{path}.md").statements().values()] == wanted


def test_a_hosts_scraps_make_no_entries():
    scraps = "- Candidate: User: from now on use the other model\n  - confidence: 0.00\n  - evidence: memory/x.md:1\n"
    dream = "<!-- openclaw:dreaming:light:start -->\n- Fact: dreamt\n<!-- openclaw:dreaming:light:end -->\n"
    text = scraps + dream + "- Fact: mine\n"
    assert extracted(text, OFFLINE) + extracted(text) == [(7, "fact", None, "mine")]
    assert [Settings().role(f"memory/{path}.md") for path in ("dreaming/rem/a", ".dreams/a", "a")] == [
        None,
        None,
        "note",
    ]
