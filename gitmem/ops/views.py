"""What consolidation writes for reading: the views, the entity pages, and the block in MEMORY.md."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from gitmem.core import lifecycle, pages
from gitmem.core.problems import GitmemError, Problem
from gitmem.git import commits
from gitmem.git.repo import Change
from gitmem.ops import curated
from gitmem.store import files
from gitmem.store.draft import Draft

_NOT_OURS = "was left alone, as it lacks gitmem's header; rename it to get the generated page"


def refresh(draft: Draft, *, prune: bool = False) -> list[Change]:
    """Call this last, when the draft's entries are final. With `prune`, no page outlasts its entries."""
    if draft.committed.workspace.repo.unfinished():
        return []  # nothing can be committed now, and edits to tracked files would stop `git rebase --continue`
    resolved = (lifecycle.resolved(entry, draft.entries, draft.day) for entry in draft.entries.all())
    active = [entry for entry in resolved if entry.status == "active"]
    wanted = pages.render(entry for entry in active if not entry.private)
    return _changes(draft, wanted, prune) + curated.refresh(draft, active)


def _changes(draft: Draft, wanted: Mapping[str, bytes], prune: bool) -> list[Change]:
    workspace, commit = draft.committed.workspace, draft.committed.commit
    repo, prefix = workspace.repo, workspace.prefix
    places = [prefix + path for path in (*pages.VIEWS.values(), pages.ENTITIES)]
    tracked = {path.removeprefix(prefix): blob for path, blob in (repo.blobs(commit, places) if commit else {}).items()}
    if not prune:
        wanted = {**wanted, **_emptied(draft, tracked.keys() - wanted.keys(), tracked)}
    differing = [path for path, blob in tracked.items() if path not in wanted or not commits.holds(blob, wanted[path])]
    theirs = {path.casefold(): path for path in differing if not _is_generated(draft, tracked[path])}
    todo = []
    for path in sorted({*differing, *(wanted.keys() - tracked.keys())}):
        if not (problem := _obstacle(draft, path, theirs)):
            todo.append(path)
        elif path in wanted:
            draft.problems.append(problem)
    written = [path for path in todo if path in wanted]
    blobs = dict(zip(written, repo.write([wanted[path] for path in written]), strict=True))
    return [Change(prefix + path, tracked.get(path), blobs.get(path)) for path in todo]


def _emptied(draft: Draft, paths: set[str], tracked: Mapping[str, str]) -> dict[str, bytes]:
    """Where there are other clones, a page stays: git stops on a file that one side deleted and the other changed."""
    if not paths or not draft.committed.workspace.repo.run("remote"):
        return {}
    public = pages.entities([entry for entry in draft.entries.all() if not entry.private])
    hidden = pages.entities(draft.entries.all()).keys() - public.keys()  # their names alone would say too much
    return {path: pages.EMPTY for path in paths - hidden if _is_generated(draft, tracked[path])}


def _is_generated(draft: Draft, blob: str) -> bool:
    try:
        return pages.is_generated(draft.committed.read(blob))
    except GitmemError:
        return False


def _obstacle(draft: Draft, path: str, theirs: Mapping[str, str]) -> Problem | None:
    """A file of the user's, committed or not, that writing this path would replace on some disk."""
    root = draft.committed.workspace.root
    folders = [str(folder) for folder in PurePosixPath(path).parents][:-1]
    for name in (path, *folders):
        if name.casefold() in theirs:
            return Problem(files.display_name(theirs[name.casefold()]), None, _NOT_OURS)
    try:
        data = files.read(files.inside(root, path))
    except GitmemError as error:
        return Problem(path, None, f"was not written: {str(error).removeprefix(path + ': ')}")
    if data is None:
        return next((Problem(folder, None, _NOT_OURS) for folder in folders if (root / folder).is_file()), None)
    return None if pages.is_generated(data) else Problem(path, None, _NOT_OURS)
