"""Supersession without subjects: a statement is compared with the entries and passed lines that share its words."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitmem.core import clues, lifecycle
from gitmem.core.entry import Entry, has_unique_subject
from gitmem.core.ledger import Pair, Row
from gitmem.core.records import replace
from gitmem.extract import claims, offline, rivalry
from gitmem.extract.rivalry import Odds
from gitmem.ops.learning import chains, daily_numbers, sayings
from gitmem.ops.learning.passed_over import PassedOver
from gitmem.ops.learning.sayings import Saying
from gitmem.store.draft import Draft
from gitmem.store.leads import Lead

COMPARED, COMPARED_PASSED = 4, 3  # for each statement
TOGETHER = 0.25  # what two statements must be worth in sum, for a replacement to make entries of both
IN_A_LOG = 0.6  # and what each must be worth in a busy log


class _Match(NamedTuple):
    odds: Odds
    entry: Entry
    passed: Saying | None = None  # if it is no entry yet


class Rivals:
    def __init__(self, draft: Draft, at_hand: Iterable[Saying]) -> None:
        self.draft = draft
        self.enabled = draft.committed.workspace.settings.offline
        self.passed = PassedOver(draft, at_hand)

    def meet(self, saying: Saying) -> None:
        """The statement makes an entry, replaces one, says one again, or is passed over."""
        draft, said = self.draft, saying.entry
        named = saying.has_subject and said.origin != "offline"
        twins, deleted = sayings.twins_of(draft, said)
        if twins or deleted or not self.enabled:
            sayings.say(draft, saying if named else self._repeated(saying, twins))
            return
        wanted = clues.of(said.text, said.subject)
        if saying.worth < IN_A_LOG * saying.busy - 0.3:  # it could neither make an entry nor replace one
            self._pass(saying, wanted)
            return
        day = said.valid_from or draft.day
        matches = list(
            self._entries(saying, _close(said, draft.committed.leads.follow(wanted, day), wanted, 0.15), named)
        )
        same = max(matches, key=lambda match: match.odds.restates, default=None)
        if same and said.origin == "offline" and same.odds.restates >= rivalry.RESTATES and self._stands(same, said):
            sayings.restate(draft, saying, same.entry)
            return
        may_be_reading = saying.worth < offline.CROWDED and daily_numbers.may_be_one(said)
        may_replace = not named and saying.worth >= IN_A_LOG * saying.busy
        leads = draft.committed.leads.follow(wanted, day, passed=True) if may_be_reading or may_replace else []
        reading = may_be_reading and daily_numbers.is_one(said, leads, len(wanted))
        if may_replace and not reading:
            matches += self._passed_lines(saying, _close(said, leads, wanted, 0.25))
        best = max(matches, key=lambda match: match.odds.replaces, default=None)
        sure = best if best and self._is_sure(saying, best) else None
        if sure and saying.worth < offline.KEEP and not sure.passed:
            reading = daily_numbers.give_up(draft, said, sure.entry)
            sure = None if reading else sure
        if sure:
            self._replace(saying, sure, named)
        elif reading:
            self._pass(replace(saying, worth=0), wanted)
        elif saying.worth < offline.KEEP:
            if best and best.odds.replaces >= rivalry.UNSURE and saying.busy < 0.5:  # it may matter for that alone
                saying = replace(saying, worth=max(saying.worth, offline.NEAR))
            self._pass(saying, wanted)
            self._suspect(saying, saying.key, matches if saying.worth >= offline.NEAR else [])
        elif entry := sayings.say(draft, saying if named else self._unclaimed(saying)):
            unsure = max((match for match in matches if not match.passed), key=lambda m: max(m.odds), default=None)
            sayings.doubt(draft, entry, [unsure.entry] if unsure and max(unsure.odds) >= rivalry.UNSURE else [])
            self._suspect(saying, entry.id, matches)

    def _suspect(self, saying: Saying, name: str, matches: list[_Match]) -> None:
        for match in sorted(matches, key=lambda match: -match.odds.replaces)[:2]:
            if match.odds.replaces >= rivalry.SUSPECT:
                pair = [match.passed.key if match.passed else match.entry.id, name]
                late = chains.follows(self.draft, match.entry, saying.entry)
                older, newer = pair[::-1] if late else pair
                self.draft.record(Pair("suspect", older, newer, round(100 * match.odds.replaces)))

    def _repeated(self, saying: Saying, twins: list[Entry]) -> Saying:
        """`Key: value` may go back to an earlier value, unless a person gave the one in between."""
        if saying.has_subject and twins and twins[-1].status != "retracted":
            later = lifecycle.heads(twins[-1], self.draft.entries)
            if all(entry.origin in ("offline", "model") for entry in later):
                return replace(saying, entry=replace(saying.entry, subject=twins[-1].subject))
        return sayings.on_its_own(saying)

    def _unclaimed(self, saying: Saying) -> Saying:
        """A guessed subject replaces nothing by itself."""
        taken = not has_unique_subject(saying.entry) and self.draft.entries.on_subject(saying.entry.subject)
        return sayings.on_its_own(saying) if taken else saying

    def _pass(self, saying: Saying, wanted: tuple[int, ...]) -> None:
        said = saying.entry
        outcome = "near" if saying.worth >= offline.NEAR else "passed"
        row = Row(outcome, saying.key, said.valid_from, saying.extractor, said.source_path or "")
        self.draft.record(row._replace(clues=wanted))

    def _entries(self, saying: Saying, leads: list[Lead], named: bool) -> Iterator[_Match]:
        for lead in leads[:COMPARED]:
            entry = self.draft.entries.at(lead.name)
            if not entry or entry.status == "retracted":
                continue
            # Two subjects that people gave are two questions.
            if not named or (entry.origin == "offline" and entry.subject != saying.entry.subject):
                yield _Match(self._odds(entry, saying, lead), entry)

    def _passed_lines(self, saying: Saying, leads: list[Lead]) -> Iterator[_Match]:
        for lead in leads[:COMPARED_PASSED]:
            old = self.passed.sketch(lead.name)
            if old and not chains.follows(self.draft, old.entry, saying.entry):
                odds = self._odds(old.entry, saying, lead)
                if old := self.passed.judged(old) if odds.replaces >= rivalry.REPLACES else old:
                    yield _Match(odds, old.entry, old)

    def _odds(self, other: Entry, saying: Saying, lead: Lead) -> Odds:
        said = saying.entry
        old, new = (said, other) if chains.follows(self.draft, other, said) else (other, said)
        odds = rivalry.odds(claims.of(old.text, old.subject), claims.of(new.text, new.subject), lead.standing)
        together = (old.source_path, old.valid_from) == (new.source_path, new.valid_from)
        near = abs((old.source_line or 0) - (new.source_line or 0)) < rivalry.LIST_LINES
        lessons = [entry for entry in (old, new) if entry.kind == "lesson"]
        # Lessons add up, as do the items of one list. But one that is only guessed to be a lesson may be a change.
        if (together and near) or (lessons and (lessons[1:] or lessons[0].origin != "offline")):
            return Odds(0.0, odds.restates if old.kind == new.kind else 0.0)
        same_key = saying.has_subject and ":" in said.subject and other.subject == said.subject
        if same_key and odds.replaces > odds.restates:  # under the same heading, too
            odds = odds._replace(replaces=max(odds.replaces, rivalry.SAME_KEY))
        return rivalry.in_a_log(odds, saying.busy)

    def _stands(self, match: _Match, said: Entry) -> bool:
        return not chains.follows(self.draft, match.entry, said) and sayings.holds(self.draft, match.entry, said)

    def _is_sure(self, saying: Saying, match: _Match) -> bool:
        """An unlabelled line needs more to overrule what a person wrote down than to overrule its own sort."""
        said, other = saying.entry, match.entry
        if other.origin == "import" and other.kind != said.kind:
            return False
        # A log repeats its reports with new details, so there a replacement says little about worth.
        if any(one and one.worth < IN_A_LOG * one.busy for one in (saying, match.passed)):
            return False
        guessed = match.passed or self.draft.is_untouched_offline(other)
        old, new = (said, other) if chains.follows(self.draft, other, said) else (other, said)
        pair = [claims.of(entry.text, entry.subject) for entry in (old, new)]
        if (saying.busy > 0.5 or not guessed or rivalry.is_thin(*pair)) and not rivalry.is_telling(*pair):
            return False
        if match.passed:
            return match.odds.replaces >= rivalry.REPLACES and match.passed.worth + saying.worth >= TOGETHER
        if saying.worth < offline.NEAR and not (guessed and rivalry.names_what_it_ends(*pair)):
            return bool(guessed) and match.odds.replaces >= rivalry.CERTAIN
        return match.odds.replaces >= (rivalry.REPLACES if guessed else rivalry.OVERRULES)

    def _replace(self, saying: Saying, match: _Match, named: bool) -> None:
        if saying.entry.kind == "lesson":
            saying = replace(saying, entry=replace(saying.entry, kind="decision"))
        draft, said = self.draft, saying.entry
        old = sayings.say(draft, self._unclaimed(match.passed)) if match.passed else match.entry
        if old and named:
            links = (old.id,) if old.status == "active" and not chains.follows(draft, old, said) else ()
            saying = replace(saying, entry=replace(said, supersedes=said.supersedes + links))
        else:
            saying = sayings.succeeding(draft, saying, old) if old else self._unclaimed(saying)
        sayings.say(draft, saying)


def _close(said: Entry, leads: list[Lead], wanted: tuple[int, ...], share: float) -> list[Lead]:
    """Those with this share of its clues. For "dropped Sentry for good", one rare word is enough."""
    close = [lead for lead in leads if lead.shared >= share * len(wanted)]
    if len(close) < len(leads) and claims.ends_something(said.text):
        return [lead for lead in leads if lead in close or lead.rarest > 0.7]
    return close
