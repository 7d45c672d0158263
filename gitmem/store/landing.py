"""Landing journalled work in a commit, and finishing or undoing what was cut short, while others do the same.

All of it happens under the journal's lock. Nobody waits for git while holding that, since git may be waiting for a hook
that wants it.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

from gitmem.core.problems import GitmemError, Warn
from gitmem.core.records import replace
from gitmem.git import journal, locks, processes
from gitmem.git.journal import Journal
from gitmem.git.repo import Busy, Change, GitError, Repo
from gitmem.store import carrying, files

T = TypeVar("T")
PATIENCE_SECONDS = 10  # what has been in the way for longer is an open editor, or dead


class Overtaken(GitError):
    """Someone else has committed since the work was planned."""


def advance(repo: Repo, entry: Journal, new: str, reason: str, env: Mapping[str, str], warn: Warn) -> None:
    """Move HEAD to a commit that gitmem has built, and bring the index and the working tree along.

    The index goes first. So a git that has locked it stops gitmem before anything has happened, and no commit can come
    between that would take the new files for deleted.
    """
    from gitmem.git import commits  # here, as post-commit seldom needs it

    def move() -> None:
        _give_way(repo)
        rest = _tidy(repo, warn)
        overtaken = Overtaken("another commit was made meanwhile; try again")
        if rest.head != entry.head:
            raise overtaken
        journal.write(repo, replace(entry, leftovers=rest.leftovers))
        try:
            _stage_where_unchanged(repo, entry.changes)
            commits.move_head(repo, entry.head, new, reason, env)
        except GitError as error:
            with suppress(GitError):
                _unstage(repo, entry.changes)
                if isinstance(error, Busy):  # or the journal would be taken for proof that the lock is gitmem's
                    journal.write(repo, replace(rest, committer=processes.UNKNOWN))
            if repo.head() == entry.head:
                raise
            raise overtaken from None

    _patiently(repo, move)
    recover(repo, warn)


def recover(repo: Repo, warn: Warn) -> None:
    """Outside a hook. What cannot be finished now stays in the journal."""

    def tidy() -> None:
        if (entry := journal.read(repo)) and entry.head != repo.head():
            _give_way(repo)  # to its post-commit
        _tidy(repo, warn)

    if journal.file(repo).exists() or locks.present(repo):
        try:
            _patiently(repo, tidy)
        except (GitError, OSError) as error:
            warn(f"the last commit's files are not all in place yet, and the next command tries again: {error}")


def is_abandoned(repo: Repo) -> bool:
    """Whether a commit has come whose files nobody is about to put in place."""
    with suppress(FileNotFoundError):
        if (entry := journal.read(repo)) and entry.head != repo.head():
            running = processes.is_running(entry.committer) if entry.committer else False
            return _age(journal.file(repo)) > PATIENCE_SECONDS if running is None else not running
    return False


def wait_for_commit(repo: Repo) -> None:
    """Work that is planned while a `git commit` is under way would only have to be planned again."""
    _patiently(repo, lambda: _give_way(repo))


@contextmanager
def before_commit(repo: Repo, warn: Warn) -> Iterator[Journal]:
    """For pre-commit. The changes that are added to the journal are staged at the end."""
    me = processes.committer()

    def take_over() -> Journal:
        earlier = journal.read(repo)
        if earlier and earlier.committer == me != processes.UNKNOWN:
            return earlier
        locks.remove_dead(repo, in_pre_commit=True)
        rest = _settle(repo, earlier, warn, unstage=True)[0] if earlier else journal.begun(repo.head())
        journal.withdraw_unstage_order(repo)
        journal.write(repo, rest := replace(rest, committer=me))
        return rest

    def stage() -> None:
        rest = take_over()  # from a commit that began meanwhile, if any did
        journal.write(repo, replace(entry, leftovers=rest.leftovers, owed=rest.owed))
        if entry.changes and journal.uses_real_index(repo):
            journal.leave_unstage_order(repo, entry.changes)
        repo.stage(entry.changes)

    if journal.uses_real_index(repo):  # or else this commit holds git's lock, which the other one needs
        with suppress(Busy):
            wait_for_commit(repo)
    entry = _patiently(repo, take_over)
    yield entry
    _patiently(repo, stage)


def after_commit(repo: Repo, warn: Warn) -> Journal | None:
    """For post-commit. Returns the journal of this commit, if all of it is in there."""
    me = processes.committer()

    def finish() -> Journal | None:
        if not (entry := journal.read(repo)) or entry.committer != me:
            _tidy(repo, warn)
            return None
        paths = [change.path for change in entry.changes]
        with repo.foreseeing_index(paths) if paths and not (entry.leftovers or entry.owed) else nullcontext():
            came = _settle(repo, entry, warn, unstage=True)[1]
        journal.clear(repo)
        return entry if came else None

    return _patiently(repo, finish)


def _patiently(repo: Repo, work: Callable[[], T]) -> T:
    end = time.monotonic() + 3 * PATIENCE_SECONDS
    while True:
        try:
            with journal.lock(repo):
                return work()
        except Busy as busy:
            if _age(busy.sign) > PATIENCE_SECONDS or time.monotonic() > end:
                raise
        time.sleep(0.03)


def _age(file: Path) -> float:
    with suppress(OSError):
        return time.time() - file.lstat().st_mtime
    return 0


def _give_way(repo: Repo) -> None:
    """git refuses a commit if HEAD moves while its hooks run or its editor is open."""
    if (entry := journal.read(repo)) and _is_under_way(entry):
        raise Busy(journal.file(repo), "a `git commit` is under way here; finish it, and try again")


def _is_under_way(entry: Journal) -> bool:
    return bool(entry.committer and processes.is_running(entry.committer))


def _tidy(repo: Repo, warn: Warn) -> Journal:
    """Returns what is still open. The journal of a commit that has not come stays, as it may come yet."""
    for lock in (dead := locks.remove_dead(repo)):
        warn(f"removed {lock.name}, which was left by a git that was killed")
    if not (entry := journal.read(repo)):
        return journal.begun(repo.head())
    if repo.git_dir / "index.lock" in dead and (head := repo.head()) and entry.head in repo.parents(head):
        # `git commit -a` or PATH moves HEAD first, and the index, which was in its lock, would undo that commit.
        _stage_where_unchanged(repo, repo.diff(entry.head, head, []))
    rest, _ = _settle(repo, entry, warn, unstage=entry.head != repo.head() or not _is_under_way(entry))
    if rest.head != entry.head:
        journal.clear(repo)
    elif entry.owed:
        journal.write(repo, replace(entry, owed=[]))
    return rest


def _settle(repo: Repo, entry: Journal, warn: Warn, *, unstage: bool) -> tuple[Journal, bool]:
    """Finish what has landed, and take the rest out of the index. Returns what is still open, and if all has landed."""
    head = repo.head()
    moved, everything = head != entry.head, list(dict.fromkeys(entry.changes + entry.leftovers))
    in_head = repo.blobs(head, [change.path for change in (everything if moved else []) + entry.owed]) if head else {}
    there = {change for change in everything if moved and in_head.get(change.path) == change.after}
    lost = [change for change in everything if change not in there]
    # That a file is not in HEAD does not show that an earlier deletion has landed.
    by_path = {c.path: c for c in [*(c for c in entry.leftovers if c.after), *entry.changes] if c in there}
    landed, owed = list(by_path.values()), _still_owed(repo, entry.owed, in_head, by_path)
    if unstage:
        _unstage(repo, lost)
    carrying.update_index(repo, landed, carrying.check_out(repo, landed, warn))
    is_real = journal.uses_real_index(repo)
    rest = replace(
        journal.begun(head), leftovers=[] if moved and is_real else lost, owed=[] if is_real else owed + landed
    )
    return rest, moved and there.issuperset(entry.changes)


def _still_owed(repo: Repo, owed: list[Change], in_head: dict[str, str], landed: dict[str, Change]) -> list[Change]:
    """Those that HEAD has or has built on. They are staged, where the index is as it was before them."""
    owed = [c for c in owed if c.after in (in_head.get(c.path), landed[c.path].before if c.path in landed else "")]
    _stage_where_unchanged(repo, owed)
    return owed


def _stage_where_unchanged(repo: Repo, changes: list[Change]) -> None:
    staged = repo.blobs(None, [change.path for change in changes])
    repo.stage(change for change in changes if staged.get(change.path) == change.before != change.after)


def _unstage(repo: Repo, changes: list[Change]) -> None:
    """What the working tree has as well stays, as the user may have staged it since."""
    staged = repo.blobs(None, [change.path for change in changes])
    repo.stage(journal.undone([c for c in changes if staged.get(c.path) == c.after and not _is_on_disk(repo, c)]))


def _is_on_disk(repo: Repo, change: Change) -> bool:
    with suppress(GitmemError):
        current = files.read(files.inside(repo.root, change.path))
        if current is None or change.after is None:
            return current is None and change.after is None
        return repo.read(change.after) in (current, current.replace(b"\r\n", b"\n"))
    return False
