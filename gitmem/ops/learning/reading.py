"""Reading changed notes: which statements are new or reworded, and what the extractors make of them."""

from collections.abc import Iterable, Iterator

from gitmem.core.ledger import Reading, Row
from gitmem.core.notes import Block, Note
from gitmem.core.problems import Problem
from gitmem.core.records import record, replace
from gitmem.core.text import normalise
from gitmem.extract import offline, rewording
from gitmem.extract.candidate import Candidate, Extractor
from gitmem.extract.label import LABEL
from gitmem.extract.offline import OFFLINE
from gitmem.ops.learning import forks, sayings
from gitmem.ops.learning.rivals import Rivals
from gitmem.ops.learning.sayings import Saying
from gitmem.ops.learning.scribe import Scribe, load
from gitmem.store.committed import Committed, NoteVersion
from gitmem.store.draft import Draft


@record
class _Step:
    saying: Saying
    corrects: str | None = None  # an entry's id
    changes: str | None = None  # likewise: in a note without a date, a new value replaces the old one


def read_notes(draft: Draft, versions: list[NoteVersion], done: int = 0, total: int = 0) -> None:
    """`done` and `total` are for the progress of a run that comes in batches."""
    steps: list[_Step] = []
    for number, version in enumerate(versions, done + 1):
        draft.committed.workspace.progress("Reading notes", number, total or len(versions))
        steps += _NoteReader(draft, version).steps()

    def when(step: _Step) -> tuple[bool, str, str, int]:
        said = step.saying.entry
        return not step.corrects, said.valid_from or "", said.source_path or "", said.source_line or 0

    rivals = Rivals(draft, [step.saying for step in steps])
    for number, step in enumerate(sorted(steps, key=when), 1):
        if not total:
            draft.committed.workspace.progress("Making entries", number, len(steps))
        saying = with_known_links(draft, step.saying)
        if step.corrects and (entry := draft.entries.get(step.corrects)):
            guessed = saying.entry.origin == "offline"  # such a subject must not take the entry out of its chain
            sayings.correct(draft, replace(saying, has_subject=False) if guessed else saying, entry)
            continue
        if step.changes and (old := draft.entries.get(step.changes)) and old.status == "active":
            if saying.entry.origin == "offline" and not draft.is_unedited(old):  # an edit outranks a guess
                sayings.doubt(draft, sayings.say(draft, sayings.on_its_own(saying)), [old])
                continue
            subject = saying.entry.subject if saying.has_subject and saying.entry.origin == "label" else old.subject
            links = (old.id,) if old.kind == "lesson" or saying.entry.kind == "lesson" or subject != old.subject else ()
            new = replace(saying.entry, subject=subject, supersedes=saying.entry.supersedes + links)
            sayings.say(draft, replace(saying, entry=new, has_subject=True))
        else:
            rivals.meet(saying)


def unread(committed: Committed, version: NoteVersion) -> int:
    """How many statements of a note no extractor has seen."""
    keys = load(committed, version.path, version.blob).statements()
    known = committed.ledger.by_key(keys)
    return sum(not _is_settled(known.get(key, []), _extractors(committed)) for key in keys)


def _extractors(committed: Committed) -> list[Extractor]:
    return [LABEL, OFFLINE] if committed.workspace.settings.offline else [LABEL]


def _is_settled(rows: list[Row], extractors: list[Extractor]) -> bool:
    """A line that was only checked for a label is still open to the offline extractor."""
    return any(row.entry or len(extractors) == 1 or not row.extractor.startswith("label/") for row in rows)


def with_known_links(draft: Draft, saying: Saying) -> Saying:
    """With the ids in "(supersedes entry:...)" in full."""
    said, ids = saying.entry, []
    for prefix in said.supersedes:
        if len(found := draft.entries.with_id_prefix(prefix)) == 1:
            ids.append(found[0].id)
        else:
            draft.problems.append(Problem(said.source_path or "", said.source_line, f"there is no entry {prefix}"))
    return replace(saying, entry=replace(said, supersedes=tuple(ids))) if said.supersedes else saying


