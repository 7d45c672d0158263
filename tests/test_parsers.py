"""Properties of the markdown, frontmatter, date and query parsers. `conftest.py` fixes their seed."""

import unicodedata
from dataclasses import replace
from datetime import date, datetime, timedelta, timezone

import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from gitmem.core import dates, entryfile, header, notes, periods
from gitmem.core.problems import Unreadable
from gitmem.extract.label import LABEL

NOTE = "memory/2026-01-01.md"
SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "crlf converted twice": lambda text: text.replace("\n", "\r\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "ctrl-z": lambda text: text.encode() + b"\x1a",
    "no final newline": lambda text: text.removesuffix("\n").encode(),
    "blank lines at the end": lambda text: (text + "\n\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
}
savings = st.sampled_from(sorted(SAVINGS))


def pieces(*choices, most=12, between=""):
    return st.lists(st.sampled_from(choices), max_size=most).map(between.join)


# Markdown

STARTS = ["", "", "- ", "- ", "* ", "1. ", "  - ", "    ", "> ", "> - ", "## ", "| "]
WORDS = ["Fact(a:b): café", "**Decision:** 部署", "Lesson:", "plain words", "Zoë | 5433 |", "2026-03-04", "x:"]
BARE = ["", "", "", "---", "```", "|---|---|", "<!-- c -->", "<!--", "~~~"]
lines = st.builds("{}{}".format, st.sampled_from(STARTS), st.sampled_from(WORDS)) | st.sampled_from(BARE)
bodies = st.lists(lines, max_size=14).map(lambda found: "".join(line + "\n" for line in ["# Day", "", *found]))


def read(data):
    """What the memory gets from a note, less the line numbers."""
    note = notes.parse(NOTE, data)
    blocks = note.statements()
    return [(key, block.date, block.headings) for key, block in blocks.items()], LABEL.run(note, blocks.values())


@settings(max_examples=400)
@given(bodies, savings)
def test_a_note_says_the_same_however_it_is_saved(text, saving):
    assert read(SAVINGS[saving](text)) == read(text.encode())


@given(bodies)
def test_a_note_says_the_same_with_decomposed_accents_and_no_break_spaces(text):
    assert read(unicodedata.normalize("NFD", text).replace(" ", "\xa0").encode()) == read(text.encode())


@given(bodies, st.sampled_from(["---\ntitle: x\n---\n", "\n\n", "<!-- c -->\n"]))
def test_what_is_put_above_a_note_only_moves_its_lines(text, above):
    before, after = (notes.parse(NOTE, data.encode()).statements() for data in (text, above + text))
    shift = above.count("\n")
    assert {key: block.line + shift for key, block in before.items()} == {k: b.line for k, b in after.items()}


@settings(max_examples=400)
@given(pieces(*"-*>#`~|\n\n\n\r\t a", "    ", "1.", "```", "---", "<!--", "-->", "Fact:", "\x0c", "\u2028", most=40))
def test_blocks_are_in_order_and_hold_the_lines_that_they_name(text):
    blocks, rows = notes.parse(NOTE, text.encode()).blocks, text.split("\n")
    assert [block.line for block in blocks] == sorted(block.line for block in blocks)
    for block in blocks:
        assert 1 <= block.line <= block.end <= len(rows)
        assert "".join(block.source.split()) in "".join("".join(rows[block.line - 1 : block.end]).split())


@given(st.sampled_from(["> ", "- ", "> - ", "1. "]), st.integers(1, 200))
def test_no_depth_loses_a_word(mark, depth):
    blocks = notes.parse(NOTE, f"{mark * depth}deep\n\n- Fact: after\n".encode()).blocks
    assert [(block.line, block.text.split()[-1]) for block in blocks] == [(1, "deep"), (3, "after")]


# Frontmatter

keys = st.sampled_from(["project", "tags", "date", "title", "x_y"])
texts = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=12) | st.sampled_from(
    ["no", "null", "1.10", "2026-02-18", "0x1f", "12:30", "a: b", "# c", "*x", "- y", "“q”", "a, “q”"]
)
tables = st.dictionaries(keys, texts | st.lists(texts, max_size=3), min_size=1)
ENTRY = "---\nkind: fact\nsubject: café:hours\ntags: [a, b]  # mine\nvalid_from: 2026-01-01\nextra: 1\n---\nAt 8.\n"
noise = pieces(*":-[]{},\"'#&*!|>%@`?\\\n\n\t\0\x85 a", "key: ", "kind: fact\n", "<<", "!!set ", "&a ", "*a", most=20)


