"""A workspace that stays open for a server, and is opened afresh as soon as anything in it changes."""

import os
import time
from contextlib import suppress
from pathlib import Path

from gitmem.core.problems import GitmemError
from gitmem.index import scan
from gitmem.index.recovery import with_catalog
from gitmem.ops import footprint
from gitmem.store import access
from gitmem.store.kept import Kept
from gitmem.store.tripwire import Tripwire
from gitmem.store.workspace import Listener, Workspace, today
from gitmem.user import config

LIFE_SECONDS = 600  # for the few writes that inotify does not report: through a hard link, or a memory map
ROUNDS = 3  # of finding new folders, and looking again at what happened in them before they were covered


class Keeper:
    """For one thread. Where changes cannot be told at once, each call opens the workspace as a command would."""

    def __init__(self, root: Path, listener: Listener, *, shared: bool) -> None:
        self.root, self.listener, self.shared = root, listener, shared
        self._accesses: list[str] = []
        self._workspace: Workspace | None = None
        self._state: tuple[object, ...] = ()
        self._ends = 0.0
        self._tripwire: Tripwire | None = None
        with suppress(OSError):
            self._tripwire = Tripwire()

    def workspace(self) -> Workspace:
        if not self._is_current():
            self._drop()
        self._workspace = self._workspace or self._watched()
        return self._workspace or self._new()

    def count_accesses(self) -> None:
        if self._accesses:
            ids, self._accesses[:] = [*self._accesses], []
            with suppress(OSError, GitmemError):
                access.record(Workspace(self.root, self.listener), ids)

    def close(self) -> None:
        self.count_accesses()
        self._drop()
        self._give_up_tripwire()

    def _is_current(self) -> bool:
        is_quiet = self._tripwire is not None and not self._tripwire.is_tripped()
        return is_quiet and time.monotonic() < self._ends and self._state == _outside_state()

    def _watched(self) -> Workspace | None:
        for _ in range(ROUNDS):
            if not self._tripwire:
                break
            self._tripwire.is_tripped()
            self._state, self._ends = _outside_state(), time.monotonic() + LIFE_SECONDS
            with self._new() as workspace:
                workspace.kept = Kept(self._accesses)
                folders = with_catalog(workspace, lambda catalog: scan.folders(catalog.db))
            footprint.give_back()
            try:
                if self._tripwire.cover(*_places(workspace, folders)):
                    return workspace
            except OSError:
                self._give_up_tripwire()
            workspace.kept.close()
        return None

    def _new(self) -> Workspace:
        return Workspace(self.root, self.listener, shared=self.shared)

    def _drop(self) -> None:
        if self._workspace and self._workspace.kept:
            self._workspace.kept.close()
        self._workspace = None

    def _give_up_tripwire(self) -> None:
        if self._tripwire:
            self._tripwire.close()
        self._tripwire = None


def _outside_state() -> tuple[object, ...]:
    try:
        return today(), scan.stamp(os.stat(config.file()))
    except OSError:
        return (today(),)


def _places(workspace: Workspace, folders: list[str]) -> tuple[set[str], set[str]]:
    """The folders with memory files, and those in which one of them could appear or be renamed."""
    root = workspace.root
    above = {parent for folder in (*workspace.sources.roots(), ".memory/x") for parent in (root / folder).parents}
    return {str(root / folder) for folder in ("", *folders)}, {str(p) for p in above if p.is_relative_to(root)}
