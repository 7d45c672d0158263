"""YAML frontmatter: read with every scalar kept a string, and changed line by line."""

import json
import re
from collections.abc import Mapping, Sequence

from gitmem.core.problems import Unreadable

MAX_CHARACTERS = 64_000
MAX_COLLECTIONS = 2_000  # libyaml recurses once for each level, and would overflow the stack

_WORD = r"[^\W_](?:[\w./+-]|[ :](?=\w))*"
_QUOTED = r'"[^"\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]*"'
_ITEM = rf"[^\W_][\w./+-]*|{_QUOTED}"
_SIMPLE_LINE = re.compile(rf"([a-z_]+): (?:({_WORD})|({_QUOTED})|\[((?:{_ITEM})(?:, (?:{_ITEM}))*)\])")
_RETYPED = r"(?i)(?:null|true|false|yes|no|on|off|y|n)$|\d"


def closing_line(lines: Sequence[str]) -> int | None:
    """The index of the line that ends the frontmatter, if the lines open with one."""
    if not lines or lines[0].strip("\ufeff \t\r\n") != "---":
        return None
    return next((n for n in range(1, len(lines)) if lines[n].rstrip() in ("---", "...")), None)


def load(lines: Sequence[str], first_line: int = 2) -> dict[str, object]:
    """The fields in the lines between the two rules."""
    fields: dict[str, object] = {}
    for line in lines:
        # What gitmem writes itself needs no YAML parser, whose import would be a tenth of a commit's time.
        match = _SIMPLE_LINE.fullmatch(line) if len(line) < 1000 else None
        if not match:
            return load_yaml(lines, first_line)
        key, word, quoted, items = match.groups()
        fields[key] = [item.strip('"') for item in re.findall(_ITEM, items)] if items else word or quoted[1:-1]
    return fields


def load_yaml(lines: Sequence[str], first_line: int = 2) -> dict[str, object]:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    text = "\n".join(lines)
    if len(text) > MAX_CHARACTERS or sum(map(text.count, ("[", "{", "- ", "? "))) > MAX_COLLECTIONS:
        raise Unreadable(first_line, "the frontmatter is over the limit of 64,000 characters or 2,000 list items")
    try:
        fields = YAMLHandler().load(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", None) or "nested too deeply"
        line = first_line + min(mark.line if mark else 0, len(lines) - 1)
        raise Unreadable(line, f"the frontmatter is not valid YAML ({cause}); put the value in quotes") from None
    if fields is not None and not isinstance(fields, dict):
        raise Unreadable(first_line, "the frontmatter is not a list of `key: value` lines")
    return {str(key).lower(): value for key, value in (fields or {}).items()}


def scalar(value: str, in_list: bool = False) -> str:
    """The value as any YAML reader will take for this very string."""
    if re.fullmatch(_WORD, value) and not re.match(_RETYPED, value) and not (in_list and re.search("[ :]", value)):
        return value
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
