"""The ledger, and the links between entries."""

from collections.abc import Iterator
from functools import partial

from gitmem.core import ledger
from gitmem.core.entry import Entry
from gitmem.core.problems import GitmemError, Problem
from gitmem.core.text import count, digest
from gitmem.git import history
from gitmem.git.repo import Change
from gitmem.index.catalog import Catalog
from gitmem.index.recovery import with_catalog
from gitmem.ops import consolidate, health, writing
from gitmem.ops.doctor.findings import Finding, Result, found
from gitmem.ops.learning import chains, converging
from gitmem.store import files
from gitmem.store.committed import Committed, with_committed
from gitmem.store.draft import Draft
from gitmem.store.workspace import Workspace, today


def check_ledger(workspace: Workspace) -> Result:
    staged = workspace.repo.blobs(None, [workspace.prefix + ledger.LEDGER])
    paths = [path for path in staged if workspace.settings.role(path.removeprefix(workspace.prefix)) == "ledger"]
    findings: list[Finding] = []
    for done, path in enumerate(paths, 1):
        workspace.progress("Checking the ledger", done, len(paths))
        findings += _of_ledger_file(workspace, path)
    # Without a part of the ledger, extraction could bring back what was deleted on purpose.
    repair = None if any(not finding.repair for finding in findings) else _catch_up
    for path, number in with_committed(workspace, workspace.repo.head(), health.unread).items():
        findings.append(found(path, f"{count(number, 'statement')} committed without being read", repair))
    return f"{count(len(paths), 'file')}, and no note pending", findings


def check_links(workspace: Workspace) -> Result:
    def survey(index: Catalog) -> tuple[int, list[Problem]]:
        entries = index.entries.all()
        return sum(len(entry.supersedes) for entry in entries), health.broken_links(index, entries)

    links, problems = with_catalog(workspace, survey, thorough=True)
    changes = with_committed(workspace, workspace.repo.head(), _what_relinking_changes)
    findings = [found(before.path, _difference(before, after), _relink) for before, after in changes]
    unlinked = {(before.path, i) for before, after in changes for i in before.supersedes if i not in after.supersedes}
    left = (p for p in problems if not any(p.path == path and i in p.message for path, i in unlinked))
    return f"{count(links, 'link')} between entries", [*findings, *map(Finding, left)]


def _of_ledger_file(workspace: Workspace, path: str) -> Iterator[Finding]:
    """A ledger file is named by the hash of its text."""
    shown = files.display_name(path.removeprefix(workspace.prefix))
    data = files.read(files.inside(workspace.repo.root, path))
    if data is None:
        yield found(shown, "is deleted, so entries that were deleted on purpose can come back; restore it with git")
    elif not _is_whole(path, data):
        original = _original(workspace, path)
        if original and _is_remnant(data, original):
            yield found(shown, "is cut short or zeroed", partial(_restore, path, original))
        else:
            yield found(shown, "is not as gitmem wrote it; restore it with git")


def _is_whole(path: str, data: bytes) -> bool:
    return path.endswith("/" + digest(data.decode("utf-8-sig", "replace").replace("\r\n", "\n")))


def _is_remnant(data: bytes, original: bytes) -> bool:
    """It holds nothing of anyone's that restoring it would lose."""
    return len(data) <= len(original) and all(byte in (0, was) for byte, was in zip(data, original, strict=False))


def _original(workspace: Workspace, path: str) -> bytes | None:
    repo = workspace.repo
    blobs = (event.change.after for event in history.events(repo, "HEAD", path)) if repo.head() else ()
    return next((data for blob in blobs if blob and (data := repo.read(blob)) and _is_whole(path, data)), None)


def _restore(path: str, original: bytes, workspace: Workspace) -> None:
    def work(draft: Draft) -> list[Change]:
        before = draft.committed.blob_at(path.removeprefix(workspace.prefix))
        return [Change(path, before[0], blob)] if before and before[0] != blob else []

    _require_idle(workspace)
    with writing.turn(workspace):
        (blob,) = workspace.repo.write([original])
        files.write(files.inside(workspace.repo.root, path), original)
        writing.commit(workspace, "restore a ledger file", work)


def _catch_up(workspace: Workspace) -> None:
    _require_idle(workspace)
    consolidate.catch_up(workspace)


def _mend_links(draft: Draft) -> None:
    chains.repair(draft)
    converging.converge(draft)


def _what_relinking_changes(committed: Committed) -> list[tuple[Entry, Entry]]:
    entries = committed.entries.all()
    _mend_links(Draft(committed, today()))
    return [(entry, after) for entry in entries if (after := committed.entries.at(entry.path) or entry) != entry]


def _difference(before: Entry, after: Entry) -> str:
    if before.supersedes != after.supersedes:
        was, wanted = (", ".join(entry.supersedes) or "nothing" for entry in (before, after))
        return f"supersedes {was}, and should supersede {wanted}"
    if before.status != after.status:
        return f"says that it is {before.status}, but is {after.status}"
    return "its fields do not mirror the entries that replace it"


def _relink(workspace: Workspace) -> None:
    _require_idle(workspace)
    with writing.turn(workspace):
        writing.commit(workspace, "repair links", _mend_links)


def _require_idle(workspace: Workspace) -> None:
    if unfinished := workspace.repo.unfinished():
        raise GitmemError(f"it takes a commit, so finish the {unfinished} first")
