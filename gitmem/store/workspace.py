"""A workspace: the folder that holds `.gitmem.toml`, its repository, and its private `.memory/`."""

import errno
import fcntl
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from gitmem.core import settings
from gitmem.core.problems import GitmemError, Progress, Unreadable, Warn
from gitmem.core.settings import ROOTS, SETTINGS, Settings
from gitmem.git import hooks
from gitmem.git.repo import Repo, find_root
from gitmem.store import files, spare

if TYPE_CHECKING:
    from gitmem.store.database import OnDatabase
    from gitmem.store.kept import Kept
    from gitmem.store.sources import Sources

T = TypeVar("T")
D = TypeVar("D", bound="OnDatabase")
LONG_WAIT_SECONDS = 15
_CACHE_LOCKS = ("catalog", "committed", "history", "at")


class Listener(NamedTuple):
    """Where warnings go, and the progress of long work."""

    warn: Warn = lambda message: None
    progress: Progress = lambda what, done, total: None


class Revision(NamedTuple):
    commit: str
    day: str  # stands for today, so that what had not expired yet is still active


def today() -> str:
    return date.today().isoformat()


def locate(start: Path) -> Path:
    """The workspace that `start` is in; or, from elsewhere in a repository, the only one that it has."""
    start = start.resolve()
    if not start.is_dir():
        raise GitmemError(f"{start}: no such folder")
    top = find_root(start)
    for folder in (start, *start.parents):
        if (folder / SETTINGS).is_file():
            return folder
        if folder == top:
            known = [folder / name for name in hooks.workspaces(Repo(folder)) if (folder / name / SETTINGS).is_file()]
            if len(known) == 1:
                return known[0]
            break
    raise GitmemError(f"no workspace at {start}; run `gitmem init` there, or name one with -C")


def read_settings(root: Path) -> Settings:
    try:
        return settings.parse(files.read(root / SETTINGS) or b"")
    except Unreadable as error:
        raise GitmemError(str(error.at(SETTINGS))) from None


def _discreet(warn: Warn) -> Warn:
    """The name of an entry's file has the words of the entry, which may be private."""
    return lambda message: warn(re.sub(r"\S*bank/entries/\S+\.md", "an entry", message))


