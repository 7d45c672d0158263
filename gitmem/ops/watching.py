"""`watch`: rounds that bring the caches up to date, after a change and every so often."""

import fcntl
import math
import os
import sqlite3
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from gitmem.core.problems import GitmemError, Progress
from gitmem.core.settings import SETTINGS
from gitmem.core.text import count, digest
from gitmem.index.catalog import Catalog
from gitmem.index.recovery import with_catalog
from gitmem.ops import embedding, footprint, health, lookup, opening, transcripts, watched
from gitmem.ops.forgotten import Forgotten
from gitmem.ops.summary import summarise
from gitmem.store.workspace import Workspace

QUIET_SECONDS, LONGEST_SECONDS = 0.2, 2.0  # a round waits for a pause in the changes, but not for ever
DEAF_SWEEP_SECONDS = 5.0
SLICE = 2 * embedding.BATCH  # texts that are embedded before the index gets its turn again
NAMED_PATHS = 20


class Options(NamedTuple):
    sweep: float
    commit_after: float | None  # None commits nothing
    use_endpoint: bool


class Event(NamedTuple):
    event: str
    message: str
    details: Mapping[str, object] = {}


def watch(
    start: Path, options: Options, describe: Callable[[BaseException], str], progress: Progress
) -> Generator[Event, None, None]:
    """Until it is interrupted. `describe` puts an unexpected error into a line."""
    with opening.opened(start) as workspace:
        lock = workspace.repo.git_dir / "gitmem" / f"watch-{digest(workspace.name, size=8)}"
    with _alone(lock, workspace.root), closing(watched.Ear()) as ear:
        yield from _Watcher(workspace, options, ear, describe, progress).run()


@contextmanager
def _alone(lock: Path, root: Path) -> Iterator[None]:
    """The lock is not in `.memory/`, which may be deleted at any time."""
    lock.parent.mkdir(exist_ok=True)
    with open(lock, "a+") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise GitmemError(f"{root} is being watched already, by process {lock.read_text() or '?'}") from None
        stream.truncate(0)
        print(os.getpid(), end="", file=stream, flush=True)
        yield


