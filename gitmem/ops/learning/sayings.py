"""One statement meets the bank: it is new, it says again what an entry says, or it corrects one."""

from collections.abc import Iterable

from gitmem.core import lifecycle
from gitmem.core.entry import Entry, content_digest, entry_path, has_unique_subject, with_content_of
from gitmem.core.ledger import Pair, Row
from gitmem.core.records import record, replace
from gitmem.core.text import digest, fingerprint
from gitmem.ops.learning import chains
from gitmem.store.draft import Draft


@record
class Saying:
    entry: Entry  # what it would make, if it is new
    key: str
    extractor: str
    has_subject: bool
    worth: float = 1.0  # these two as in `Candidate`
    busy: float = 0.0

    def row(self, outcome: str, entry_id: str, written: Entry | None = None) -> Row:
        said = self.entry
        place = (said.source_path or "", said.source_line or 0)
        content = content_digest(written) if written else None
        return Row(
            outcome, self.key, said.valid_from, self.extractor, *place, entry_id, fingerprint(said.text), content
        )


def say(draft: Draft, saying: Saying) -> Entry | None:
    """Returns the entry that now stands for the statement, or None if that was deleted on purpose."""
    said = saying.entry
    if (existing := draft.entries.get(said.id)) and not draft.ledger.about(said.id):
        draft.record(saying.row("made", said.id, said))  # the entry was committed without its ledger file
        return existing
    if imported := imported_from(draft, said):
        draft.record(saying.row("restated", imported))
        return draft.entries.get(imported)
    twins, deleted = twins_of(draft, said)
    if deleted and not twins and said.origin == "offline":
        draft.record(saying.row("restated", deleted[0]))
        return None
    if not saying.has_subject or said.kind == "lesson":
        twins = [twin for twin in twins if not saying.has_subject or twin.subject == said.subject]
        for twin in twins:
            if not chains.follows(draft, twin, said) and holds(draft, twin, said):
                return restate(draft, saying, twin)
        if twins and said.origin == "offline" and not chains.follows(draft, twins[0], said):
            return restate(draft, saying, twins[-1])  # an unlabelled echo is no reason to go back to an old answer
        if twins := [twin for twin in twins if twin.status != "retracted"]:
            if said.kind == "lesson" and chains.follows(draft, twins[0], said):
                return _backdate(draft, saying, twins[0])
            said = replace(said, subject=twins[-1].subject)

    previous, following = chains.neighbours(draft, said)
    for twin in twins:
        if twin in previous and holds(draft, twin, said):
            return restate(draft, saying, twin)
    interrupted = [(other, row) for other in previous if (row := _next_restatement(draft, other, said, following))]
    if following and following[0] in twins and not interrupted:
        return _backdate(draft, saying, following[0])

    # The same words without a subject would stay active beside this entry, even after it is replaced.
    loose = (twin for twin in twins if has_unique_subject(twin) or twin.origin == "import")
    unnamed = [twin.id for twin in loose if holds(draft, twin, said) and not chains.follows(draft, twin, said)]
    entry = _make(draft, saying, replace(said, supersedes=(*said.supersedes, *unnamed)))
    for other, row in interrupted:
        _resume(draft, other, row)
    return draft.entries.get(entry.id)


def correct(draft: Draft, saying: Saying, entry: Entry) -> None:
    """The statement that made this entry was reworded."""
    if not draft.is_unedited(entry):
        draft.record(saying.row("corrected", entry.id))
        return
    said = saying.entry
    subject = said.subject if saying.has_subject else entry.subject
    links = tuple(dict.fromkeys([*entry.supersedes, *said.supersedes]))
    corrected = chains.move(draft, entry, replace(with_content_of(entry, said), subject=subject, supersedes=links))
    draft.mirror(*links)
    draft.record(saying.row("corrected", entry.id, corrected))
    if fingerprint(entry.text) != fingerprint(said.text) and entry.status != "retracted" and said.origin != "model":
        following = lifecycle.successors(corrected, draft.entries)
        if row := _next_restatement(
            draft, entry, corrected, following, verbatim=True
        ):  # a later note still has the old words
            _resume(draft, entry, row)


def succeeding(draft: Draft, saying: Saying, other: Entry) -> Saying:
    """The statement as another answer to the question that `other` answers. Their dates say which replaces which."""
    said = saying.entry
    active = sum(entry.status == "active" for entry in draft.entries.on_subject(other.subject))
    links = (other.id,) if other.status == "active" and not chains.follows(draft, other, said) else ()
    if "lesson" in (said.kind, other.kind) or active > 1 or (other.origin == "import" and other.kind != said.kind):
        own = on_its_own(saying)  # the subject would not link the two, or would link more than these
        return replace(own, entry=replace(own.entry, supersedes=said.supersedes + links))
    return replace(saying, entry=replace(said, subject=other.subject), has_subject=True)


def on_its_own(saying: Saying) -> Saying:
    """With a subject that no other entry has."""
    said = saying.entry
    subject = said.subject if has_unique_subject(said) else f"{said.subject}-{said.id[-16:][:6]}"
    return replace(saying, entry=replace(said, subject=subject), has_subject=False)


