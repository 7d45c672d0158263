"""Entries from the labelled lines that a user typed in a session."""

from collections.abc import Callable, Iterable
from datetime import datetime

from gitmem.core import dates, turns
from gitmem.core.entry import Entry
from gitmem.core.records import replace
from gitmem.core.text import digest
from gitmem.extract.label import LABEL
from gitmem.ops.learning import reading, sayings
from gitmem.ops.learning.sayings import Saying
from gitmem.ops.learning.scribe import Scribe
from gitmem.store.committed import NoteVersion
from gitmem.store.draft import Draft

LearnedAt = Callable[[Entry], datetime | None]


def say(draft: Draft, paths: Iterable[str], learned_at: LearnedAt) -> None:
    found = []
    for path in paths:
        scribe = Scribe(draft, NoteVersion(path, ""), labelled=True)
        blocks = {
            key: block._replace(text=turns.spoken(block.text)[1], headings=(), parents=())
            for key, block in scribe.note.statements().items()
        }
        candidates = LABEL.run(scribe.note, blocks.values())
        found += [scribe.saying(blocks[key], LABEL.name, candidate) for key, candidate in candidates.items()]
    for saying in sorted(found, key=lambda saying: saying.entry.valid_from or ""):
        if not draft.ledger.by_key([saying.key]):  # else it has had its entry, which may have been deleted on purpose
            _say(draft, reading.with_known_links(draft, saying), learned_at)


def _say(draft: Draft, saying: Saying, learned_at: LearnedAt) -> None:
    """A note of the same day has no time. The label replaces what was committed before it was typed, and no more."""
    # With its key for an id, an entry would be put in order by its path, and so before every note.
    said = replace(saying.entry, id="entry:" + digest(saying.key, "typed"))
    saying, time = replace(saying, entry=said), said.valid_from or draft.day
    typed = datetime.fromisoformat(time).astimezone()
    later = [
        entry
        for entry in draft.entries.on_subject(said.subject)
        if entry.status == "active" and "lesson" not in (entry.kind, said.kind) and entry.id not in draft.learned
        if not dates.compare(entry.valid_from or draft.day, time) and (learned_at(entry) or typed) > typed
    ]
    sayings.doubt(draft, sayings.say(draft, sayings.on_its_own(saying) if later else saying), later)
