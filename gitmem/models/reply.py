"""What a model is given, and what it gives back or why it gave nothing."""

from typing import Any, NamedTuple

from gitmem.core.problems import GitmemError
from gitmem.core.secrets import redact
from gitmem.core.text import shorten

MAX_REPLY_BYTES = 2_000_000


class Request(NamedTuple):
    instructions: str
    data: str
    schema: dict[str, Any]  # of the reply, for a model that can be held to one


class Reply(NamedTuple):
    """`fault` says why the text is of no use. The tokens were spent all the same; they are None if nobody counted."""

    text: str
    tokens_in: int | None = None
    tokens_out: int | None = None
    fault: str | None = None
    too_long: bool = False  # so a smaller batch may do


class Unavailable(GitmemError):
    """Another request would fare no better just now."""


class Refused(Unavailable):
    """The fault may be in one of the texts that were sent."""


def quoted(message: object, key: str = "") -> str:
    """Someone else's words, fit for one line of ours."""
    text = str(message)[:2_000]
    return shorten(redact(text.replace(key, "[redacted]") if len(key) > 7 else text), 200)


def tokens(usage: object, *names: str) -> int | None:
    found = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    numbers = [number for number in found if type(number) is int and number >= 0]
    return sum(numbers) if numbers else None
