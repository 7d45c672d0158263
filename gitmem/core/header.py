"""YAML frontmatter: read with every scalar kept a string, and changed line by line."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from gitmem.core import slips
from gitmem.core.nesting import MAX_NESTING, TOO_DEEP, check_brackets
from gitmem.core.problems import Unreadable

MAX_CHARACTERS = 64_000
_TOO_LONG = f"the frontmatter is longer than the limit of {MAX_CHARACTERS:,} characters"

_WORD = r"[^\W_](?:[\w./+-]++|[ :](?=\w))*+"
_ITEM = r'[^\W_][\w./+-]*+|"[^"\\]*+"'
_SIMPLE_VALUE = rf'({_WORD})|"([^"\\]*+)"|\[((?:(?:{_ITEM})(?:, (?!])|(?=])))++)\]'
_RETYPED = r"(?i)(?:null|true|false|yes|no|on|off|y|n)$|\d"


def closing_line(lines: Sequence[str]) -> int | None:
    """The index of the line that ends the frontmatter, if the lines open with one."""
    if not lines or lines[0].strip("\ufeff \t\r\n") != "---":
        return None
    return next((n for n in range(1, len(lines)) if lines[n].rstrip() in ("---", "...")), None)


def load(lines: Sequence[str], first_line: int = 2) -> dict[str, object]:
    """The fields in the lines between the two rules."""
    _check_size(lines, first_line)
    try:
        return dict(map(simple_field, lines))
    except ValueError:
        return load_yaml(lines, first_line)


def simple_field(line: str) -> tuple[str, object]:
    """What gitmem writes itself needs no YAML parser, whose import would be a tenth of a commit's time.

    Any other line is a `ValueError`.
    """
    if len(line) >= 1000 or not line.isprintable() or not (match := _simple_line().fullmatch(line)):
        raise ValueError(line)
    key, word, quoted, items = match.groups()
    return key, [item.strip('"') for item in re.findall(_ITEM, items)] if items else word or quoted


@cache
def _simple_line() -> re.Pattern[str]:
    return re.compile(f"([a-z_]++): (?:{_SIMPLE_VALUE})")


def load_yaml(lines: Sequence[str], first_line: int = 2) -> dict[str, object]:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    _check_size(lines, first_line)
    text, loader = "\n".join(map(_as_meant, lines)), getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        check_brackets(text, first_line)
        _check_shape(yaml.parse(text, loader), first_line)
        fields = YAMLHandler().load(text, Loader=loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", None) or "a value cannot be read"
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]", text)
        at = min(mark.line if mark else text.count("\n", 0, control.start() if control else 0), len(lines) - 1)
        at -= at > 0 and bool(re.match(r"[\w-]+(?::\S|：)", lines[at - 1]))  # that line only fails with the next
        advice = slips.advice(slips.YAML, lines[at], "" if control else "put the value in quotes")
        raise Unreadable(first_line + at, f"the frontmatter is not valid YAML ({cause}){advice}") from None
    if fields is not None and not isinstance(fields, dict):
        advice = slips.advice(slips.YAML, lines[0])
        raise Unreadable(first_line, f"the frontmatter is not a list of `key: value` lines{advice}")
    return {str(key).lower(): value for key, value in (fields or {}).items()}


def _as_meant(line: str) -> str:
    """Without what an editor makes of the indent, the space after a key, and quotes."""
    line = re.sub(r"^[ \t\xa0]+", lambda indent: indent[0].replace("\xa0", " ").expandtabs(4), line)
    line = re.sub(r"^( *(?:[\w-]+:|-))[\xa0\u3000]+", r"\1 ", line)
    if '"' not in line and not re.search(r"[:\[,-] *'", line):
        quoted = r"(^ *(?:[\w-]+:|-) +|\[ *|, *)[“„‘]([^“”„‘\\]{0,1000}?)[”“’](?= *(?:[],]|$| #))"
        listed = re.match(r" *[\w-]+: +\[", line)
        line = re.sub(quoted, lambda m: f'{m[1]}"{m[2]}"' if listed or _is_whole(m) else m[0], line)
    return line


def _is_whole(value: re.Match[str]) -> bool:
    return value.start() == 0 and value.string[value.end() :].strip()[:1] in ("", "#")


def _check_size(lines: Sequence[str], first_line: int) -> None:
    if len(lines) + sum(map(len, lines)) > MAX_CHARACTERS:
        raise Unreadable(first_line, _TOO_LONG)


def _check_shape(events: Iterable[Any], first_line: int) -> None:
    """libyaml would overflow the stack on deep nesting, and a few lines of aliases can stand for gigabytes."""
    import yaml

    size, anchored = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = size - before
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = len(event.value) or 1
            size += anchored[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            size += anchored.get(event.anchor, 0)
        line = first_line + event.start_mark.line
        if len(opened) > MAX_NESTING:
            raise Unreadable(line, TOO_DEEP)
        if size > MAX_CHARACTERS:
            raise Unreadable(line, f"with its aliases, {_TOO_LONG}")


def scalar(value: str, in_list: bool = False) -> str:
    """The value as any YAML reader will take for this very string."""
    if re.fullmatch(_WORD, value) and not re.match(_RETYPED, value) and not (in_list and re.search("[ :]", value)):
        return value
    import json

    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda m: f"\\u{ord(m[0]):04x}", quoted)


def line_of(lines: Sequence[str], key: str) -> int | None:
    """The index of the line that sets a key; the last one, as that wins."""
    pattern = re.compile(rf"""["']?{key}["']?[ \t]*:(?:\s|$)""", re.IGNORECASE)
    return next((n for n in reversed(range(len(lines))) if pattern.match(lines[n])), None)


def patch(lines: Sequence[str], values: Mapping[str, str | None], order: Sequence[str]) -> list[str]:
    """Set keys to ready YAML values, or remove them for None. Every other line and every comment stays."""
    result = list(lines)
    for key, value in values.items():
        at = line_of(result, key)
        if at is None:
            earlier = [n for name in order[: order.index(key)] if (n := line_of(result, name)) is not None]
            at = end = _end_of_value(result, max(earlier)) if earlier else 0
            comment = ""
        else:
            end = _end_of_value(result, at)
            found = re.fullmatch(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'])*?(\s+#.*)""", result[at][:2000])
            comment = found[1] if found else ""
        kept = [line for line in result[at + 1 : end] if line.lstrip().startswith("#")]
        new = [f"{key}: {value}{comment}"] if value is not None else [comment.strip()] if comment else []
        result[at:end] = new + kept
    return result


def _end_of_value(lines: Sequence[str], start: int) -> int:
    end = start + 1
    for n in range(start + 1, len(lines)):
        if lines[n].strip() and not lines[n].lstrip().startswith("#"):
            if not lines[n].startswith((" ", "\t", "- ", "]")):
                break
            end = n + 1
    return end
