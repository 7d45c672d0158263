"""Each quick path gives what the full one would."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem.core import markdown, plain_markdown, terms
from gitmem.core.text import one_line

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
