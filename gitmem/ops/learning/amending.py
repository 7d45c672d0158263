"""After `git commit --amend`: making the commit what it would have been had it been made at once.

No hook before the commit is told of an amend, so pre-commit has treated it as a change on top of the old commit. That
is right for added lines. But a line that was taken out or reworded never existed as far as history can tell, and
neither should its entry.
"""

from gitmem.core import entryfile, ledger
from gitmem.core.entry import Entry, with_content_of
from gitmem.core.ledger import Reading, Record, Row
from gitmem.core.problems import Unreadable
from gitmem.ops.learning import chains, reading, scribe
from gitmem.store.committed import NoteVersion
from gitmem.store.draft import Draft


def redo(draft: Draft, parents: list[str]) -> bool:
    """Work on the amended commit's tables. False if it is fine as it is."""
    committed, workspace = draft.committed, draft.committed.workspace
    bases: list[str | None] = [*parents] or [None]
    sides = [workspace.repo.diff(base, committed.commit, workspace.pathspecs()) for base in bases]
    own = {c.path.removeprefix(workspace.prefix): c for c in sides[0] if all(c in side for side in sides[1:])}
    files = {
        path: ledger.parse(committed.read(change.after))
        for path, change in own.items()
        if workspace.settings.role(path) == "ledger" and change.after and not change.before
    }
    records = [record for found in files.values() for record in found]
    paths = sorted({record.path for record in records if isinstance(record, Reading)})
    versions = [NoteVersion(path, found[0]) for path in paths if (found := committed.blob_at(path))]
    keys = {key for v in versions for key in scribe.load(committed, v.path, v.blob).statements()}
    rows = [record for record in records if isinstance(record, Row) and record.entry and record.path in paths]
    is_merge = len(parents) > 1  # in which nothing is to be extracted
    if all(row.key in keys for row in rows) and not (is_merge and rows):
        return False

    made = {row.entry for row in rows if row.outcome == "made"}
    theirs, gone, restore = set(), {}, []
    for entry_id in {row.entry or "" for row in rows if row.outcome in ("made", "corrected")}:
        entry = draft.entries.get(entry_id)
        if not entry or not draft.is_unedited(entry) or entry.status == "retracted":
            theirs.add(entry_id)  # deleted or edited by hand: it stays so, and the ledger must go on saying it
        elif (change := own.get(entry.path)) and change.before:
            restore.append((entry, change.before))
        elif change and entry_id in made:
            gone[entry_id] = entry
    for path in files:
        draft.drop_ledger(path)
    draft.record(*(record for record in records if _stays(record, theirs, paths)))
    for entry in gone.values():
        draft.remove(entry)
    chains.close_gaps(draft, gone)
    for entry, blob in restore:
        _restore(draft, draft.entries.at(entry.path) or entry, blob)
    if not is_merge:
        reading.read_notes(draft, versions)
    return True


def _stays(record: Record, theirs: set[str], paths: list[str]) -> bool:
    if isinstance(record, Row):
        return record.entry in theirs or record.path not in paths
    return not isinstance(record, Reading)


def _restore(draft: Draft, entry: Entry, blob: str) -> None:
    try:
        old = entryfile.parse(entry.path, draft.committed.read(blob)).entry
    except Unreadable:
        return
    chains.move(draft, entry, with_content_of(entry, old))
