"""What a model's verdicts do to the bank."""

from collections.abc import Iterable, Mapping, Sequence

from gitmem.core.collections import is_session
from gitmem.core.entry import Entry, has_unique_subject
from gitmem.core.ledger import Pair, Reading, Row
from gitmem.core.records import replace
from gitmem.core.text import fingerprint
from gitmem.extract import phrasing, prompt
from gitmem.extract.candidate import Candidate
from gitmem.extract.prompt import Statement
from gitmem.extract.verdicts import Verdict
from gitmem.ops.learning import backlog, chains, revising, sayings
from gitmem.ops.learning.sayings import Saying
from gitmem.ops.learning.scribe import Scribe
from gitmem.store import sessions
from gitmem.store.committed import NoteVersion
from gitmem.store.draft import Draft


def apply(draft: Draft, notes: Iterable[NoteVersion], verdicts: Mapping[str, Verdict]) -> None:
    """The notes come oldest first. One that has nothing left for the model is marked as done."""
    for version in notes:
        scribe = Scribe(draft, version)
        statements = backlog.waiting(scribe)
        for statement in statements:
            if verdict := verdicts.get(statement.key):
                _apply(scribe, statement, verdict)
        if is_session(version.path):
            _note_verdicts(draft, version.path, [s.key for s in statements if s.key in verdicts])
        elif scribe.last and all(statement.key in verdicts for statement in statements):
            draft.record(Reading(version.path, scribe.last.number, version.blob, prompt.NAME))


def _note_verdicts(draft: Draft, path: str, keys: list[str]) -> None:
    """Chat that stands for no entry gets no row in the ledger, so no commit need follow for it to leave the queue."""
    workspace, kept = draft.committed.workspace, draft.ledger.by_key(keys)
    sessions.put(workspace, ((path, key, str(draft.committed.commit)) for key in kept))
    sessions.drop(workspace, ((path, key) for key in keys if key not in kept))


def _apply(scribe: Scribe, statement: Statement, verdict: Verdict) -> None:
    draft, block = scribe.draft, statement.block
    offline = backlog.offline_entry(draft, statement.key)
    other = _named(draft, verdict.replaces or verdict.same_as)
    other = None if other and offline and other.id == offline.id else other
    passed = Row("passed", statement.key, block.date, prompt.NAME, statement.path)
    if verdict.candidate:
        _keep(scribe, statement, verdict.candidate, offline, other)
    elif other:
        again = Candidate(other.kind, other.text, other.importance, project=other.project, tags=other.tags)
        saying = scribe.saying(block, prompt.NAME, again)
        if not chains.follows(draft, other, saying.entry) and not sayings.holds(draft, other, saying.entry):
            if not offline:  # it goes back to an earlier answer
                _add(draft, saying, other)
        elif offline:
            revising.absorb(draft, other, offline)
        elif is_session(statement.path):  # the entry keeps a source that every clone has
            sayings.restate(draft, saying, other)
        else:
            revising.backdate(draft, sayings.restate(draft, saying, other).id, saying.entry)
    elif offline and not (verdict.same_as or offline.supersedes):  # dropping it would bring an old answer back
        repeats = draft.ledger.about(offline.id)
        revising.drop(draft, [offline])
        draft.record(*(passed._replace(key=row.key, date=row.date, path=row.path) for row in repeats))
    rows = draft.ledger.by_key([statement.key]).get(statement.key, [])
    if not (is_session(statement.path) or any(row.extractor == prompt.NAME for row in rows)):
        draft.record(passed)


def _keep(scribe: Scribe, statement: Statement, found: Candidate, offline: Entry | None, other: Entry | None) -> None:
    draft, words = scribe.draft, fingerprint(phrasing.of(statement.block).text)
    if not offline and any(_was_refused(draft, entry_id) for entry_id in draft.ledger.entries_made_from(words)):
        return
    if (chain := other or offline) and found.subject and (other or draft.entries.claimants(chain.id)):
        revising.rename(draft, chain.subject, found.subject)
        offline, other = (entry and draft.entries.get(entry.id) for entry in (offline, other))
    saying = scribe.saying(statement.block, prompt.NAME, found)
    if offline:
        _rewrite(draft, saying, offline, other)
    elif entry := _add(draft, saying, other):  # so that a repeat of the line is known for what it made
        draft.record(saying.row("corrected", entry.id)._replace(said=words))


def _was_refused(draft: Draft, entry_id: str) -> bool:
    """A person deleted or retracted it."""
    if entry := draft.entries.get(entry_id):
        return entry.status == "retracted"
    return not any(row.outcome == "dropped" for row in draft.ledger.about(entry_id))


def _add(draft: Draft, saying: Saying, replaced: Entry | None) -> Entry | None:
    saying, rivals = _placed(draft, saying, replaced)
    entry = sayings.say(draft, saying)
    sayings.doubt(draft, entry, rivals)
    return entry


def _rewrite(draft: Draft, saying: Saying, entry: Entry, replaced: Entry | None) -> None:
    """The offline entry keeps its id, its file and its date, and any place in a chain that the model does not deny."""
    saying = replace(saying, entry=replace(saying.entry, id=entry.id, valid_from=entry.valid_from))
    claimed = draft.entries.claimants(entry.id)
    denied = [] if replaced or claimed else [*map(draft.entries.get, entry.supersedes)]
    rivals: list[Entry] = []
    if claimed and not replaced:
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