class _NoteReader:
    def __init__(self, draft: Draft, version: NoteVersion) -> None:
        self.draft, self.version, self.committed = draft, version, draft.committed
        self.extractors = _extractors(self.committed)
        self.scribe = Scribe(draft, version)
        self.note, self.last = self.scribe.note, self.scribe.last
        self.previous = draft.ledger.last_reading(version.moved_from) if version.moved_from else self.last

    def steps(self) -> Iterator[_Step]:
        draft, note, name = self.draft, self.note, self.extractors[-1].name
        readings = draft.ledger.readings(note.path) if self.last else []
        fork = forks.unjoined(readings)
        if self.last and not fork and (self.last.blob, self.last.extractor) == (self.version.blob, name):
            return
        draft.record(Reading(note.path, forks.next_number(readings), self.version.blob, name))
        old_note = self.previous and load(self.committed, self.previous.path, self.previous.blob)
        draft.problems += self._new_problems(old_note)
        old, new = old_note.statements() if old_note else {}, note.statements()
        if fork or (self.last and not old and self.committed.workspace.repo.read(self.last.blob) is None):
            old, pairs = forks.join(draft, fork or readings[-1:], new)
            known = draft.ledger.by_key({*old, *new})
        else:
            known = draft.ledger.by_key({*old, *new})
            pairs = rewording.pair(old, new, {key for key in old if any(row.entry for row in known.get(key, []))})
        self._note_lines(new, known, pairs)

        def is_open(key: str, block: Block) -> bool:
            rows = known.get(key, [])
            returned = bool(old) and key not in old and not block.date and self._all_superseded(rows)
            return key in pairs or returned or not _is_settled(rows, self.extractors)

        todo = {key: block for key, block in new.items() if is_open(key, block)}
        for extractor in self.extractors:
            found = {**extractor.run(note, todo.values())}
            if extractor is OFFLINE:
                found |= self._still_kept(todo, pairs, known)
            for key, candidate in found.items():
                block = todo.pop(key)
                saying = self.scribe.saying(block, extractor.name, candidate)
                if key not in pairs:
                    yield _Step(saying)
                elif step := self._reworded(saying, block, pairs[key], known[pairs[key].key or ""]):
                    yield step
        passed = [(key, block) for key, block in todo.items() if not _is_settled(known.get(key, []), self.extractors)]
        draft.record(*(Row("passed", key, block.date, name, note.path) for key, block in passed))

    def _still_kept(
        self, todo: dict[str, Block], pairs: dict[str, Block], known: dict[str, list[Row]]
    ) -> dict[str, Candidate]:
        """Whatever the new wording of an unlabelled line scores, its entry must not go on saying the old."""
        blocks = [
            block
            for key, block in todo.items()
            if key in pairs
            and not any(row.extractor == LABEL.name and row.entry for row in known[pairs[key].key or ""])
        ]
        found = offline.judge(self.note, blocks, floor=0) if blocks else {}
        return {key: replace(c, worth=max(c.worth, offline.KEEP)) for key, c in found.items()}

    def _new_problems(self, old: Note | None) -> Iterable[Problem]:
        """A note is appended to all day. Each of its faults is pointed out once; `status` lists them all."""
        seen = {(p.line, p.message) for p in old.problems} if old and old.blocks else set()
        sources = {block.source for block in old.blocks} if old else set()
        fresh = {
            n for block in self.note.blocks if block.source not in sources for n in range(block.line, block.end + 1)
        }
        return (p for p in self.note.problems if (p.line, p.message) not in seen or p.line in fresh)

    def _note_lines(self, new: dict[str, Block], known: dict[str, list[Row]], pairs: dict[str, Block]) -> None:
        lines = self.draft.lines[self.note.path] = {}
        for key, block in new.items():
            lines.setdefault("entry:" + key, block.line)
            self.draft.dated.add("entry:" + key)
            for row in known.get(pairs[key].key or "" if key in pairs else key, []):
                if row.entry and row.outcome != "restated":
                    lines[row.entry] = block.line

    def _all_superseded(self, rows: list[Row]) -> bool:
        entries = [self.draft.entries.get(row.entry) for row in rows if row.entry]
        return bool(entries) and all(entry and entry.status == "superseded" for entry in entries)

    def _reworded(self, saying: Saying, block: Block, old: Block, rows: list[Row]) -> _Step | None:
        draft = self.draft
        rows = sorted((row for row in rows if row.entry), key=lambda row: (row.date or "", self._is_active(row)))
        entry_id = rows[-1].entry or ""
        restated = next((row for row in rows if row.entry == entry_id and row.outcome == "restated"), None)
        entry, labelled = draft.entries.get(entry_id), saying.entry.origin == "label"
        keeps_words = restated or not block.date or (entry and entry.origin == "model")
        moved = self.version.moved_from or (block.date == old.date and keeps_words)
        if moved and normalise(old.text) == normalise(block.text):  # the same words, under another heading or name
            carried = [restated] if restated else [row for row in rows if row.entry == entry_id]
            draft.record(*(row._replace(key=saying.key, path=self.note.path, line=block.line) for row in carried))
            return None
        if not entry and any(row.outcome == "dropped" and row.entry == entry_id for row in rows):
            if not labelled:
                draft.record(Row("passed", saying.key, block.date, saying.extractor, self.note.path))
            return _Step(saying) if labelled else None
        if not entry and not (labelled and (restated or not block.date)):
            draft.record(saying.row("corrected", entry_id))  # mending its line does not bring a deleted entry back
            return None
        if restated:
            draft.record(restated._replace(outcome="left"))
            return _Step(saying)
        return _Step(saying, corrects=entry_id) if block.date else _Step(saying, changes=entry_id)

    def _is_active(self, row: Row) -> bool:
        entry = self.draft.entries.get(row.entry or "")
        return entry is not None and entry.status == "active"