class _Watcher:
    def __init__(
        self,
        workspace: Workspace,
        options: Options,
        ear: watched.Ear,
        describe: Callable[[BaseException], str],
        progress: Progress,
    ) -> None:
        self.root, self.git_dir = workspace.root, workspace.repo.git_dir
        self.options, self.ear, self.describe, self.progress = options, ear, describe, progress
        self.forgotten = None if options.commit_after is None else Forgotten(options.commit_after)
        self.indexed: dict[str, str | None] | None = None  # each file's digest
        self.lacks_vectors, self.has_backlog = True, False
        self.said: dict[str, set[str]] = {}  # by step, so that a fault is told once for as long as it lasts

    def run(self) -> Iterator[Event]:
        first, last, swept = math.inf, math.inf, -math.inf  # the times of the changes that wait, and of the last round
        while True:
            now = time.monotonic()
            sweep = min(self.options.sweep, DEAF_SWEEP_SECONDS if self.ear.is_deaf else math.inf)
            if now >= min(last + QUIET_SECONDS, first + LONGEST_SECONDS, swept + sweep):
                yield from self._round()
                first, last, swept = math.inf, math.inf, time.monotonic()
            elif self.forgotten and self.forgotten.due and now >= self.forgotten.due:
                self.forgotten.due = None
                yield from self._step(self._commit)
            elif self.has_backlog:
                self.has_backlog = False
                yield from self._step(self._embed)
            if self.ear.hears():
                last = time.monotonic()
                first = min(first, last)

    def _round(self) -> Iterator[Event]:
        if not self.git_dir.is_dir():  # the workspace alone may only be missing from the branch that is checked out
            raise GitmemError(f"the repository of {self.root} is gone")
        # Listening comes first, so that whatever the index misses is heard.
        for step in (self._listen, self._read_transcripts, self._index, health.follow_head, self._commit, self._embed):
            yield from self._step(step)
        footprint.give_back()

    def _step(self, step: Callable[[Workspace], Event | None]) -> Iterator[Event]:
        """On the workspace as its settings are now. One step's failure does not hold up the others."""
        faults: list[Event] = []
        done, stage = None, "opening"
        try:
            if not (self.root / SETTINGS).is_file():
                raise GitmemError(f"{SETTINGS} is gone; waiting for it to come back")
            with opening.opened(self.root, lambda text: faults.append(Event("warning", text)), self.progress) as found:
                self.said.pop(stage, None)
                stage = step.__name__
                done = step(found)
        except (GitmemError, sqlite3.Error) as error:
            faults.append(Event("error", str(error)))
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic of tantivy's is no Exception
            faults.append(Event("error", self.describe(error)))
        known = set[str]().union(*self.said.values())
        self.said[stage] = {fault.message for fault in faults}
        yield from {fault.message: fault for fault in faults if fault.message not in known}.values()
        yield from [done] if done else []

    def _listen(self, workspace: Workspace) -> None:
        for _ in range(3):  # a folder can come or go between the look and the start of the watch
            places = watched.places(workspace)
            try:
                if not self.ear.turn_to(places):
                    return
            except FileNotFoundError:
                continue
            except (OSError, RuntimeError) as error:
                cause = str(error).partition(" about ")[0]  # the rest names a folder, and another each time
                every = min(self.options.sweep, DEAF_SWEEP_SECONDS)
                workspace.warn(f"the system reports no changes ({cause}), so files are checked every {every:g} s")
                return

    def _read_transcripts(self, workspace: Workspace) -> None:
        transcripts.catch_up(workspace)

    def _index(self, workspace: Workspace) -> Event | None:
        def digests(catalog: Catalog) -> dict[str, str | None]:
            lookup.warn_of_unread_files(catalog)
            return dict(catalog.db.execute("SELECT path, digest FROM files WHERE role != 'ledger'"))

        before, self.indexed = self.indexed, (now := with_catalog(workspace, digests, thorough=True))
        if before is None:
            return Event("ready", f"watching {count(len(now), 'file')} for {self.root}", {"files": len(now)})
        if not (paths := sorted({path for path, _ in before.items() ^ now.items()})):
            return None
        self.lacks_vectors = True
        return Event("indexed", f"indexed {_named(paths)}", {"files": len(paths), "paths": paths[:NAMED_PATHS]})

    def _commit(self, workspace: Workspace) -> Event | None:
        if not self.forgotten:
            return None
        paths, report = self.forgotten.commit(workspace)
        for problem in report.problems:
            workspace.warn(str(problem))
        if not report.commit:
            return None
        message = ": ".join(filter(None, [f"committed {_named(paths)} as {report.commit[:7]}", summarise(report)]))
        return Event("committed", message, {"commit": report.commit, "paths": paths, "learned": len(report.learned)})

    def _embed(self, workspace: Workspace) -> Event | None:
        self.has_backlog, allowed = False, self.options.use_endpoint
        if not allowed and (endpoint := embedding.endpoint_in_use(workspace)):
            workspace.warn(f"new text gets no vectors from {endpoint}; --use-endpoint allows sending it there")
        if not (self.lacks_vectors and (done := embedding.top_up(workspace, SLICE, use_endpoint=allowed))):
            return None
        embedded, pending = done
        self.lacks_vectors = self.has_backlog = bool(embedded and pending)  # texts that are refused stay pending
        if not embedded:
            return None
        message = f"embedded {count(embedded, 'text')}" + (f", {pending:,} to go" if pending else "")
        return Event("embedded", message, {"texts": embedded, "pending": pending})


def _named(paths: list[str]) -> str:
    return paths[0] if len(paths) == 1 else count(len(paths), "file")
