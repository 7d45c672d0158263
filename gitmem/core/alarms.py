"""The credentials that a note or an entry file holds, named so that they can be shown and allowed."""

import re
from contextlib import suppress
from typing import NamedTuple

from gitmem.core import memory_block, secrets
from gitmem.core.decoding import decode
from gitmem.core.entry import ENTRIES
from gitmem.core.notes import CURATED
from gitmem.core.problems import Unreadable
from gitmem.core.text import digest, uncoloured

# `subject: db:password:rotation` is no assignment, and an id is no token.
_NAMES = r"(?m)^(?:id|subject|supersedes|superseded_by|source_path): \S+$"


class Alarm(NamedTuple):
    line: int | None
    message: str
    code: str  # a hash of the value, for `allow` in the settings


def in_file(path: str, data: bytes) -> list[Alarm]:
    """`path` is from the workspace. Raises `Unreadable` for what is not text."""
    text = uncoloured(decode(path, data)[0])
    if path.startswith(ENTRIES):
        head = re.match(r"(?s)\s*---\n.*?\n---\n", text)
        text = re.sub(_NAMES, "", head[0]) + text[head.end() :] if head else text
    found = secrets.find(text)
    own = _generated_lines(data) if found and path == CURATED else set()
    return [
        Alarm(line, f"looks like a credential ({what})", digest("credential", value, size=8))
        for line, what, value in found
        if line not in own
    ]


def _generated_lines(data: bytes) -> set[int]:
    """They repeat entries without their credentials, but cut short and next to a link, which can look like one."""
    with suppress(Unreadable):
        marked = memory_block.read(data)
        return {n + 1 for span in marked.spans for n in span} - {n + 1 for n in marked.foreign()}
    return set()