def doubt(draft: Draft, entry: Entry | None, others: Iterable[Entry]) -> None:
    """Leave it to `review` whether these can all hold."""
    for other in filter(None, (draft.entries.get(other.id) for other in others)):
        if entry and entry.id != other.id and entry.status == other.status == "active":
            older, newer = (entry, other) if chains.follows(draft, other, entry) else (other, entry)
            draft.record(Pair("unsure", older.id, newer.id))


def restate(draft: Draft, saying: Saying, entry: Entry) -> Entry:
    if not any(row.key == saying.key for row in draft.ledger.about(entry.id)):
        draft.record(saying.row("restated", entry.id))
    chains.relink(draft, entry, add=saying.entry.supersedes)
    draft.mirror(*saying.entry.supersedes)
    return entry


def say_again(draft: Draft, entry: Entry, row: Row) -> None:
    """A restatement turns out to have come after the entry was replaced, so it belongs further down the chain."""
    again = _as_said(entry, row)
    previous, _ = chains.neighbours(draft, again)
    if twin := next((other for other in previous if other.id != entry.id and other.text == entry.text), None):
        draft.record(row._replace(outcome="left"), row._replace(entry=twin.id))
    else:
        _resume(draft, entry, row)


def imported_from(draft: Draft, said: Entry) -> str | None:
    """The id of an entry that was imported from these words in this note, before the note was there to look into."""
    words = fingerprint(said.text)
    for entry_id in draft.ledger.entries_made_from(words):
        for row in draft.ledger.about(entry_id):
            if (row.key, row.said, row.path) == (digest("import", entry_id), words, said.source_path):
                return entry_id
    return None


def twins_of(draft: Draft, said: Entry) -> tuple[list[Entry], list[str]]:
    """Entries with the same words, or that had them until they were rewritten; and the ids of deleted ones."""
    words = fingerprint(said.text)
    found = {entry.id: entry for entry in draft.entries.saying(words)}
    deleted = []
    for entry_id in draft.ledger.entries_made_from(words):
        if entry_id not in found:
            if not (entry := draft.entries.get(entry_id)):
                deleted.append(entry_id)
            elif entry.origin in ("model", "import") or not draft.is_unedited(entry):
                found[entry_id] = entry
    alike = (entry for entry in found.values() if (entry.kind == "lesson") == (said.kind == "lesson"))
    return lifecycle.in_order(alike), deleted


def holds(draft: Draft, entry: Entry, said: Entry) -> bool:
    expired = entry.status == "expired" or (entry.expires and entry.expires[:10] < (said.valid_from or "")[:10])
    return not expired and chains.held_until(draft, entry, said)


def _make(draft: Draft, saying: Saying, entry: Entry) -> Entry:
    entry_id = draft.unused_id(entry.id)
    entry = replace(entry, id=entry_id, path=entry_path(entry_id, entry.text, entry.valid_from or draft.day))
    draft.record(saying.row("made", entry.id, entry))
    draft.learned.add(entry.id)
    entry = chains.place(draft, entry)
    if entry.source_path in draft.lines:
        draft.lines[entry.source_path].setdefault(entry.id, entry.source_line or 0)
    return entry


def _backdate(draft: Draft, saying: Saying, entry: Entry) -> Entry:
    """An older note turns out to have said it first."""
    if entry.origin in ("model", "import") or not draft.is_unedited(entry):
        return restate(draft, saying, entry)
    said, rows = saying.entry, draft.ledger.about(entry.id)
    first = [
        row for row in rows if row.content and row.date == entry.valid_from and row.said == fingerprint(entry.text)
    ]
    draft.record(*(row._replace(outcome="restated", content=None) for row in first))
    earlier = replace(entry, valid_from=said.valid_from, source_path=said.source_path, source_line=said.source_line)
    if said.source_path in draft.lines:
        draft.lines[said.source_path][entry.id] = said.source_line or 0
    earlier = chains.move(draft, entry, earlier)
    draft.record(saying.row("corrected", entry.id, earlier))
    return earlier


def _as_said(entry: Entry, row: Row) -> Entry:
    """The entry that a restatement would have made by itself."""
    place = replace(entry, valid_from=row.date, source_path=row.path or None, source_line=row.line or None)
    return replace(place, id="entry:" + row.key, status="active", valid_until=None, supersedes=(), superseded_by=())


def _next_restatement(
    draft: Draft, entry: Entry, after: Entry, before: list[Entry], *, verbatim: bool = False
) -> Row | None:
    """The first time that the entry was said again between these."""
    words = fingerprint(entry.text) if verbatim and draft.is_unedited(entry) else None
    for row in sorted(draft.ledger.about(entry.id), key=lambda row: (row.date or "", row.path, row.line)):
        if row.outcome == "restated" and words in (None, row.said):
            said = _as_said(entry, row)
            if chains.follows(draft, said, after) and all(chains.follows(draft, other, said) for other in before):
                return row
    return None


def _resume(draft: Draft, entry: Entry, first: Row) -> None:
    """A, A again, and now B between them: the second A becomes an entry, and takes the later restatements along."""
    again = _as_said(entry, first)
    made = _make(draft, Saying(again, first.key, first.extractor, True), again)
    following = lifecycle.successors(made, draft.entries)
    draft.record(first._replace(outcome="left"))
    while row := _next_restatement(draft, entry, made, following):
        draft.record(row._replace(outcome="left"), row._replace(entry=made.id))
