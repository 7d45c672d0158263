"""Merging two commits for `sync`, beside the user's index and working tree.

git calls no driver for a file that one side has deleted, and takes a deleted entry and a similar new one for a rename.
So below `bank/`, where no path ever changes, gitmem merges path by path itself.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import PurePosixPath

from gitmem.core import entryfile, entrymerge, ledger, merging, pages
from gitmem.core.entry import ENTRIES, Entry
from gitmem.core.ledger import LEDGER, Row
from gitmem.core.problems import GitmemError, Unreadable
from gitmem.git import commits, merges
from gitmem.git.repo import FILE, Change, Repo
from gitmem.ops.hooks.merge import is_unedited
from gitmem.store import tombstones
from gitmem.store.workspace import Workspace

_MARKER_SIZE = 7
_OWN = (f"{ENTRIES}/", f"{LEDGER}/", f"{pages.ENTITIES}/", *pages.VIEWS.values())


class Conflict(GitmemError):
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = sorted(paths)
        super().__init__(", ".join(self.paths))


def merged(workspaces: Sequence[Workspace], ours: str, theirs: str) -> list[Change]:
    """The changes that make `ours` the merge of both."""
    merge = _Merge(workspaces, _base(workspaces, ours, theirs), ours, theirs, theirs_first=True)
    return merge.changes()


def picked(workspaces: Sequence[Workspace], onto: str, commit: str) -> list[Change]:
    """The changes that repeat a commit on top of another."""
    parent = next(iter(workspaces[0].repo.parents(commit)), None)
    return _Merge(workspaces, parent, onto, commit, theirs_first=False).changes()


def _base(workspaces: Sequence[Workspace], ours: str, theirs: str) -> str | None:
    """Where the sides have merged each other crosswise there are several, and it is their merge."""
    repo = workspaces[0].repo
    base, *others = merges.bases(repo, ours, theirs) or [""]
    for other in others:
        merge = _Merge(workspaces, _base(workspaces, base, other), base, other, theirs_first=True)
        draft = commits.Draft([base, other], b"base\n", commits.STAND_IN, signed=False)
        base = commits.build(repo, base, merge.changes(for_base=True), draft)
    return base or None


class _Side:
    """What one side has changed since the base."""

    def __init__(self, repo: Repo, base: str | None, commit: str) -> None:
        self.repo = repo
        self.changes = {change.path: change for change in repo.diff(base, commit, [])}

    @cached_property
    def outcomes(self) -> set[tuple[str, str | None]]:
        """What its new ledger files say has become of which entry."""
        found: set[tuple[str, str | None]] = set()
        for change in self._added(LEDGER):
            try:
                records = ledger.parse(self.repo.read(change.after or "") or b"")
            except Unreadable:
                continue
            found |= {(row.outcome, row.entry) for row in records if isinstance(row, Row)}
        return found

    @cached_property
    def ids(self) -> set[str | None]:
        """Of the entries that it has added."""
        return {entryfile.salvage_id(self.repo.read(change.after or "") or b"") for change in self._added(ENTRIES)}

    def _added(self, folder: str) -> list[Change]:
        return [c for c in self.changes.values() if f"/{folder}/" in f"/{c.path}" and c.after and not c.before]


class _Merge:
    def __init__(
        self, workspaces: Sequence[Workspace], base: str | None, ours: str, theirs: str, *, theirs_first: bool
    ) -> None:
        self.repo, self.base, self.commits, self.theirs_first = workspaces[0].repo, base, [ours, theirs], theirs_first
        self.workspaces = sorted(workspaces, key=lambda workspace: -len(workspace.prefix))
        self.ours, self.theirs = _Side(self.repo, base, ours), _Side(self.repo, base, theirs)
        self.conflicts: set[str] = set()

    def changes(self, *, for_base: bool = False) -> list[Change]:
        """In a base, a file in conflict is as neither side has it, so that the conflict shows again later."""
        ours, theirs = self.ours.changes, self.theirs.changes
        rest = {path for path in {*ours, *theirs} if not self._is_ours_to_merge(path)}
        found = [change for path in sorted({*ours, *theirs} - rest) if (change := self._change(path))]
        if rest & ours.keys() and rest & theirs.keys():
            found = self._with_gits(found, rest)
        else:
            found += (theirs[path] for path in rest & theirs.keys())
        self.conflicts |= _file_and_folder(ours, {change.path: change for change in found})
        if self.conflicts and not for_base:
            raise Conflict(self.conflicts)
        undone = [Change(path, c.after, c.before, c.mode) for path in self.conflicts if (c := ours.get(path))]
        return [change for change in found if change.path not in self.conflicts] + undone

    def _place(self, path: str) -> tuple[Workspace, str] | None:
        return next(((w, path.removeprefix(w.prefix)) for w in self.workspaces if path.startswith(w.prefix)), None)

    def _is_generated(self, path: str) -> bool:
        return bool((place := self._place(path)) and place[1].startswith(_OWN))

    def _is_ours_to_merge(self, path: str) -> bool:
        """A note that one side has removed may have been moved, which git can tell."""
        changes = [side.changes[path] for side in (self.ours, self.theirs) if path in side.changes]
        if not (place := self._place(path)) or any(c.after and not c.mode.startswith("100") for c in changes):
            return False
        if self._is_generated(path):
            return True
        return place[0].settings.role(place[1]) == "note" and not self._has_removed_notes

    @cached_property
    def _has_removed_notes(self) -> bool:
        gone = (c.path for side in (self.ours, self.theirs) for c in side.changes.values() if not c.after)
        return any(place and place[0].settings.role(place[1]) == "note" for place in map(self._place, gone))

    def _with_gits(self, found: list[Change], rest: set[str]) -> list[Change]:
        """git merges the rest. A note that it stops on gets a second try, as this clone may lack the driver."""
        changes, stopped = merges.recursive(self.repo, self.base, *self.commits)
        own = {*self.ours.changes, *self.theirs.changes} - rest
        found = found + [c for c in changes if c.path not in own | stopped and not self._is_generated(c.path)]
        for path in stopped - own:
            place, sides = self._place(path), [side.changes.get(path) for side in (self.ours, self.theirs)]
            is_note = place and place[0].settings.role(place[1]) == "note"
            if is_note and all(side and side.after and side.mode.startswith("100") for side in sides):
                found += filter(None, [self._change(path)])
            elif path in rest or not self._is_generated(path):
                self.conflicts.add(path)
        return found

    def _change(self, path: str) -> Change | None:
        ours, theirs = self.ours.changes.get(path), self.theirs.changes.get(path)
        try:
            if ours and theirs:
                return self._of_both(ours, theirs)
            if ours:
                return Change(path, ours.after, None) if self._is_deleted_on(self.theirs, ours) else None
            return theirs if theirs and not self._is_deleted_on(self.ours, theirs) else None
        except Unreadable:
            self.conflicts.add(path)
            return None

    def _is_deleted_on(self, side: _Side, change: Change) -> bool:
        """Whether that side has made this new entry too, and deleted it since."""
        if change.before or not (entry := self._entry(change.path, change.after)):
            return False
        if ("made", entry.id) not in side.outcomes or entry.id in side.ids:
            return False
        if self._is_unedited(change.path, entry) or self._is_forgotten(change.path, entry):
            return True
        if ("dropped", entry.id) not in side.outcomes:
            self.conflicts.add(change.path)
        return False

    def _of_both(self, ours: Change, theirs: Change) -> Change | None:
        path, mode = ours.path, theirs.mode if ours.mode == FILE or not ours.after else ours.mode
        if ours.after == theirs.after:
            return None
        if not (ours.after and theirs.after):
            kept = self._survivor(*((ours, self.theirs) if ours.after else (theirs, self.ours)))
            return None if kept == ours.after else Change(path, ours.after, kept, mode)
        versions = self._read(ours.before), self._read(ours.after), self._read(theirs.after)
        by_line, place = partial(merges.by_line, self.repo, _MARKER_SIZE), self._place(path)
        assert place
        unedited = partial(self._is_unedited, path)
        result = merging.merge(place[1], versions, by_line, unedited, theirs_first=self.theirs_first)
        if not result.clean:
            self.conflicts.add(path)
        return None if result.data == versions[1] else Change(path, ours.after, self.repo.write([result.data])[0], mode)

    def _survivor(self, changed: Change, deleter: _Side) -> str | None:
        """Of a file that one side has changed and the other deleted."""
        path, before, after = changed.path, self._read(changed.before), self._read(changed.after)
        if pages.is_generated(after) or f"/{LEDGER}/" in f"/{path}":
            return None
        if pages.is_generated(before):
            return changed.after  # a person has taken the page over
        entry = self._entry(path, changed.after)
        if entry and entrymerge.is_disposable(path, before, after, partial(self._is_unedited, path)):
            return None
        if entry and self._is_forgotten(path, entry):
            return None
        if not entry or ("dropped", entry.id) not in deleter.outcomes:  # an edit outranks gitmem's own tidying
            self.conflicts.add(path)
        return changed.after

    def _entry(self, path: str, blob: str | None) -> Entry | None:
        place = self._place(path)
        try:
            is_entry = blob and place and place[0].settings.role(place[1]) == "entry"
            return entryfile.parse(path, self._read(blob)).entry if is_entry else None
        except Unreadable:
            return None

    def _is_unedited(self, path: str, entry: Entry) -> bool:
        place = self._place(path)
        return bool(place and is_unedited(self.repo, self.commits, place[0].prefix, entry))

    def _is_forgotten(self, path: str, entry: Entry) -> bool:
        place, line = self._place(path), f"^forgot {entry.id}[[:space:]]*$"
        return bool(place and merges.mentions(self.repo, self.commits, place[0].prefix + tombstones.FOLDER, line))

    def _read(self, blob: str | None) -> bytes:
        if (data := self.repo.read(blob) if blob else b"") is None:
            raise Unreadable(None, "this clone lacks its content")
        return data


def _file_and_folder(ours: Mapping[str, Change], incoming: Mapping[str, Change]) -> set[str]:
    """Paths that would have to be both."""
    paths = {path for path, change in {**ours, **incoming}.items() if change.after}
    return paths & {str(folder) for path in paths for folder in PurePosixPath(path).parents}
