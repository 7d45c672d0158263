"""`init` and `uninstall`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from gitmem.core.problems import GitmemError
from gitmem.core.records import record, replace
from gitmem.core.settings import SETTINGS
from gitmem.core.statefile import STATE, State
from gitmem.git import commits, driver, hooks
from gitmem.git.repo import Change, Repo, find_root
from gitmem.ops import consolidate, health, writing
from gitmem.ops.learning import reading
from gitmem.ops.moving import importing
from gitmem.ops.moving.importing import Import
from gitmem.store import files, landing
from gitmem.store.draft import Draft, Report
from gitmem.store.workspace import Listener, Workspace, read_settings

TEMPLATES = {
    SETTINGS: "gitmem.toml",
    "MEMORY.md": "MEMORY.md",
    "AGENTS.md": "AGENTS.md",
    "bank/README.md": "bank-README.md",
}


@record
class Setup:
    """What `init` did, or would do."""

    root: Path
    written: tuple[str, ...]
    untracked: tuple[str, ...]  # notes that make entries once they are committed
    ignored: tuple[str, ...]  # notes that git ignores, which can be searched but make no entries
    report: Report
    imported: Import | None = None  # if there is a `bank/state.json`


def init(root: Path, listener: Listener, *, dry_run: bool, for_host: bool = False) -> Setup:
    """`for_host` says that an agent gets its instructions in another way than from AGENTS.md."""
    root = root.resolve()
    if root.exists() and not root.is_dir():
        raise GitmemError(f"{root} is not a folder")
    if not str(root).isprintable():
        raise GitmemError(f"{root}: a workspace's path cannot have control characters or invalid UTF-8 in it")
    top = find_root(root)
    outer = (folder for folder in root.parents if top and folder.is_relative_to(top) and (folder / SETTINGS).is_file())
    if not (root / SETTINGS).exists() and (folder := next(outer, None)):
        raise GitmemError(f"{root} is inside the workspace {folder}; run `gitmem init` there")
    if top and top != root and Repo(top).ignores(f"{root.relative_to(top).as_posix()}/{SETTINGS}"):
        raise GitmemError(
            f"the repository at {top} ignores this folder; run `git init` in it first, for one of its own"
        )
    settings = read_settings(root)
    state = _state(root, listener)
    if top is None and dry_run:
        found = (path.relative_to(root).as_posix() for name in settings.notes for path in (root / name).rglob("*"))
        untracked = sorted(files.display_name(path) for path in found if settings.role(path) == "note")
        return Setup(
            root, tuple(_missing(root)), tuple(untracked), (), Report(), importing.estimate(state) if state else None
        )
    if not dry_run:
        root.mkdir(parents=True, exist_ok=True)
    if top is None:
        commits.create_repository(root)
    workspace = Workspace(root, listener)
    with workspace:
        return _preview(workspace, state) if dry_run else _install(workspace, state, for_host)


def uninstall(workspace: Workspace) -> None:
    landing.recover(workspace.repo, workspace.warn)
    driver.uninstall(workspace.repo, workspace.name)
    hooks.uninstall(workspace.repo, workspace.name)


def has_driver(workspace: Workspace) -> bool:
    return driver.is_installed(workspace.repo, workspace.name, workspace.settings.notes)


def install_driver(workspace: Workspace) -> None:
    """It writes only what is missing or outdated."""
    driver.install(workspace.repo, workspace.name, workspace.settings.notes, files.shipped("hooks"))


def _state(root: Path, listener: Listener) -> State | None:
    try:
        found = os.path.lexists(root / STATE)
        return importing.load(files.inside(root, STATE), STATE, listener.progress) if found else None
    except GitmemError as error:
        listener.warn(f"{error}; it was not imported, so mend it and run `gitmem import {STATE}`")
        return None


def _missing(root: Path) -> list[str]:
    return [path for path in TEMPLATES if not os.path.lexists(root / path)]


def _is_new(workspace: Workspace) -> bool:
    """Templates are only for a new workspace: later, a missing one was deleted on purpose."""
    head = workspace.repo.head()
    return not (head and workspace.repo.blobs(head, [workspace.prefix + SETTINGS]))


def _preview(workspace: Workspace, state: State | None) -> Setup:
    with TemporaryDirectory() as folder, workspace.keeping_caches_in(Path(folder)):
        imported = importing.rehearse(workspace, state) if state else None
        report = consolidate.preview(workspace)
    written = _missing(workspace.root) if _is_new(workspace) else []
    return Setup(workspace.root, tuple(written), *health.uncommitted_notes(workspace), report, imported)


def _install(workspace: Workspace, state: State | None, for_host: bool) -> Setup:
    repo, root, prefix = workspace.repo, workspace.root, workspace.prefix
    written, first = [], Report()
    if _is_new(workspace):
        written = _missing(root)
        for path in written:
            files.write(files.inside(root, path), (files.shipped("templates") / TEMPLATES[path]).read_bytes())
        if not (for_host or "AGENTS.md" in written or b"gitmem" in (files.read(root / "AGENTS.md") or b"")):
            workspace.warn(
                "AGENTS.md is yours and was left alone; `gitmem setup HOST` is what tells an agent about gitmem"
            )

        def work(draft: Draft) -> list[Change]:
            paths = [prefix + path for path in dict.fromkeys([SETTINGS, *written]) if not repo.ignores(prefix + path)]
            changes = repo.from_disk(paths)
            reading.read_notes(draft, draft.committed.take(changes)[0])
            return changes

        with writing.turn(workspace):
            first = writing.commit(workspace, "set up the workspace", work)
    for folder in workspace.settings.notes:
        if not os.path.lexists(root / folder):
            files.inside(root, folder).mkdir(parents=True)
    hooks.install(repo, workspace.name, files.shipped("hooks"))
    install_driver(workspace)
    workspace.tell_hooks()
    _mention_tracked_hooks(workspace)
    # First, so that what it covers is not extracted.
    imported = importing.commit(workspace, state, root) if state else None
    report = consolidate.catch_up(workspace)  # no views, as that would edit a MEMORY.md that was only adopted
    health.warm_up(workspace)
    report = replace(report, commit=report.commit or (imported.commit if imported else None) or first.commit)
    return Setup(root, tuple(written), *health.uncommitted_notes(workspace), report, imported)


def _mention_tracked_hooks(workspace: Workspace) -> None:
    repo = workspace.repo
    folder = Path(os.path.normpath(hooks.folder(repo)))
    if folder.is_relative_to(repo.root) and not folder.is_relative_to(repo.git_dir):
        name = folder.relative_to(repo.root).as_posix()
        if repo.run("status", "--porcelain", "--", name):
            workspace.warn(f"the hooks in {name} now call gitmem; they are safe to commit, and do nothing without it")
