"""MEMORY.md at consolidation: gitmem's block is renewed, and the user's part is checked but never changed."""

from collections.abc import Iterator, Mapping, Sequence

from gitmem.core import labels, lifecycle, memory_block, notes, pages
from gitmem.core.entry import Entry
from gitmem.core.notes import CURATED
from gitmem.core.problems import GitmemError, Problem, Unreadable
from gitmem.core.text import count, fingerprint, shorten
from gitmem.git.repo import Change
from gitmem.ops.learning import reading
from gitmem.store import files
from gitmem.store.draft import Draft


def refresh(draft: Draft, active: Sequence[Entry]) -> list[Change]:
    """The block goes into the committed version, so no uncommitted edit can ride along."""
    committed, workspace = draft.committed, draft.committed.workspace
    if not (found := committed.blob_at(CURATED)):
        return []
    blob, mode = found
    try:
        files.inside(workspace.root, CURATED)
        before = committed.read(blob)
    except GitmemError:
        return []  # a link, or too large: `status` names both
    stated = _stated(draft, before)
    known = {entry.id for entries in stated.values() for entry in entries}
    try:
        after = _renewed(draft, before, [e for e in active if e.source_path != CURATED and e.id not in known])
        draft.problems += _over_budget(memory_block.read(after), workspace.settings.memory_characters)
    except Unreadable as error:
        draft.problems.append(error.at(CURATED))
        after = before
    draft.problems += _stale(draft, stated if after == before else _stated(draft, after))
    if after == before:
        return []
    changes = [Change(workspace.prefix + CURATED, blob, workspace.repo.write([after])[0], mode)]
    was_read = CURATED in draft.lines
    last, versions = draft.ledger.last_reading(CURATED), committed.take(changes)[0]
    if last and last.blob == blob:  # or else it was pending anyway, and reading it could outdate the views
        reading.read_notes(draft, versions)
        draft.generated |= set() if was_read else {CURATED}
    return changes


def _renewed(draft: Draft, data: bytes, entries: Sequence[Entry]) -> bytes:
    settings, marked = draft.committed.workspace.settings, memory_block.read(data)
    block = memory_block.lines_for(entries, settings.block_characters) if settings.memory_block else []
    shown = set(block)
    left_out = sum(entry.pinned and pages.line(entry, "bank/") not in shown for entry in entries)
    if left_out and settings.memory_block:
        message = f"gitmem's block has no room for {count(left_out, 'pinned entry')}; raise `block_characters`"
        draft.problems.append(Problem(CURATED, None, message))
    if foreign := marked.foreign():
        message = f"gitmem's block was rewritten without {count(len(foreign), 'line')} that someone had put into it"
        draft.problems.append(Problem(CURATED, foreign[0] + 1, f"{message}; see `git log -p {CURATED}`"))
    return data if marked.block() == block else marked.replaced(block)


def _stated(draft: Draft, data: bytes) -> dict[int, list[Entry]]:
    """By line, the entries that a statement made or restated, or whose words it has."""
    statements = notes.parse(CURATED, data).statements()
    rows = draft.ledger.by_key(statements)
    found: dict[int, list[Entry]] = {}
    for key, block in statements.items():
        label = labels.parse(block.text)
        entries = [draft.entries.get(row.entry) for row in rows.get(key, []) if row.entry]
        entries += draft.entries.saying(fingerprint(label.text if label else block.text))
        found.setdefault(block.line, []).extend(filter(None, entries))
    return found


def _stale(draft: Draft, stated: Mapping[int, list[Entry]]) -> Iterator[Problem]:
    for line, entries in stated.items():
        by_status = {lifecycle.resolved(entry, draft.entries, draft.day).status: entry for entry in entries}
        if "superseded" in by_status and "active" not in by_status:
            newest = lifecycle.heads(by_status["superseded"], draft.entries)[-1:]
            by = "".join(f' by "{shorten(entry.text, 60)}" ({entry.id})' for entry in newest)
            yield Problem(CURATED, line, f"this was superseded{by}; update or remove the line")


def _over_budget(marked: memory_block.Marked, budget: int) -> Iterator[Problem]:
    size = 0
    for number, line in marked.outside():
        size += len(line.rstrip("\r\n")) + 1
        if size > budget:
            message = f"over its budget of {budget:,} characters from here on; shorten it, or raise `memory_characters`"
            yield Problem(CURATED, number, message)
            return