@settings(max_examples=300)
@given(tables, st.sampled_from([None, '"', "'"]), st.sampled_from([False, None]), st.sampled_from([2, 4]))
def test_frontmatter_is_read_as_any_yaml_writer_meant_it(fields, quote, flow, indent):
    written = yaml.safe_dump(fields, default_style=quote, default_flow_style=flow, indent=indent)
    assert header.load(written.splitlines()) == fields


@settings(max_examples=300)
@given(texts | st.text())
def test_any_text_can_be_written_as_a_value(text):
    written = [f"one: {header.scalar(text)}", f"many: [{header.scalar(text, in_list=True)}, x]"]
    assert header.load(written) == header.load_yaml(written) == {"one": text, "many": [text, "x"]}


@settings(max_examples=500)
@given(noise)
def test_any_frontmatter_is_read_or_refused_at_a_line_that_it_has(head):
    data = f"---\n{head}\n---\ntext\n".encode()
    try:
        assert entryfile.parse("a.md", data).entry.kind == "fact"
    except Unreadable as error:
        assert 1 <= error.line <= data.count(b"\n") and "\n" not in str(error)
    assert all(problem.line <= data.count(b"\n") for problem in notes.parse(NOTE, data).problems)


@given(savings, st.sampled_from(["status", "project", "tags", "text"]))
def test_an_entry_is_read_and_changed_in_the_form_that_it_was_saved_in(saving, field):
    clean, saved = ENTRY.encode(), SAVINGS[saving](ENTRY)
    entry = entryfile.parse("a.md", clean).entry
    assert entryfile.parse("a.md", saved).entry == entry
    new = replace(entry, **{field: {"status": "retracted", "tags": ("c",)}.get(field, "Zoë")})
    changed = entryfile.update(saved, new)
    assert entryfile.parse("a.md", changed).entry == new
    if saving in ("bom", "crlf", "cr", "utf-16", "utf-16 big-endian", "utf-32"):
        assert changed == SAVINGS[saving](entryfile.update(clean, new).decode())


# Dates

days = st.dates(date(1900, 1, 1), date(2099, 12, 31))
IN_WORDS = [
    "{0:%Y-%m-%d}", "{0:%Y/%m/%d}", "{0:%Y.%m.%d}", "{0.year}-{0.month}-{0.day}", "{0.day} {0:%B %Y}",
    "{0:%b}. {0.day}, {0.year}", "{0:%A, %B} {0.day}th, {0.year}", "{0.year}年{0.month}月{0.day}日",
]  # fmt: skip
TYPESET = [str, str.upper, lambda text: text.replace("-", "‑").replace(" ", "\xa0")]
almost_dates = pieces(*"-/.:T Z+0", "2026", "02", "30", "9999", "12", "W01", "may", "٢٠٢٦", "²", "ſept", "年", most=9)


@settings(max_examples=300)
@given(days, st.sampled_from(IN_WORDS), st.sampled_from(TYPESET))
def test_a_day_is_read_however_it_is_written(day, form, typeset):
    written = typeset(form.format(day))
    assert dates.parse(written) == dates.from_heading(f"Standup, {written}") == day.isoformat()
    assert dates.from_heading(f"Plan for {form.replace('%A, ', '').format(day)}") is None


