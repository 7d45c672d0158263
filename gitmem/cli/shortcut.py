"""The usual forms of `search`, `log` and `brief`, without click, whose import would be a sixth of their time.

Whatever is not plainly one of these forms is left to click, and so is every mistake.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import gitmem
from gitmem.cli.terminal import Terminal

_FORMATS = {"search": ("--json", "--files", "--md"), "log": ("--json",), "brief": ("--json",)}


class Call(NamedTuple):
    command: str
    folder: Path
    words: list[str]
    limit: int | None
    format: str | None


def read(args: Sequence[str]) -> Call | None:
    command, folder, words, limit, shape = "", "", [], None, None
    rest = iter(args)
    for arg in rest:
        if arg == "-C" and not folder and (given := next(rest, "")):
            folder = given
        elif not command and arg in _FORMATS:
            command = arg
        elif command and not arg.startswith("-"):
            words.append(arg)
        elif command and arg in _FORMATS[command] and not shape:
            shape = arg
        elif command and arg in ("-n", "--limit") and (number := _number(next(rest, ""))):
            limit = number
        else:
            return None
    is_whole = not (words or limit) if command == "brief" else words or command == "log"
    return Call(command, Path(folder), words, limit, shape) if is_whole else None


def _number(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def run(call: Call, terminal: Terminal) -> None:
    from gitmem.cli import answers

    memory = gitmem.Memory(call.folder, on_warning=terminal.warn, on_progress=terminal.progress)
    as_json = call.format == "--json"
    if call.command == "brief":
        answers.brief(memory.brief(), as_json)
    elif call.command == "log":
        answers.log(memory, terminal.warn, call.words, call.limit, as_json)
    else:
        found = memory.search(" ".join(call.words), limit=call.limit or answers.HITS)
        answers.hits(found, terminal.warn, as_json=as_json, files=call.format == "--files", md=call.format == "--md")
