"""`status` and `reindex`."""

from collections import Counter
from pathlib import Path

from gitmem.core.entry import Entry
from gitmem.core.problems import GitmemError, Problem
from gitmem.core.records import record
from gitmem.git import hooks
from gitmem.index import catalog
from gitmem.index.catalog import Catalog
from gitmem.index.passages import Passages
from gitmem.index.recovery import with_catalog
from gitmem.ops import collections, embedding, review, writing
from gitmem.ops.learning import hand_edits, reading
from gitmem.store import committed, files, history, runs, sessions, spare, workers
from gitmem.store.committed import Committed, with_committed
from gitmem.store.database import discard
from gitmem.store.history import with_history
from gitmem.store.workspace import Listener, Workspace

LARGE_INDEX_BYTES = 100_000  # git's index, for about a thousand files


@record
class Status:
    ok: bool  # no problems, and nothing pending
    entries: int  # of any status
    active: int
    notes: int
    pending: int  # committed statements that no extractor has seen, or that a run of the model left over
    pending_notes: tuple[str, ...]
    untracked: tuple[str, ...]  # notes that make entries once they are committed
    ignored: tuple[str, ...]  # notes that git ignores, which can be searched but make no entries
    hooks: bool
    problems: tuple[Problem, ...]
    review: int  # open questions
    consolidated: str | None  # when that last succeeded in this clone
    embedding: str | None  # the model whose vectors are in use
    unembedded: int  # texts of chunks and entries that have no vector from it


def status(workspace: Workspace) -> Status:
    problems = list(workspace.settings.problems)
    try:
        if not workspace.obstacle():
            with writing.turn(workspace):
                workspace.tell_hooks()
    except OSError as error:
        problems.append(Problem(".memory", None, f"cannot be written: {error.strerror}"))
    statuses: Counter[str] = Counter()
    notes, model, unembedded = 0, None, 0
    try:
        statuses, notes, found, passages = with_catalog(workspace, _survey, thorough=True)
        problems += found
        unembedded = len(passages)
        model, unembedded = embedding.backlog(workspace, passages)
    except (GitmemError, OSError) as error:
        problems.append(Problem(".memory", None, str(error)))
    pending, questions, unmodelled = with_committed(workspace, workspace.repo.head(), _open_work)
    backlog, cause = runs.backlog(workspace) if unmodelled else (0, "")
    if cause:
        advice = "to give it up, run `gitmem model --hooks off`"
        problems.append(Problem(".memory/logs", None, f"the model's last run stopped short: {cause}; {advice}"))
    if not (installed := hooks.are_installed(workspace.repo, workspace.name)):
        problems.append(Problem(".git/hooks", None, "commits make no entries without the hooks; run `gitmem init`"))
    problems.sort(key=lambda problem: (problem.path, problem.line or 0))
    waiting = tuple(dict.fromkeys([*pending, *(unmodelled if backlog else ())]))
    untracked, ignored = uncommitted_notes(workspace)
    return Status(
        ok=not problems and not waiting,
        entries=statuses.total(),
        active=statuses["active"],
        notes=notes,
        pending=sum(pending.values()) + backlog,
        pending_notes=waiting,
        untracked=untracked,
        ignored=ignored,
        hooks=installed,
        problems=tuple(problems),
        review=questions,
        consolidated=runs.last_success(workspace),
        embedding=model,
        unembedded=unembedded,
    )


def _open_work(tables: Committed) -> tuple[dict[str, int], int, list[str]]:
    unmodelled = [*(note.path for note in tables.notes_for_model()), *sessions.awaiting(tables.workspace)]
    return unread(tables), len(review.open_in(tables)), unmodelled


def _survey(found: Catalog) -> tuple[Counter[str], int, list[Problem], set[int]]:
    entries, problems = found.entries.all_with_links(), found.problems() + collections.problems(found)
    statuses = Counter(found.resolved(entry).status for entry in entries)
    return statuses, found.count("note"), problems + broken_links(found, entries), Passages(found).all_keys()


def broken_links(found: Catalog, entries: list[Entry]) -> list[Problem]:
    problems = [problem for entry in entries for problem in hand_edits.dangling_links(found.entries, entry)]
    for entry in found.entries.sharing_an_id():
        problems.append(Problem(entry.path, None, f"another file has the id {entry.id} too; delete one's `id` line"))
    return problems


def unread(tables: Committed) -> dict[str, int]:
    """By note, how many committed statements no extractor has seen."""
    pending, counts = tables.pending_notes(), {}
    for done, version in enumerate(pending, 1):
        tables.workspace.progress("Checking notes", done, len(pending))
        counts[version.path] = reading.unread(tables, version)
    return {path: number for path, number in counts.items() if number}


def uncommitted_notes(workspace: Workspace) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The notes that git does not track: those that it would add, and those that it ignores."""

    def notes(ignored: bool) -> tuple[str, ...]:
        paths = (
            p.removeprefix(workspace.prefix) for p in workspace.repo.others(workspace.pathspecs(), ignored=ignored)
        )
        return tuple(files.display_name(path) for path in paths if workspace.settings.role(path) == "note")

    return notes(False), notes(True)


def reindex(workspace: Workspace) -> Status:
    """Everything in `.memory/` is made anew, but for the access counts and the vectors, which depend on no index."""
    workspace.require_writable()
    spare.remove(workspace.root, but=workspace.local)
    for name, file in (("catalog", catalog.FILE), ("committed", committed.FILE), ("history", history.FILE)):
        with workspace.lock(name):
            discard(workspace.local / file)
    warm_up(workspace)
    return status(workspace)


def warm_up(workspace: Workspace) -> None:
    """Fill every cache, so that the next commit, search or log has nothing to wait for."""
    index = workspace.repo.git_dir / "index"
    is_large = index.exists() and index.stat().st_size > LARGE_INDEX_BYTES and workspace.local == workspace.state
    with workers.mapped(_follow_head_in, [workspace.root], int(is_large and workers.available() > 0)) as results:
        with_catalog(workspace, lambda _: None, thorough=True)
        if is_large:
            workspace.progress("Reading the bank", 0, 1)
            next(results)
            workspace.progress("Reading the bank", 1, 1)
    follow_head(workspace)


def _follow_head_in(root: Path) -> None:
    with Workspace(root, Listener()) as workspace:
        follow_head(workspace)


def follow_head(workspace: Workspace) -> None:
    with_history(workspace, lambda _: None)
    with_committed(workspace, workspace.repo.head(), lambda _: None)
