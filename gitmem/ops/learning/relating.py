"""Supersession by meaning: a statement is compared with the nearest earlier ones, whatever their words."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gitmem.core import dates
from gitmem.core.entry import Entry
from gitmem.core.ledger import Pair
from gitmem.core.records import replace
from gitmem.extract import claims, kinship, offline, rivalry
from gitmem.extract.rivalry import Odds
from gitmem.index.neighbours import Neighbours
from gitmem.models.local import judge
from gitmem.ops.learning import chains, joining, revising, sayings
from gitmem.ops.learning.rivals import IN_A_LOG
from gitmem.ops.learning.sayings import Saying
from gitmem.ops.learning.scribe import Scribe
from gitmem.store.committed import NoteVersion
from gitmem.store.draft import Draft

LOOKED_AT, COMPARED = 24, 4  # for each statement
LEAST_SIMILARITY, MOST_BEHIND = 0.15, 0.25  # of those that are compared; and their distance from the nearest
READ_AGAIN, AGREED = 0.07, 0.8  # chances of the judge's


class _Side(NamedTuple):
    entry: Entry
    saying: Saying | None  # from the offline extractor, if it has judged the statement
    exists: bool  # else `entry` is only what the statement would make

    @property
    def name(self) -> str:
        return self.entry.id if self.exists or not self.saying else self.saying.key

    @property
    def worth(self) -> float:
        return 1.0 if self.entry.origin != "offline" or not self.saying else self.saying.worth

    @property
    def busy(self) -> float:
        return self.saying.busy if self.saying else 0.0

    @property
    def is_chatter(self) -> bool:
        """A log repeats its reports in other words, so there a likeness says little about worth."""
        return not self.exists and self.worth < IN_A_LOG * self.busy


class _Match(NamedTuple):
    odds: Odds
    old: _Side


class Relater:
    def __init__(self, draft: Draft, neighbours: Neighbours) -> None:
        self.draft, self.neighbours = draft, neighbours
        self._read: dict[str, dict[str, Saying]] = {}

    def meet(self, name: str) -> None:
        """`name` is a statement's key, or an entry's id."""
        new = self._side(name)
        if not new or new.is_chatter or not judge.can_read(new.entry.text):
            return
        if new.exists and name not in (new.entry.id, *self._first_keys(new.entry)):  # it only repeats the entry
            return
        matches = sorted(self._matches(name, new), key=lambda match: -sum(match.odds))
        if matches and self._settle(new, matches[0]):
            return
        for odds, old in matches[:2]:
            chance, known = round(100 * odds.replaces), self.draft.ledger.suspected_after([old.name])
            if odds.replaces >= kinship.SUSPECT and chance > round(100 * known.get(new.name, 0)):
                self.draft.record(Pair("suspect", old.name, new.name, chance))

    def _first_keys(self, entry: Entry) -> list[str]:
        rows = self.draft.ledger.about(entry.id)
        return list({row.key for row in rows} - {row.key for row in rows if row.outcome == "restated"})

    def _matches(self, name: str, new: _Side) -> Iterator[_Match]:
        near = [one for one in self._candidates(name, new) if judge.can_read(one[0].entry.text)]
        said, claim = new.entry.text, claims.of(new.entry.text, new.entry.subject)
        chances = judge.chances([(old.entry.text, said) for old, _ in near])
        for (old, similarity), judged in zip(near, chances, strict=True):
            earlier = claims.of(old.entry.text, old.entry.subject)
            bare = kinship.without_heading(old.entry.text, earlier), kinship.without_heading(said, claim)
            again = judged[0] > READ_AGAIN and bare != (old.entry.text, said)
            related = sum(judge.chances([bare])[0] if again else judged)
            lead = similarity - max((other for one, other in near if one is not old), default=LEAST_SIMILARITY)
            linked = bool(new.entry.supersedes)
            signs = kinship.Signs(*judged, related, similarity, lead, old.worth, new.worth, linked, new.busy)
            yield _Match(kinship.odds(earlier, claim, signs), old)

    def _candidates(self, name: str, new: _Side) -> Iterator[tuple[_Side, float]]:
        """For each chain that is near, the member that held at the time."""
        draft, said = self.draft, new.entry
        seen = {new.name, *(entry.id for entry in (joining.chain_of(draft, said) if new.exists else []))}
        day, left, least = dates.ordinal(said.valid_from or draft.day), COMPARED, LEAST_SIMILARITY
        for other, similarity in self.neighbours.before(name, day, LOOKED_AT).items():
            if similarity < least or not left:
                return
            old = self._side(other)
            if not old or old.name in seen or old.is_chatter:
                continue
            if chains.follows(draft, old.entry, said) or _are_one_list(old.entry, said):
                continue
            chain = joining.chain_of(draft, old.entry) if old.exists else [old.entry]
            seen |= {old.name, *(entry.id for entry in chain)}
            held = [entry for entry in chain if not chains.follows(draft, entry, said)][-1]
            if not old.exists or sayings.holds(draft, held, said):
                left, least = left - 1, max(least, similarity - MOST_BEHIND)
                yield (old if held.id == old.entry.id else self._side(held.id) or old), similarity

    def _settle(self, new: _Side, best: _Match) -> bool:
        """Returns whether the two were linked, merged, or put up for review."""
        draft, (odds, old) = self.draft, best
        first, second = (joining.chain_of(draft, s.entry) if s.exists else [s.entry] for s in (old, new))
        if joining.is_ruled_on(draft, first, second):
            return True
        if odds.restates >= kinship.RESTATES and old.exists and len(second) == 1:
            if not new.exists and new.saying:
                sayings.restate(draft, new.saying, old.entry)
                return True
            if draft.is_untouched_offline(new.entry) and old.entry.private == new.entry.private:
                revising.absorb(draft, old.entry, new.entry)
                return True
        guessed = not old.exists or draft.is_untouched_offline(old.entry)
        sure = odds.replaces >= (kinship.REPLACES if guessed else kinship.OVERRULES)
        sure = sure and joining.may_join(draft, first, second) and self._fit_together(first, second, (old, new))
        if sure and (older := self._made(old)) and (newer := self._made(new)):
            # A line that was passed over may have turned out to repeat an entry of some chain.
            first, second = joining.chain_of(draft, older), joining.chain_of(draft, newer)
            if older.id not in {entry.id for entry in second} and joining.may_join(draft, first, second):
                joining.join(draft, first, second)
            return True
        if old.exists and new.exists and sum(odds) >= kinship.UNSURE:
            if new.entry.id not in draft.ledger.paired(old.entry.id, "unsure"):
                sayings.doubt(draft, new.entry, [old.entry])
            return True
        return False

    def _fit_together(self, first: list[Entry], second: list[Entry], judged: tuple[_Side, _Side]) -> bool:
        """Where two chains interleave, one mistake would make several, so the judge must agree to each new link."""
        known = {(a.id, b.id) for chain in (first, second, [side.entry for side in judged]) for a, b in pairwise(chain)}
        links = pairwise(joining.in_time(self.draft, [*first, *second]))
        new = [(a.text, b.text) for a, b in links if (a.id, b.id) not in known]
        return all(sum(found) > AGREED for found in judge.chances(new))

    def _made(self, side: _Side) -> Entry | None:
        if side.exists or not side.saying:
            return side.entry
        return sayings.say(self.draft, sayings.on_its_own(side.saying))

    def _side(self, name: str) -> _Side | None:
        """None for what a person has deleted or retracted, or a model has passed over."""
        draft = self.draft
        rows = draft.ledger.by_key([name]).get(name, [])
        if ids := [name] if name.startswith("entry:") else [row.entry for row in rows if row.entry]:
            entry = next((entry for entry in map(draft.entries.get, ids[::-1]) if entry), None)
            if not entry or entry.status == "retracted":
                return None
            said = self._sayings(entry.source_path or "") if entry.origin == "offline" else {}
            return _Side(entry, next(filter(None, map(said.get, self._first_keys(entry))), None), True)
        if not rows or any(row.extractor.startswith("model/") for row in rows):
            return None
        saying = self._sayings(rows[-1].path).get(name)
        if saying and saying.entry.kind == "lesson":  # only a guess, and a change may read like one
            saying = replace(saying, entry=replace(saying.entry, kind="decision"))
        return _Side(saying.entry, saying, False) if saying else None

    def _sayings(self, path: str) -> dict[str, Saying]:
        if path not in self._read:
            self._read[path] = {}
            if stored := self.draft.committed.blob_at(path):
                scribe = Scribe(self.draft, NoteVersion(path, stored[0]))
                blocks = scribe.note.statements()
                for key, found in offline.judge(scribe.note, blocks.values()).items():
                    self._read[path][key] = scribe.saying(blocks[key], offline.OFFLINE.name, found)
        return self._read[path]


def _are_one_list(old: Entry, new: Entry) -> bool:
    together = old.source_path and (old.source_path, old.valid_from) == (new.source_path, new.valid_from)
    return bool(together) and abs((old.source_line or 0) - (new.source_line or 0)) < rivalry.LIST_LINES
