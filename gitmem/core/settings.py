"""The committed settings, `.gitmem.toml`, and which files they make part of the memory."""

import re
import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal

from gitmem.core.decoding import decode
from gitmem.core.problems import GitmemError, Problem, Unreadable

SETTINGS = ".gitmem.toml"
FORMAT = 1
ROOTS = ("bank/entries", "bank/ledger")
Role = Literal["note", "entry", "ledger"]


@dataclass(frozen=True)
class Settings:
    notes: tuple[str, ...] = ("memory",)  # "" is the workspace itself
    exclude: tuple[str, ...] = ()
    offline: bool = True
    problems: tuple[Problem, ...] = ()
    memory_block: bool = True
    block_characters: int = 4_000
    memory_characters: int = 16_000  # with the block, that is the 20,000 at which OpenClaw cuts a file
    consolidate_on_push: bool = True

    def role(self, path: str) -> Role | None:
        if "/." in path:
            return None
        if path.startswith("bank/ledger/"):
            return "ledger"
        if not path.lower().endswith((".md", ".markdown")):
            return None
        if path.startswith("bank/"):
            return "entry" if path.startswith("bank/entries/") else None
        if path in ("AGENTS.md", "DREAMS.md") or any(
            fnmatchcase(path, p) or path.startswith(p + "/") for p in self.exclude
        ):
            return None
        for folder in self.notes:
            start = folder and folder + "/"
            # OpenClaw's dreaming writes its own digests of the notes there.
            if path.startswith(start) and not path.startswith((start + ".", start + "dreaming/")):
                return "note"
        return "note" if path == "MEMORY.md" else None


def parse(data: bytes) -> Settings:
    try:
        text = decode(SETTINGS, data)[0]
        values = tomllib.loads(text)
    except (Unreadable, tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        raise GitmemError(str(Problem(SETTINGS, int(line[1]) if line else None, f"not valid TOML: {error}"))) from None

    def problem(key: str, message: str) -> Problem:
        found = re.search(rf"^[ \t\[]*{re.escape(key)}\b", text, re.MULTILINE)
        return Problem(SETTINGS, text.count("\n", 0, found.start()) + 1 if found else None, message)

    def take(table: dict[str, Any], key: str, default: Any, shape: str) -> Any:
        value = table.pop(key, default)
        if isinstance(default, list) and isinstance(value, str):
            value = [value]
        if type(value) is not type(default) or (isinstance(value, list) and not all(isinstance(v, str) for v in value)):
            raise GitmemError(str(problem(key, f"`{key}` must be {shape}")))
        return value

    if (stated := take(values, "format", FORMAT, "a number")) != FORMAT:
        message = f"this workspace has format {stated}, and this gitmem reads format {FORMAT}; upgrade gitmem"
        raise GitmemError(str(problem("format", message)))
    folders = []
    for folder in take(values, "notes", ["memory"], 'a list of folders, such as ["memory"]'):
        parts = [part for part in folder.replace("\\", "/").split("/") if part not in ("", ".")]
        if folder.startswith(("/", "~")) or {"..", ".git", ".memory"} & set(parts) or not folder.isprintable():
            raise GitmemError(str(problem("notes", f"{folder!r} is not a folder inside the workspace")))
        folders.append("/".join(parts))
    exclude = take(values, "exclude", [], 'a list of patterns, such as ["memory/drafts"]')
    extract = take(values, "extract", {}, "a table, [extract]")
    offline = take(extract, "offline", True, "true or false")
    views, push = (take(values, name, {}, f"a table, [{name}]") for name in ("views", "push"))
    chosen = {
        "memory_block": take(views, "memory_block", True, "true or false"),
        "consolidate_on_push": take(push, "consolidate", True, "true or false"),
    }
    for key in ("block_characters", "memory_characters"):
        chosen[key] = take(views, key, getattr(Settings, key), "a whole number")
        if chosen[key] < 1:
            raise GitmemError(str(problem(key, f"`{key}` must be at least 1")))
    unknown = tuple(problem(key, f"unknown setting `{key}` was ignored") for key in [*values, *extract, *views, *push])
    return Settings(tuple(folders), tuple(pattern.rstrip("/") for pattern in exclude), offline, unknown, **chosen)
