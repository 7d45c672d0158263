"""Numbers of the day. One line cannot tell "Oil tank: 42%" from a setting, but a setting does not change every week."""

from gitmem.core import clues, dates
from gitmem.core.entry import Entry
from gitmem.core.ledger import Row
from gitmem.ops.learning import revising
from gitmem.store.draft import Draft
from gitmem.store.leads import Lead

DAYS = 21  # three values within this many make a reading


def may_be_one(said: Entry) -> bool:
    return said.origin == "offline" and any(character.isdigit() for character in said.text)


def is_one(said: Entry, passed: list[Lead], clue_count: int) -> bool:
    """The same words, with other figures, were passed over on two recent days."""
    return len({lead.day for lead in passed if lead.shared == clue_count and _is_recent(lead.day, said)}) >= 2


def give_up(draft: Draft, said: Entry, latest: Entry) -> bool:
    """If this is the third figure in a row, the entries of the others were a mistake, and are dropped."""
    chain = draft.entries.on_subject(latest.subject)
    recent = {entry.valid_from for entry in chain if _is_recent(entry.valid_from, said)}
    words = {frozenset(w for w in clues.stems(entry.text) if w.isalpha()) for entry in (said, *chain)}
    if len(recent) < 2 or len(words) > 1 or not all(map(draft.is_untouched_offline, chain)):
        return False
    revising.drop(draft, chain)
    for entry in chain:  # so that `is_one` knows the next one
        for row in draft.ledger.about(entry.id)[:1]:
            draft.record(
                Row("passed", row.key, row.date, row.extractor, row.path, clues=clues.of(entry.text, entry.subject))
            )
    return True


def _is_recent(day: str | None, said: Entry) -> bool:
    return bool(day and said.valid_from and 0 < dates.ordinal(said.valid_from) - dates.ordinal(day) <= DAYS)
