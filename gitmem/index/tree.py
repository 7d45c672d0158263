"""Which memory files differ between a catalog and a commit. For `--at`, this takes the place of the scan."""

from contextlib import suppress

from gitmem.core.problems import Unreadable
from gitmem.git.repo import GitError
from gitmem.store import files
from gitmem.store.database import Cache
from gitmem.store.workspace import Workspace


class Tree:
    def __init__(self, workspace: Workspace, db: Cache, commit: str) -> None:
        self.workspace, self.db, self.commit = workspace, db, commit
        self.changed: dict[str, str | None] = {}  # the blob, or None for a file that is gone

    def run(self, *, thorough: bool) -> None:
        workspace, old = self.workspace, self.db.recall("revision")
        if old == self.commit:
            return
        changes = None
        with suppress(GitError):  # the commit that it reflects may have been pruned
            changes = workspace.repo.diff(old, self.commit, workspace.sources.pathspecs()) if old else None
        if changes is None:  # every file is compared, and only those with other content are indexed again
            changes = workspace.repo.diff(None, self.commit, workspace.sources.pathspecs())
            self.changed = dict.fromkeys(row[0] for row in self.db.execute("SELECT path FROM files"))
        for change in changes:
            path = change.path.removeprefix(workspace.prefix)
            if workspace.sources.role(path) and files.has_usable_name(path):
                self.changed[path] = change.after if change.mode.startswith("100") else None
        self.db.remember("revision", None)  # if this is interrupted, the catalog reflects no commit
        self.db.execute("DELETE FROM folders")

    def read(self, path: str) -> bytes | None:
        if not (blob := self.changed[path]):
            return None
        if (data := self.workspace.repo.read(blob)) is None:
            raise Unreadable(None, f"its object {blob[:12]} is missing from this clone")
        return data

    def times(self, path: str) -> tuple[str, int] | None:
        return ("", 0) if self.changed[path] else None

    def save(self) -> None:
        if self.db.recall("revision") != self.commit:
            self.db.remember("revision", self.commit)
