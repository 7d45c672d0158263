"""What holds the text besides the entries: lines of files as they are, and commits."""

from collections.abc import Iterable

from gitmem.core import entryfile, notes, pages, tombstones, traces
from gitmem.core.collections import is_session
from gitmem.core.problems import Unreadable
from gitmem.core.records import record
from gitmem.core.text import count
from gitmem.core.traces import Edit
from gitmem.git import rewriting
from gitmem.git.rewriting import Rewrite
from gitmem.index.recovery import with_catalog
from gitmem.ops.forgetting.choosing import Choice, on_disk
from gitmem.store.workspace import Workspace

_TEXT = (".md", ".markdown", ".txt", ".json")  # in any other file, a NUL means binary data and not UTF-16


@record
class Commit:
    sha: str
    date: str


def in_files(workspace: Workspace, choice: Choice, paths: Iterable[str] | None = None) -> dict[str, list[Edit]]:
    """By path from the workspace. Unless told which, it reads the files of the repository and all that are searched."""
    found, todo = {}, sorted(_all_files(workspace) if paths is None else paths)
    for done, path in enumerate(todo, 1):
        workspace.progress("Looking through files", done, len(todo))
        data = b"" if path in choice.paths else on_disk(workspace, path)
        if edits := _edits(workspace, choice, path, data):
            found[path] = edits
    return found


def quoting_marks(workspace: Workspace, choice: Choice, paths: Iterable[str]) -> set[str]:
    """For the lines that say more than the text, and must stay out of the index too, unless an entry stands on them."""
    found: set[str] = set()
    for path in paths:
        if workspace.sources.role(path) in ("note", "document"):
            for block in notes.parse(path, on_disk(workspace, path)).blocks:
                found.update(filter(choice.traces.is_quoted_in, block.headings))
                if block.key not in choice.kept and choice.traces.is_quoted_in(block.source):
                    found.add(block.text or block.source)
    return set(map(tombstones.of_words, found)) - choice.kept


def in_history(workspace: Workspace, choice: Choice) -> tuple[list[Commit], Rewrite]:
    """The commits that brought it into a file or have it in their message, newest first, and how to take it out."""
    repo, rewrite = workspace.repo, Rewrite()
    versions = rewriting.versions(repo)
    todo, holding, unread = dict.fromkeys((v.path, v.blob) for v in versions), set(), 0
    for done, (path, blob) in enumerate(todo, 1):
        workspace.progress("Looking through history", done, len(todo))
        try:
            if _take_out(workspace, choice, path, blob, rewrite):
                holding.add((path, blob))
        except Unreadable:
            unread += 1
    if unread:
        workspace.warn(f"not looked through, as too large or not in this clone: {count(unread, 'file')} in history")
    if (repo.common_dir / "shallow").exists():
        workspace.warn("this clone is shallow; for all of history, run `git fetch --unshallow` and then this again")
    bringing = {
        version.commit
        for version in versions
        if (version.path, version.blob) in holding and not any((version.path, old) in holding for old in version.before)
    }
    commits = []
    for sha, date, text in rewriting.messages(repo):
        edits = choice.traces.in_message(text, is_summary=text.startswith("gitmem: "), brought_it=sha in bringing)
        if edits:
            rewrite.edit_message(data := text.encode("utf-8", "surrogateescape"), traces.cuts(data, edits))
        if edits or sha in bringing:
            commits.append(Commit(sha, date))
    return commits, rewrite


def _take_out(workspace: Workspace, choice: Choice, tracked: str, blob: str, rewrite: Rewrite) -> bool:
    """Whether this version of a file holds it."""
    path = _own_name(workspace, tracked)
    if path.startswith("bank/ledger/"):
        return False
    if path in choice.paths and tombstones.has_generated_name(path):
        rewrite.paths.add(tracked)
        return True
    if (data := workspace.repo.read(blob)) is None:
        raise Unreadable(None, "missing")
    if path in choice.paths and entryfile.salvage_id(data) in (None, *choice.ids):
        rewrite.blobs.add(blob)
        return True
    if edits := _edits(workspace, choice, path, data):
        rewrite.edit_file(tracked, data, traces.cuts(data, edits))
        if path.startswith(pages.ENTITIES) and data.count(b"\n- ") == sum(not edit.parts for edit in edits):
            rewrite.blobs.add(blob)  # a page with nothing else on it, whose name may tell as much
    return bool(edits)


def _edits(workspace: Workspace, choice: Choice, path: str, data: bytes) -> list[Edit]:
    if not data or (b"\0" in data and not path.lower().endswith(_TEXT)):
        return []
    if path not in choice.notes and not choice.traces.may_be_in(data):
        return []
    is_note = path in choice.notes or is_session(path) or workspace.settings.role(path) == "note"
    return choice.traces.in_file(path, data, is_note=is_note)


def _all_files(workspace: Workspace) -> set[str]:
    repo = workspace.repo
    listed = repo.run("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]
    listed += repo.others([*workspace.sources.pathspecs(), workspace.prefix + "bank"], ignored=True)
    query = "SELECT path FROM files WHERE role = 'document'"
    searched = with_catalog(workspace, lambda catalog: catalog.db.execute(query).fetchall(), thorough=True)
    found = {_own_name(workspace, path) for path in listed} | {path for (path,) in searched}
    return {path for path in found if not path.startswith("bank/ledger/") and (workspace.root / path).is_file()}


def _own_name(workspace: Workspace, tracked: str) -> str:
    """As in the catalog: from the workspace, or absolute for a file outside it."""
    inside = tracked.startswith(workspace.prefix)
    return tracked.removeprefix(workspace.prefix) if inside else f"{workspace.repo.root}/{tracked}"
