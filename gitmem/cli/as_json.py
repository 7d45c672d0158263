"""Results as JSON. The keys are a public contract: docs/json.md."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from gitmem.cli.printing import echo
from gitmem.core.entry import Entry
from gitmem.core.records import is_record

if TYPE_CHECKING:
    from gitmem import Hit, Trace

_ESCAPED = ("\x7f\x9f", "\u2028\u202e", "\u2066\u2069", "\ud800\udfff")  # ranges


def emit(value: object, indent: int | None = None) -> None:
    """One line by default. Characters that a terminal would obey, or take for a line end, are escaped."""
    text = json.dumps(value, ensure_ascii=False, default=fields, indent=indent)
    for character in set(text) if not text.isascii() or "\x7f" in text else ():
        if any(ends[0] <= character <= ends[1] for ends in _ESCAPED):
            text = text.replace(character, f"\\u{ord(character):04x}")
    echo(text, as_utf8=True)


def fields(value: Any) -> Any:
    if isinstance(value, Entry):
        return {name: None if field is False else field for name, field in vars(value).items()}
    return vars(value) if is_record(value) else str(value)


def hit(found: Hit) -> dict[str, Any]:
    own = {name: value for name, value in vars(found).items() if name != "entry"}
    return own | (fields(found.entry) if found.entry else {})


def trace(found: Trace) -> dict[str, Any]:
    return {**fields(found.entry), "commits": found.commits}
