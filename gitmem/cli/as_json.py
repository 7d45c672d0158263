"""Results as JSON. The keys are a public contract: docs/json.md."""

from __future__ import annotations

import json
import re
from dataclasses import is_dataclass
from typing import TYPE_CHECKING, Any

import click

from gitmem.core.entry import Entry

if TYPE_CHECKING:
    from gitmem import Hit, Trace


def emit(value: object, indent: int | None = None) -> None:
    """One line by default. Characters that a terminal would obey, or take for a line end, are escaped."""
    text = json.dumps(value, ensure_ascii=False, default=fields, indent=indent)
    click.echo(
        re.sub("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", lambda m: f"\\u{ord(m[0]):04x}", text).encode()
    )


def fields(value: Any) -> Any:
    if isinstance(value, Entry):
        return {name: None if field is False else field for name, field in vars(value).items()}
    return vars(value) if is_dataclass(value) else str(value)


def hit(found: Hit) -> dict[str, Any]:
    own = {name: value for name, value in vars(found).items() if name != "entry"}
    return own | (fields(found.entry) if found.entry else {})


def trace(found: Trace) -> dict[str, Any]:
    return {**fields(found.entry), "commits": found.commits}