@given(days, st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "log-%Y%m%d-x", "%Y_%m_%d", "%Y-%m/%d"]), days)
def test_a_path_gives_its_day_and_not_that_of_a_conflict(day, form, other):
    name = f"memory/{day.strftime(form)}"
    assert dates.from_path(f"{name}.md") == dates.from_path(f"{name} (conflicted copy {other}).md") == str(day)


@given(days, st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d"]))
def test_an_order_that_cannot_be_told_is_not_guessed(day, form):
    assert dates.parse(day.strftime(form)) is None


@given(st.lists(st.tuples(st.datetimes(), st.integers(-720, 840)), min_size=2, max_size=2))
def test_times_keep_their_own_day_and_compare_as_instants(pairs):
    first, second = (time.replace(tzinfo=timezone(timedelta(minutes=offset))) for time, offset in pairs)
    a, b = dates.parse(str(first)), dates.parse(second.isoformat())
    assert (a[:10], dates.compare(a, b)) == (str(first.date()), (first > second) - (first < second))


@settings(max_examples=600)
@given(almost_dates | st.text())
def test_whatever_is_taken_for_a_date_is_one(text):
    for found in filter(None, (dates.parse(text), dates.from_path(text), dates.from_heading(text))):
        assert dates.parse(found) == found and dates.compare(found, found) == 0
        assert dates.ordinal(found) == datetime.fromisoformat(found).toordinal()


@given(days, st.sampled_from(IN_WORDS[:2] + IN_WORDS[3:]), days)
def test_a_question_that_names_a_day_is_about_that_day(day, form, today):
    found = periods.find(f"what broke on {form.format(day)}?", today, today)
    assert (found.first, found.last, found.rest.startswith("what broke")) == (day, day, True)


# Queries

LINES = [
    "blue green rollout",
    "green kayak paint",
    "Zoë rewrote getHead",
    "部署工具 蓝绿发布",
    "новый созвон",
    "port 5433",
]
asked = st.lists(st.sampled_from(" ".join(LINES).split()), min_size=1, max_size=4)
SYNTAX = [*"()[]{}:^~*?\\/!&|<>=,;'`", " -", " +", "\t", "\n", "\xa0", "\0", " AND ", " OR ", " NOT "]
on_one_index = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def found(labelled):
    for number, line in enumerate(LINES):
        labelled.write(f"memory/n{number}.md", line + "\n")
    memory = labelled.memory
    return lambda text, mode="search": {hit.text for hit in getattr(memory, mode)(text, count_access=False)}


@on_one_index
@given(asked, st.sampled_from(SYNTAX), st.sampled_from(["", "qqqzzz", "灰度"]))
@example(["blue"], "\0", "灰度")
def test_any_word_may_match_and_no_mark_is_an_operator(found, words, mark, stranger):
    wanted = {line for line in LINES if set(words) & set(line.split())}
    assert found(f"{mark} ".join(["", *words, stranger])) == wanted


@on_one_index
@given(asked, st.sampled_from([str.upper, str.lower, lambda text: unicodedata.normalize("NFD", text)]))
@example(["новый"], lambda text: unicodedata.normalize("NFD", text))
def test_case_and_the_form_of_accents_make_no_difference(found, words, retyped):
    assert found(retyped(" ".join(words))) == found(" ".join(words))


@on_one_index
@given(st.sampled_from(LINES), st.integers(0, 1), st.sampled_from(['""', "“”", "„“", "«»", "「」"]), asked)
def test_a_phrase_must_match_in_any_quotes(found, line, start, quotes, others):
    phrase = " ".join(line.split()[start : start + 2])
    assert found(f"{quotes[0]}{phrase}{quotes[1]} {' '.join(others)}") == {one for one in LINES if phrase in one}


@on_one_index
@given(pieces(*SYNTAX, *'"“”', "last week", "in 9999", "may 31", "Zoë", "\ud800", "x" * 300, most=6, between=" "))
def test_no_question_is_a_syntax_error(found, text):
    assert found(text, "query") <= set(LINES)
