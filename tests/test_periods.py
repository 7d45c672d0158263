from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.core import periods

FRIDAY = date(2026, 4, 17)


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("what did we decide last week?", "2026-04-06", "2026-04-12"),
        ("yesterday's standup", "2026-04-16", "2026-04-16"),
        ("last Friday", "2026-04-10", "2026-04-10"),
        ("last month", "2026-03-01", "2026-03-31"),
        ("in the past two weeks", "2026-04-03", "2026-04-17"),
        ("3 days ago", "2026-04-14", "2026-04-14"),
        ("plans in march", "2026-03-01", "2026-03-31"),
        ("in December", "2025-12-01", "2025-12-31"),
        ("on May 7th, 2023", "2023-05-07", "2023-05-07"),
        ("on 2026-03-02", "2026-03-02", "2026-03-02"),
        ("the last week of August 2023", "2023-08-25", "2023-08-31"),
        ("between November and February", "2025-11-01", "2026-02-28"),
        ("since March", "2026-03-01", "9999-12-31"),
        ("after 2025", "2026-01-01", "9999-12-31"),
        ("before April", "0001-01-01", "2026-03-31"),
        ("in March last year", "2025-03-01", "2025-03-31"),
        ("last April", "2025-04-01", "2025-04-30"),
        ("last winter", "2025-12-01", "2026-02-28"),
        ("in 2025", "2025-01-01", "2025-12-31"),
        ("что было на прошлой неделе", "2026-04-06", "2026-04-12"),
        ("5 марта", "2026-03-05", "2026-03-05"),
        ("昨天做了什么", "2026-04-16", "2026-04-16"),
        ("2025年3月的决定", "2025-03-01", "2025-03-31"),
    ],
)
def test_the_days_that_a_question_names(question, first, last):
    found = periods.find(question, FRIDAY, FRIDAY)
    assert (str(found.first), str(found.last)) == (first, last)


@pytest.mark.parametrize(
    "question",
    ["what did May say", "may we march on", "port 2024", "ADR-2026-03", "memory/2026-03-02.md", "in 2048 blocks",
     "who opens on Tuesday", "2026-02-30", "in April's team", "released 2025.1.3", "done in 2000 ms"],
)  # fmt: skip
def test_what_only_looks_like_a_date(question):
    assert periods.find(question, FRIDAY, FRIDAY) is None


def test_a_month_without_a_year_is_the_last_that_has_notes():
    found = periods.find("what broke in March?", FRIDAY, date(2023, 8, 1))
    assert (found.first, found.rest) == (date(2023, 3, 1), "what broke ?")
    assert found.nearness("2023-03-31") == 1 > found.nearness("2023-04-03") > found.nearness("2023-05-03")


_WORDS = "in last this past since before week years ago may 29 feb 999 0000-01-01 9999-12-31 2024 end of 13月 в İ ſept"


@given(st.lists(st.sampled_from(_WORDS.split()) | st.text(max_size=4), max_size=7).map(" ".join), st.dates())
def test_no_question_is_an_error(question, today):
    found = periods.find(question, today, today)
    assert found is None or 0 <= found.nearness("2026-01-01") <= 1
