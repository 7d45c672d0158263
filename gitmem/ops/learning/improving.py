"""What a model is still to see, and what its verdicts do to the bank."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gitmem.core import clues, dates, lifecycle
from gitmem.core.entry import Entry, has_unique_subject
from gitmem.core.ledger import Pair, Reading, Row
from gitmem.extract import prompt
from gitmem.extract.prompt import Batch, Statement
from gitmem.extract.verdicts import Verdict
from gitmem.ops.learning import chains, sayings
from gitmem.ops.learning.sayings import Saying
from gitmem.ops.learning.scribe import Scribe
from gitmem.store.committed import NoteVersion
from gitmem.store.draft import Draft

RELATED, MAX_KNOWN = 4, 80  # entries shown for a statement, and for a batch


def waiting_notes(draft: Draft) -> list[NoteVersion]:
    """Newest first. A note without a date in its path is taken to be current."""
    notes = draft.committed.notes_for_model()
    return sorted(notes, key=lambda note: (dates.from_path(note.path) or "9", note.path), reverse=True)


def waiting(scribe: Scribe) -> list[Statement]:
    """What was passed over or taken offline. Labels, repeats, and entries that a person has touched are settled."""
    draft, blocks = scribe.draft, scribe.note.statements()
    known = draft.ledger.by_key(blocks)

    def is_open(key: str, rows: list[Row]) -> bool:
        if any(row.extractor.startswith("model/") for row in rows):
            return False
        dropped = {row.entry for row in rows if row.outcome == "dropped"}
        return all(row.entry in dropped for row in rows if row.entry) or _offline_entry(draft, key) is not None

    found = ((key, block) for key, block in blocks.items() if is_open(key, known.get(key, [])))
    return [Statement(key, scribe.note.path, block) for key, block in found]


def batch_of(draft: Draft, statements: Sequence[Statement]) -> Batch:
    """With the entries that would be active, but for those that the offline extractor made of these statements."""
    own = {entry.id for statement in statements if (entry := _offline_entry(draft, statement.key))}
    found: dict[str, tuple[float, Entry]] = {}
    for statement in statements:
        wanted = clues.of(statement.block.text, " ".join(statement.context.split(" > ")[-1:]))
        for lead in draft.committed.leads.follow(wanted, statement.block.date or draft.day):
            if not (entry := draft.entries.at(lead.name)):
                continue
            for shown in (entry, *lifecycle.heads(entry, draft.entries), *map(draft.entries.get, entry.supersedes)):
                if shown and shown.id not in own and _stands(draft, shown, own):
                    found[shown.id] = max(lead.score, found.get(shown.id, (0.0,))[0]), shown
    best = sorted(found.values(), key=lambda pair: (-pair[0], pair[1].id))[: min(MAX_KNOWN, RELATED * len(statements))]
    return Batch(statements, lifecycle.in_order(entry for _, entry in best))


def _stands(draft: Draft, entry: Entry, ignoring: set[str]) -> bool:
    entry = lifecycle.resolved(entry, draft.entries, draft.day)
    return entry.status == "active" or (bool(entry.superseded_by) and ignoring.issuperset(entry.superseded_by))


def apply(draft: Draft, notes: Iterable[NoteVersion], verdicts: Mapping[str, Verdict]) -> None:
    """The notes come oldest first. One that has nothing left for the model is marked as done."""
    for version in notes:
        scribe = Scribe(draft, version)
        statements = waiting(scribe)
        for statement in statements:
            if verdict := verdicts.get(statement.key):
                _apply(scribe, statement, verdict)
        if scribe.last and all(statement.key in verdicts for statement in statements):
            draft.record(Reading(version.path, scribe.last.number, version.blob, prompt.NAME))


def _apply(scribe: Scribe, statement: Statement, verdict: Verdict) -> None:
    draft, block = scribe.draft, statement.block
    offline = _offline_entry(draft, statement.key)
    other = _named(draft, verdict.replaces or verdict.same_as)
    other = None if other and offline and other.id == offline.id else other
    if verdict.candidate:
        saying = scribe.saying(block, prompt.NAME, verdict.candidate)
        (_rewrite(draft, saying, offline, other) if offline else _add(draft, saying, other))
        return
    passed = Row("passed", statement.key, block.date, prompt.NAME, statement.path)
    if offline and other:
        sayings.absorb(draft, other, offline)
    elif other:
        draft.record(passed._replace(outcome="restated", line=block.line, entry=other.id, said="-"))
        return
    elif offline and not verdict.same_as:
        sayings.drop(draft, [offline])
    draft.record(passed)


def _add(draft: Draft, saying: Saying, replaced: Entry | None) -> None:
    saying, rivals = _placed(draft, saying, replaced)
    entry = sayings.say(draft, saying)
    if not any(row.extractor == prompt.NAME for row in draft.ledger.by_key([saying.key]).get(saying.key, [])):
        draft.record(Row("passed", saying.key, saying.entry.valid_from, prompt.NAME, saying.entry.source_path or ""))
    sayings.doubt(draft, entry, rivals)


def _rewrite(draft: Draft, saying: Saying, entry: Entry, replaced: Entry | None) -> None:
    """The offline entry keeps its id, its file and its date, and any place in a chain that the model does not deny."""
    saying = replace(saying, entry=replace(saying.entry, id=entry.id, valid_from=entry.valid_from))
    denied = [] if replaced or draft.entries.claimants(entry.id) else [*map(draft.entries.get, entry.supersedes)]
    rivals: list[Entry] = []
    if not replaced and draft.entries.claimants(entry.id):
        saying = replace(saying, has_subject=False)
    else:
        saying, rivals = _placed(draft, saying, replaced, denied)
        saying = replace(saying, has_subject=True)
    sayings.correct(draft, saying, entry)
    for older in filter(None, denied):
        chains.relink(draft, entry, remove=[older.id])
        draft.mirror(older.id)
        draft.record(Pair("unsure", older.id, entry.id))
    sayings.doubt(draft, draft.entries.get(entry.id), rivals)


def _placed(
    draft: Draft, saying: Saying, replaced: Entry | None, denied: Sequence[Entry | None] = ()
) -> tuple[Saying, list[Entry]]:
    """Only "replaces" replaces: a model that merely picks a subject that is taken has raised a question."""
    if replaced:
        return sayings.succeeding(draft, saying, replaced), []
    said = saying.entry
    taken = [e for e in draft.entries.on_subject(said.subject) if e.id != said.id and e.status != "retracted"]
    if said.kind == "lesson" or has_unique_subject(said) or not taken:
        return saying, []
    return sayings.on_its_own(saying), [e for e in taken if e.kind != "lesson" and e not in denied]


def _named(draft: Draft, name: str | None) -> Entry | None:
    """The entry with this id, or that the statement with this key stands for."""
    ids = [name, *(row.entry for row in draft.ledger.by_key([name]).get(name, []))] if name else []
    entries = (draft.entries.get(entry_id) for entry_id in ids if entry_id)
    return next((entry for entry in entries if entry and entry.status != "retracted"), None)


def _offline_entry(draft: Draft, key: str) -> Entry | None:
    """The one that this statement made, if nobody has touched it."""
    rows = draft.ledger.by_key([key]).get(key, [])
    repeats = {row.entry for row in rows if row.outcome == "restated"}
    entries = (draft.entries.get(row.entry) for row in rows if row.entry and row.entry not in repeats)
    return next((entry for entry in entries if entry and draft.is_untouched_offline(entry)), None)