class Workspace:
    def __init__(self, root: Path, listener: Listener, repo: Repo | None = None, *, shared: bool = False) -> None:
        top = repo.root if repo else find_root(root)
        if top is None:
            raise GitmemError(f"{root} is not in a git repository; run `gitmem init` there")
        self.root = root
        self.repo = repo or Repo(top)
        self.name = root.relative_to(top).as_posix()
        self.prefix = "" if self.name == "." else self.name + "/"  # from the repository's root to this one
        self.settings = read_settings(root)
        self.warn, self.progress = _discreet(listener.warn) if shared else listener.warn, listener.progress
        self.revision: Revision | None = None  # if set, readers follow it instead of the working tree and HEAD
        self.shared = shared  # if set, readers leave out what is private
        self.kept: Kept | None = None
        self._local: Path | None = None
        self._spares: Iterator[Path] | None = None  # set once the caches have left `.memory/`
        self._first_failure: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.repo.close()

    def at(self, revision: Revision, settings: Settings, caches: Path) -> "Workspace":
        """The same workspace as a commit has it, for reading only."""
        then = Workspace(self.root, Listener(self.warn, self.progress), self.repo)
        then.revision, then.settings, then._local = revision, settings, caches
        return then

    @cached_property
    def sources(self) -> "Sources":
        from gitmem.store.sources import Sources  # the hooks have no use for it

        return Sources(self)

    def keep(self, name: str, make: Callable[[], T]) -> T:
        """In a server, it is made once and serves until something changes."""
        return self.kept.get(name, make) if self.kept else make()

    @contextmanager
    def keeping(self, name: str, make: Callable[[], D]) -> Iterator[D]:
        """Likewise, for something with a database. That is closed afterwards, or in a server after a failure."""
        thing, failed = self.kept.opened(name, make) if self.kept else make(), True
        try:
            yield thing
            failed = False
        finally:
            if not self.kept:
                thing.db.close()
            elif failed:
                self.kept.release(name)

    def pathspecs(self) -> list[str]:
        """Every place that can hold a memory file, from the repository's root."""
        return [self.prefix + path or "." for path in (*self.settings.notes, *ROOTS, "MEMORY.md")]

    @property
    def local(self) -> Path:
        """Where the caches are: in `.memory/`, or while that cannot be written, in a spare folder of the user's."""
        if self._local is None:
            folder = files.inside(self.root, ".memory")
            try:
                _set_up(folder)
                self._local = folder
            except OSError as error:
                if not spare.is_unwritable(error):
                    raise
                self.move_caches(error)
        assert self._local
        return self._local

    @property
    def state(self) -> Path:
        """Where counts and logs are, which stay in `.memory/` when the caches leave it."""
        local = self.local
        return self.root / ".memory" if self._spares else local

    def move_caches(self, cause: BaseException) -> None:
        """On to the next spare folder, after a failure to write."""
        home = self.root / ".memory"
        if not self._spares:
            self._spares, self._first_failure = spare.usable(self.root), cause
        if not (folder := next(self._spares, None)):
            raise GitmemError(spare.complaint(home, self._first_failure or cause)) from cause
        if self.kept:
            self.kept.close()
        spare.seed(home, folder)
        self._local = folder / "at" / self.revision.commit if self.revision else folder
        self._local.mkdir(parents=True, exist_ok=True)

    def obstacle(self) -> Path | None:
        """A folder that a writer needs, and that is read-only for this process."""
        needed = (self.root, self.root / ".memory", self.repo.git_dir)
        return next((folder for folder in needed if folder.exists() and not os.access(folder, os.W_OK)), None)

    def require_writable(self) -> None:
        if folder := self.obstacle():
            raise GitmemError(f"{folder} is read-only, so nothing was written; searching and reading still work")

    @contextmanager
    def keeping_caches_in(self, folder: Path) -> Iterator[None]:
        """For a preview, which must leave nothing behind."""
        self._local = folder
        try:
            yield
        finally:
            self._local = None

    def tell_hooks(self) -> None:
        """Write down which paths concern the memory, so that the hooks can pass over other commits in the shell."""
        from gitmem.git import driver

        prefix, *folders = (re.sub(r"([*?\[\\])", r"\\\1", path) for path in (self.prefix, *self.settings.notes))
        paths = [SETTINGS, "MEMORY.md", "bank/entries/**"]
        paths += [f"{folder and folder + '/'}{glob}" for folder in folders for glob in settings.NOTE_GLOBS]
        files.write(self.state / "hook-paths", os.fsencode("".join(f":(glob){prefix}{path}\n" for path in paths)))
        driver.follow(self.repo, self.name, self.settings.notes)

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[None]:
        """The kernel frees it when its holder dies, so it is never stale. Not waiting raises `BlockingIOError`.

        Whoever waits for several takes them in the order sync, write, committed, catalog, history.
        """
        folder = self.local
        if self._spares and name not in _CACHE_LOCKS and os.access(self.state, os.W_OK):
            folder = self.state
        with open(files.inside(folder, f"{name}.lock"), "ab") as stream:
            try:
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if not wait:
                    raise
                self._wait_for(stream.fileno(), name)
            yield

    def _wait_for(self, lock: int, name: str) -> None:
        from threading import Timer

        notice = Timer(LONG_WAIT_SECONDS, self.warn, [f"waiting for another gitmem, which holds .memory/{name}.lock"])
        notice.start()
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
        finally:
            notice.cancel()


def _set_up(folder: Path) -> None:
    """It ignores itself, so that the user's `.gitignore` need not be touched."""
    if not folder.is_dir():
        folder.mkdir(exist_ok=True)
    if not os.access(folder, os.W_OK | os.X_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(folder))
    ignore = files.inside(folder, ".gitignore")
    if not (ignore.exists() and ignore.read_bytes().startswith(b"*\n")):
        ignore.write_bytes(b"*\n")


def hooked_workspaces(repo: Repo, listener: Listener) -> list[Workspace]:
    """Those that the hooks serve and this branch has. One with broken settings is reported and left out."""
    found = []
    for name in hooks.workspaces(repo):
        try:
            if (repo.root / name / SETTINGS).is_file():
                found.append(Workspace(repo.root / name, listener, repo))
        except GitmemError as error:
            listener.warn(f"{error}; notes stay pending until that is fixed")
    return found
