"""The caches for looking at past commits: a folder in `.memory/at/` for each of the few that were used last."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmem.core import settings
from gitmem.core.problems import GitmemError
from gitmem.core.settings import SETTINGS, Settings
from gitmem.git import history
from gitmem.index import catalog
from gitmem.store import files
from gitmem.store.history import FILE as HISTORY
from gitmem.store.workspace import Revision, Workspace

FOLDER = "at"
KEPT = 3


@contextmanager
def opened(workspace: Workspace, commit: str | None) -> Iterator[Workspace | None]:
    """The workspace as this commit has it, or None if it has none."""
    if commit is None or (then := _settings(workspace, commit)) is None:
        yield None
        return
    with workspace.lock(FOLDER):
        revision = Revision(commit, history.commit_day(workspace.repo, commit))
        yield workspace.at(revision, then, _folder(workspace, commit))


def clear(workspace: Workspace) -> None:
    with workspace.lock(FOLDER):
        shutil.rmtree(files.inside(workspace.local, FOLDER), ignore_errors=True)


def _settings(workspace: Workspace, commit: str) -> Settings | None:
    """Other folders may have held the notes then."""
    path = workspace.prefix + SETTINGS
    if not (blob := workspace.repo.blobs(commit, [path]).get(path)):
        return None
    try:
        return settings.parse(workspace.repo.read(blob) or b"")
    except GitmemError as error:
        workspace.warn(f"at {commit[:7]}, {error}; today's settings are used instead")
        return workspace.settings


def _folder(workspace: Workspace, commit: str) -> Path:
    """Each cache catches up by itself, so starting from another one is far quicker than a build."""
    folder = files.inside(workspace.local, f"{FOLDER}/{commit}")
    if not folder.is_dir():
        folder.parent.mkdir(exist_ok=True)
        others = [other for other in folder.parent.iterdir() if other.is_dir() and not other.is_symlink()]
        if len(others) >= KEPT:
            min(others, key=lambda other: other.stat().st_mtime_ns).rename(folder)
        else:
            folder.mkdir()
            _copy(workspace, "catalog", [catalog.FILE, f"{catalog.FILE}-journal", catalog.FOLDER], folder)
            _copy(workspace, "history", [HISTORY, f"{HISTORY}-journal"], folder)
    os.utime(folder)
    return folder


def _copy(workspace: Workspace, lock: str, names: list[str], folder: Path) -> None:
    with workspace.lock(lock):
        for name in names:
            if (source := files.inside(workspace.local, name)).is_dir():
                shutil.copytree(source, folder / name, symlinks=True)
            elif source.is_file():
                shutil.copyfile(source, folder / name)
