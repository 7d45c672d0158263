"""A statement as words and as shapes. Shapes stand in for parts of speech: tense shows in them, and topic does not."""

import re
from functools import lru_cache
from typing import NamedTuple

from gitmem.core import terms

MAX_TOKENS = 80
_TOKEN = re.compile(
    r"""(?x)(?P<CODE>`[^`]{1,200}`) | (?P<URL>https?://[^\s)>]+) | (?P<MAIL>[\w.+-]{1,64}@\w[\w.-]+)
    | (?P<PATH>~?(?:\.{0,2}/[\w.-]+){2,}/?|[A-Za-z_][\w./-]{0,80}\.(?:md|py|[jt]sx?|json|sh|ya?ml|html|txt|csv|toml)\b)
    | (?P<DATE>\d{4}-\d\d-\d\d) | (?P<TIME>\d\d?(?::\d\d)+(?:\ ?[AaPp][Mm]\b)?|\d\d?\ ?[ap]m\b)
    | (?P<IP>\d+\.\d+\.\d+\.\d+) | (?P<VERSION>v\d+(?:\.\d+)+|\d+\.\d+\.\d+) | (?P<REF>\#\d+)
    | (?P<HASH>\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b) | (?P<ID>\d{7,}) | (?P<MONEY>[$€£¥]\ ?\d[\d,.]*[kKMB]?)
    | (?P<PERCENT>\d+(?:\.\d+)?\ ?%) | (?P<RATIO>\d+/\d+) | (?P<DECIMAL>\d+[.,]\d+) | (?P<NUMBER>\d+)
    | (?P<HANDLE>@\w+) | (?P<word>[A-Za-z][A-Za-z0-9_]*(?:['’][a-z]{1,2}\b)?|[À-ԯa-z]+) | \*\* | \S"""
)
_FUNCTION = terms.STOP_WORDS | frozenset(
    """always never not no now only every each must will may might shall still just yet already instead via per until
    without unless otherwise up out off over back first next last today tomorrow yesterday one two three new more
    don't doesn't didn't can't won't isn't it's не нет только всегда теперь""".split()  # noqa: SIM905
)
PAST = frozenset(
    """became began bought broke brought built came caught chose did drew drove fell felt flew forgot found froze gave
    got grew heard held kept knew led left lost made meant met paid ran rang rebuilt reran rewrote said sat saw sent
    slept sold spent spoke stood swept taught thought threw told took went woke won wrote done gone been taken given
    written broken""".split()  # noqa: SIM905
)


class Token(NamedTuple):
    word: str  # in lower case; for a number, a path or the like, the name of its sort
    shape: str
    text: str


def tokens(text: str) -> list[Token]:
    found: list[Token] = []
    for match in _TOKEN.finditer(text, 0, 600):
        if match.lastgroup == "word":
            found.append(_word(match[0]))
        elif match.lastgroup:
            found.append(Token(match.lastgroup, match.lastgroup, match[0]))
        elif match[0] != "\ufe0f":
            mark = {"：": ":", "，": ",", "（": "(", "）": ")", "。": ".", "；": ";", "–": "—"}.get(match[0], match[0])
            found.append(Token(mark, "EMOJI" if mark > "\U0001f000" else mark, match[0]))
    return found[:MAX_TOKENS]


@lru_cache(maxsize=50_000)
def _word(text: str) -> Token:
    word = text.lower().replace("’", "'")
    return Token(word, _shape(text, word), text)


def _shape(text: str, word: str) -> str:
    if word in _FUNCTION:
        return word
    if not word.isascii():
        return "-" + word[-2:]
    if word in PAST or (word.endswith("ed") and len(word) > 3 and not word.endswith("eed")):
        return "-ed"
    if word.endswith("ing") and len(word) > 5:
        return "-ing"
    if not word.isalpha():
        return "'s" if word.endswith("'s") else "NAME"
    if text[0].isupper():
        return "Capital" if text[1:].islower() else "NAME"
    if word.endswith("ly"):
        return "-ly"
    return "-s" if word.endswith("s") and not word.endswith(("ss", "us")) else "word"
