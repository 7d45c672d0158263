"""How deep YAML, JSON and TOML may go, and how wide. Their parsers recurse, so this is checked before they run."""

import re

from gitmem.core.problems import Unreadable

MAX_NESTING = 100
MAX_VALUES = 5_000_000  # each takes some 70 bytes once it is parsed, and can be written in two
TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"
_UP_TO_BRACKET = r'(?s)(?:[^][{}"]++|"(?:[^"\\]++|\\.?)*+"?)*+(?:([\[{])|[]}]|\Z)'


def check_json(text: str, advice: str = "") -> None:
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise Unreadable(None, f"has more than the limit of {MAX_VALUES:,} commas and brackets{advice}")
    check_brackets(text)


def check_brackets(text: str, first_line: int = 1) -> None:
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return
    depth = 0
    for found in re.finditer(_UP_TO_BRACKET, text):
        depth += 1 if found[1] else -1
        if depth > MAX_NESTING:
            raise Unreadable(text.count("\n", 0, found.end()) + first_line, TOO_DEEP)
        if depth < 0:  # the parser will stop here
            return
