"""What a hit is part of: the descriptions of the workspace, its collection and each folder above it."""

import os
from pathlib import Path

from gitmem.core.collections import About
from gitmem.core.decoding import decode, with_lf
from gitmem.core.problems import GitmemError, Problem, Unreadable
from gitmem.core.text import shorten
from gitmem.store import files
from gitmem.store.workspace import Workspace

OF_FOLDER, OF_WORKSPACE = "_context.yml", "_meta.yml"
MAX_CHARACTERS = 1_000  # of one description, which comes back with every hit


class Contexts:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.problems: list[Problem] = []
        self._folders: dict[str, list[About]] = {}
        self._found: dict[tuple[str, tuple[str, ...]], tuple[str | None, bool]] = {}

    def of(self, collection: str, *paths: str) -> tuple[str | None, bool]:
        """The descriptions from the top down, a line each; and the nearest word on whether it is authoritative."""
        folders = tuple(path[: path.rfind("/") + 1] for path in paths)
        if (collection, folders) not in self._found:
            self._found[collection, folders] = self._of(collection, folders)
        return self._found[collection, folders]

    def _of(self, collection: str, paths: tuple[str, ...]) -> tuple[str | None, bool]:
        named = self.workspace.sources.collections.get(collection)
        found = [*self._of_folder(""), *([named.about] if named else [])]
        top = len((named.folder or "").split("/")) if named else 1
        for path in paths:
            parts = path.split("/")
            if ".." not in parts and (not path.startswith("/") or top > 1):
                first = top if path.startswith("/") else 1
                found += (about for n in range(first, len(parts)) for about in self._of_folder("/".join(parts[:n])))
        texts = dict.fromkeys(about.description for about in found if about.description.strip())
        marks = [about.authoritative for about in found if about.authoritative is not None]
        return "\n".join(map(_safe, texts)) or None, bool(marks and marks[-1])

    def _of_folder(self, folder: str) -> list[About]:
        if folder not in self._folders:
            paths = [f"{folder}/{OF_FOLDER}"] if folder else [OF_WORKSPACE, OF_FOLDER]
            stated = [about for name, about in self.workspace.settings.folders if name == folder]
            present = (path for path in paths if os.path.lexists(os.path.join(self.workspace.root, path)))
            self._folders[folder] = [*map(self._read, present), *stated]
        return self._folders[folder]

    def _read(self, path: str) -> About:
        try:
            file = files.inside(Path("/") if path.startswith("/") else self.workspace.root, path)
            return _parse(with_lf(decode(path, files.read(file) or b"")[0]).split("\n"))
        except Unreadable as error:
            self.problems.append(Problem(path, error.line, str(error).replace("the frontmatter", "it")))
        except GitmemError:
            self.problems.append(Problem(path, None, files.LINK))
        return About()


def _parse(lines: list[str]) -> About:
    from gitmem.core import header

    fields = header.load_yaml([line if line.rstrip() not in ("---", "...") else "" for line in lines], 1)
    description, mark = fields.get("description", ""), str(fields.get("authoritative", "")).lower()
    if not isinstance(description, str):
        raise Unreadable((header.line_of(lines, "description") or 0) + 1, "`description` must be a text")
    if mark not in ("", "true", "yes", "on", "false", "no", "off"):
        raise Unreadable((header.line_of(lines, "authoritative") or 0) + 1, "`authoritative` must be true or false")
    if fields and not (description or mark):
        raise Unreadable(1, "it has neither `description` nor `authoritative`")
    return About(description, mark in ("true", "yes", "on") if mark else None)


def _safe(description: str) -> str:
    from gitmem.core import secrets

    return shorten(secrets.redact(description), MAX_CHARACTERS)
