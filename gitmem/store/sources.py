"""Which files are searched, and in which collection: the memory itself, and the folders that settings add."""

import os
from typing import TYPE_CHECKING

from gitmem.core import collections
from gitmem.core.collections import BANK, BUILT_IN, CORE, CORE_FILES, NOTES, SESSIONS, SESSIONS_FOLDER, Collection
from gitmem.core.problems import GitmemError, Problem
from gitmem.core.settings import ROOTS, SETTINGS
from gitmem.user import config

if TYPE_CHECKING:
    from gitmem.store.workspace import Workspace


class Sources:
    """A file is named by its path in the workspace, or by its absolute path if it is outside."""

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace, self.settings, self._root = workspace, workspace.settings, str(workspace.root)
        self.problems: list[Problem] = []
        self.collections: dict[str, Collection] = {}
        for collection in self.settings.collections:
            self._add(collection, SETTINGS)
        try:
            for collection in self._of_the_user():
                self._add(collection, str(config.file()))
        except (GitmemError, OSError) as error:
            self.problems.append(Problem(str(config.file()), None, f"its collections are left out: {error}"))
        added = (collection for collection in self.collections.values() if collection.folder is not None)
        self.added = sorted(added, key=lambda collection: -len(collection.folder or ""))  # the deepest gets a file

    def _of_the_user(self) -> list[Collection]:
        whole, found = config.read(), []
        tables = whole.table("collections")
        for name in list(tables.values):
            collection = collections.parse(tables, name)
            only = tables.below[-1].take("workspaces", [], "a list of folders")
            if not only or self._root in (os.path.realpath(os.path.expanduser(folder)) for folder in only):
                found.append(collection)
        for section in config.OF_MODELS:  # whoever uses a model checks those
            whole.values.pop(section, None)
        self.problems += whole.unknown()
        return found

    def _add(self, collection: Collection, file: str) -> None:
        """A clone's settings must not make gitmem read, and perhaps send, what is outside its repository."""
        if collection.folder is not None:
            folder = os.path.realpath(os.path.join(self._root, os.path.expanduser(collection.folder)))
            in_repository = f"{folder}/".removeprefix(f"{self.workspace.repo.root}/")
            if file == SETTINGS and (in_repository.startswith("/") or "/." in f"/{in_repository}"):
                cause = f"is hidden or outside the repository; only your own {config.file()} may add it"
            elif folder == "/":
                cause = "is the whole disk"
            else:
                cause = "" if os.path.isdir(folder) or self.workspace.revision else "is no folder"
                collection = collection._replace(folder=f"{folder}/".removeprefix(f"{self._root}/").removesuffix("/"))
            if cause:
                message = f"the collection {collection.name} is left out: {collection.folder or '.'} {cause}"
                self.problems.append(Problem(file, None, message))
                collection = collection._replace(folder=None)
        self.collections[collection.name] = collection

    def names(self) -> list[str]:
        named = (name for name, found in self.collections.items() if name != SESSIONS or found.glob)
        return list(dict.fromkeys([*BUILT_IN, *named, *([SESSIONS] if self.has_sessions() else [])]))

    def has_sessions(self) -> bool:
        return not self.workspace.revision and os.path.isdir(f"{self._root}/{SESSIONS_FOLDER}")

    def require(self, wanted: tuple[str, ...]) -> None:
        """Refuse the name of a collection that is not there."""
        names = self.names() if wanted else []
        if SESSIONS in wanted and SESSIONS not in names:
            if self.workspace.revision:
                raise GitmemError("sessions are never committed, so no revision has them; use --as-of or --until")
            raise GitmemError("no sessions are kept here; opt in with `gitmem transcripts --add claude-code|openclaw`")
        if unknown := [name for name in wanted if name not in names]:
            raise GitmemError(f"there is no collection {unknown[0]!r}; there are {', '.join(names)}")

    def role(self, path: str) -> str | None:
        """As in the settings, or "document" for a file that is searched but makes no entries."""
        return self._own_role(path) or ("document" if self.collection(path) else None)

    def _own_role(self, path: str) -> str | None:
        return None if path.startswith("/") else self.settings.role(path)

    def collection(self, path: str) -> str | None:
        if collections.is_session(path):
            return None if self.workspace.revision else SESSIONS
        role = self._own_role(path)
        if path.startswith("bank/") or (not role and self._is_barred(path)):
            return BANK if role else None
        if path in CORE_FILES:
            return CORE
        found = next((added for added in self.added if added.holds(path)), None)
        if role and not (
            found and any(f"{found.folder}/".startswith(f"{f}/" if f else "") for f in self.settings.notes)
        ):
            return NOTES  # a collection that only lies above the notes does not take them
        return found.name if found else None

    def _is_barred(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self._root}/") if path.startswith("/") else self.settings.excludes(path)

    def roots(self) -> list[str]:
        return [*self.settings.notes, *ROOTS, SESSIONS_FOLDER, *(added.folder or "" for added in self.added)]

    def reaches(self, folder: str) -> bool:
        if folder.startswith(SESSIONS_FOLDER + "/") or self._own_role(folder + "/x.md"):
            return True
        return folder != "bank" and not self._is_barred(folder) and any(added.reaches(folder) for added in self.added)

    def pathspecs(self) -> list[str]:
        """Those in the workspace, from the repository's root."""
        inside = [*CORE_FILES, *(root for root in self.roots() if not root.startswith(("/", SESSIONS_FOLDER)))]
        return [self.workspace.prefix + path or "." for path in inside]

    def version(self) -> str:
        return repr([added[:4] for added in self.added])
