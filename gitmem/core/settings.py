"""The committed settings, `.gitmem.toml`, and which files they make part of the memory."""

from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple

from gitmem.core import collections, toml
from gitmem.core.collections import About, Collection
from gitmem.core.problems import Problem
from gitmem.core.toml import Table

SETTINGS = ".gitmem.toml"
FORMAT = 1
ROOTS = ("bank/entries", "bank/ledger")
NOTE_GLOBS = ("**/*.[mM][dD]", "**/*.[mM][aA][rR][kK][dD][oO][wW][nN]")  # for git, as `Settings.role` has it
FUSIONS = ("signals", "rrf", "weighted")
REFUSALS = ("never", "push", "commit")  # `hooks/run` reads these too
Role = Literal["note", "entry", "ledger"]


class Settings(NamedTuple):
    notes: tuple[str, ...] = ("memory",)  # "" is the workspace itself
    exclude: tuple[str, ...] = ()
    offline: bool = True
    problems: tuple[Problem, ...] = ()
    memory_block: bool = True
    block_characters: int = 4_000
    memory_characters: int = 16_000  # with the block, that is the 20,000 at which OpenClaw cuts a file
    consolidate_on_push: bool = True
    collections: tuple[Collection, ...] = ()
    folders: tuple[tuple[str, About], ...] = ()  # what is said about each
    chunk_characters: int = 1_000  # about what fits the window of a small embedding model
    chunk_overlap: int = 150
    fusion: str = "signals"
    vector_weight: float = 0.7  # for the fusion "weighted"
    rerank: bool = True
    refuse: str = "never"  # what is refused if it brings a credential; "commit" includes the push
    allow: tuple[str, ...] = ()  # the codes of false alarms

    def excludes(self, path: str) -> bool:
        return any(fnmatchcase(path, pattern) or path.startswith(pattern + "/") for pattern in self.exclude)

    def role(self, path: str) -> Role | None:
        if "/." in path:
            return None
        if path.startswith("bank/ledger/"):
            return "ledger"
        if not path.lower().endswith((".md", ".markdown")):
            return None
        if path.startswith("bank/"):
            return "entry" if path.startswith("bank/entries/") else None
        if path in ("AGENTS.md", "DREAMS.md") or self.excludes(path):
            return None
        for folder in self.notes:
            start = folder and folder + "/"
            # OpenClaw's dreaming writes its own digests of the notes there.
            if path.startswith(start) and not path.startswith((start + ".", start + "dreaming/")):
                return "note"
        return "note" if path == "MEMORY.md" else None


def parse(data: bytes) -> Settings:
    table = toml.load(SETTINGS, data)
    if (stated := table.take("format", FORMAT, "a number")) != FORMAT:
        message = f"this workspace has format {stated}, and this gitmem reads format {FORMAT}; upgrade gitmem"
        raise table.error("format", message)
    folders = []
    for folder in table.take("notes", ["memory"], 'a list of folders, such as ["memory"]'):
        parts = [part for part in folder.replace("\\", "/").split("/") if part not in ("", ".")]
        if folder.startswith(("/", "~")) or {"..", ".git", ".memory"} & set(parts) or not folder.isprintable():
            raise table.error("notes", f"{folder!r} is not a folder inside the workspace")
        folders.append("/".join(parts))
    exclude = table.take("exclude", [], 'a list of patterns, such as ["memory/drafts"]')
    extract, views, push, search, named = map(table.table, ("extract", "views", "push", "search", "collections"))
    chosen = {
        "offline": extract.take("offline", True, "true or false"),
        "memory_block": views.take("memory_block", True, "true or false"),
        "consolidate_on_push": push.take("consolidate", True, "true or false"),
        "block_characters": _number(views, "block_characters", 1),
        "memory_characters": _number(views, "memory_characters", 1),
        "collections": tuple(collections.parse(named, name) for name in list(named.values)),
        "folders": _described(table.table("context")),
        **_search(search),
        **_secrets(table.table("secrets")),
    }
    patterns = tuple(pattern.replace("\\", "/").removeprefix("./").rstrip("/") for pattern in exclude)
    return Settings(tuple(folders), patterns, problems=tuple(table.unknown()), **chosen)


def _search(table: Table) -> dict[str, Any]:
    size = _number(table, "chunk_characters", 100, 20_000)
    table.values.setdefault("chunk_overlap", size * 15 // 100)
    if (fusion := table.take("fusion", Settings().fusion, "a text")) not in FUSIONS:
        raise table.error("fusion", f"`fusion` must be one of {', '.join(FUSIONS)}")
    return {
        "chunk_characters": size,
        "chunk_overlap": _number(table, "chunk_overlap", 0, size // 2),
        "fusion": fusion,
        "vector_weight": _number(table, "vector_weight", 0, 1),
        "rerank": table.take("rerank", True, "true or false"),
    }


def _secrets(table: Table) -> dict[str, Any]:
    shape = '"never", "push" or "commit"'
    if (refuse := table.take("refuse", "never", shape)) not in REFUSALS:
        raise table.error("refuse", f"`refuse` must be {shape}")
    return {"refuse": refuse, "allow": tuple(table.take("allow", [], 'a list of codes, such as ["5b80e2c7"]'))}


def _number(table: Table, key: str, least: int, most: int | None = None) -> Any:
    default = getattr(Settings(), key)
    value = table.take(key, default, "a number" if isinstance(default, float) else "a whole number")
    if not least <= value <= (most or value):
        raise table.error(key, f"`{key}` must be at least {least}" + (f" and at most {most:,}" if most else ""))
    return value


def _described(table: Table) -> tuple[tuple[str, About], ...]:
    found = []
    for folder, value in list(table.values.items()):
        is_table = isinstance(value, dict)
        about = collections.about(table.table(folder)) if is_table else About(table.take(folder, "", "a text"))
        parts = (part for part in folder.replace("\\", "/").split("/") if part not in ("", "."))
        found.append(("/".join(parts), about))
    return tuple(found)
