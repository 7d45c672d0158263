"""Each quick path gives what the full one would."""

import dataclasses
import random
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem.cli import commands, shortcut
from gitmem.core import markdown, plain_markdown, records, terms, toml
from gitmem.core.text import one_line
from gitmem.store import files

INDENTS = ["", "", "", "", "  ", "  ", "   ", "    ", " ", "      ", "\t"]
MARKERS = ["- ", "- ", "- ", "* ", "+ ", "1. ", "2. ", "10. ", "1) ", "", "", "", "", "-  ", "# ", "## ", "> ", "-"]
TEXTS = ["word {}", "Fact: x{}", "**B{}:** y", "`c{}` z", "• d{}", "12 a{}", "| a{} | b |", "#tag{}", "-5 q{}", "h{} #"]
OTHERS = ["", "", "", "", "---", "```", "```", "```py", "===", "|-|-|", "  ", "~~~", "<!-- c -->", "***", "-", " ```"]


def test_plain_markdown_has_the_blocks_that_mistune_finds():
    rng, plain = random.Random(1), 0
    for _ in range(4000):
        lines = [
            rng.choice(OTHERS) if rng.random() < 0.3 else "".join(map(rng.choice, (INDENTS, MARKERS, TEXTS))).format(n)
            for n in range(rng.randint(1, 7))
        ]
        plain += bool(plain_markdown.section(lines, 0))
        assert markdown.leaves(lines) == markdown.in_full(lines), lines
    assert plain > 500


@settings(max_examples=500, derandomize=True)
@given(st.lists(st.sampled_from([*"abAB19-_.+# \né—", "x" * 127, "HTTP", "get"]), max_size=12).map("".join))
def test_terms_are_the_same_without_the_look_at_the_shape(text):
    assert terms.for_index(text).split() == terms.words(text) + terms.compounds(text) + terms.humps(text)


@settings(max_examples=300, derandomize=True)
@given(st.text("a \t\n\xa0\u2003\x1c\x85\u200b", max_size=6))
def test_one_line(text):
    assert one_line(text) == " ".join(text.split())


TOML_KEYS = ["a = ", "a=", "b_1 = ", " c = ", "a.b = ", "é = ", "1 = ", "", "[a]", "[b]", "[ a ]", "[[a]]", "# x", "a"]
TOML_VALUES = [
    "1",
    "1",
    "true",
    '"x"',
    '["x y"]',
    "[]",
    '""',
    "0",
    "01",
    "1.5",
    '"a#b"',
    '"\\n"',
    '["a", "b"]',
    "",
    '"',
]


def test_plain_settings_are_what_tomllib_reads():
    rng, plain = random.Random(1), 0
    for _ in range(20_000):
        lines = []
        for key in rng.choices(TOML_KEYS, k=rng.randint(1, 3)):
            value = rng.choice(TOML_VALUES) if "=" in key or rng.random() < 0.1 else ""
            lines.append(key + value + rng.choice(["", "", "", " ", " # a = 1", "\x7f", "=", "]"]))
        if (found := toml._plain(text := "\n".join(lines))) is not None:
            plain += 1
            assert repr(found) == repr(tomllib.loads(text)), text
    assert plain > 500
    template = (files.shipped("templates") / "gitmem.toml").read_text()
    assert toml._plain(template) == tomllib.loads(template)


def test_a_record_is_a_frozen_dataclass():
    for decorator in (records.record, dataclasses.dataclass(frozen=True)):

        @decorator
        class Plain:
            a: int
            b: str = "x"

        cls, made = Plain, Plain(1)
        assert (made, hash(made)) == (cls(b="x", a=1), hash((1, "x"))) and made not in (cls(2), (1, "x"))
        assert repr(made).endswith("Plain(a=1, b='x')") and dataclasses.is_dataclass(made) and records.is_record(made)
        assert list(dataclasses.asdict(cls(b="y", a=1)).items()) == [("a", 1), ("b", "y")]
        assert dataclasses.replace(made, b="y") == records.replace(made, b="y") == cls(1, "y")
        with pytest.raises(dataclasses.FrozenInstanceError):
            made.a = 2
        for args, named in ((), {}), ((1, "x", 3), {}), ((1,), {"a": 1}), ((1,), {"c": 1}):
            with pytest.raises(TypeError):
                cls(*args, **named)
        with pytest.raises(TypeError):
            records.replace(made, c=1)


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(
    st.sampled_from([["search"], ["log"], ["-C", "a", "search"], ["-C", "log"]]),
    st.lists(
        st.sampled_from(["x", "y z", "", "log", "-n", "--limit", "3", "0", "--json", "--md", "-C", "-x"]), max_size=5
    ),
)
def test_the_shortcut_reads_arguments_as_click_does(start, rest):
    if call := shortcut.read([*start, *rest]):
        with commands.cli.make_context("gitmem", [*start, *rest]) as top:
            name, command, args = commands.cli.resolve_command(top, [*top._protected_args, *top.args])
            read = command.make_context(name, args, parent=top).params
        assert (call.command, call.folder, call.words) == (
            name,
            top.meta["directory"],
            [*read["query" if name == "search" else "subject"]],
        )
        assert (call.limit or (10 if name == "search" else None)) == read["limit"]
        assert (call.format == "--json", call.format == "--md") == (read["as_json"], read.get("md", False))
