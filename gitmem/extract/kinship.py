"""From the judge's word on two statements, and what else is known of them, to the odds that consolidation acts on.

The weights are a logistic regression on the tuning workspaces in `benchmarks/workspaces`.
"""

import math
import re
from typing import NamedTuple

from gitmem.extract import rivalry
from gitmem.extract.claims import Claim
from gitmem.extract.rivalry import Odds

# The chances from which a pair is linked, merged, asked about in `review`, and put in order by search.
REPLACES, RESTATES, UNSURE, SUSPECT = 0.6, 0.85, 0.35, 0.05
OVERRULES = 0.75  # to replace what a person labelled, wrote or edited
READING = 0.3  # two lines that are worth less, and differ only in numbers, are a daily reading


class Signs(NamedTuple):
    replaces: float  # these two are the judge's chances
    restates: float
    related: float  # the sum of those two when it reads them without their headings, which often mislead it
    similarity: float
    lead: float  # its similarity, less that of the nearest other statement
    old_worth: float
    new_worth: float
    linked: bool  # the new one replaces something already
    busy: float  # how much its note is a log, where updates are far rarer than repeats


def odds(old: Claim, new: Claim, signs: Signs) -> Odds:
    replaces = _chance(
        -2.5
        + 0.4 * _log_odds(signs.replaces)
        + 0.18 * _log_odds(signs.related)
        + 2.75 * min(signs.similarity, 0.6)
        + 4.8 * min(signs.lead, 0.15)
        + 0.25 * min(_log_odds(signs.old_worth), 0)
        + 0.5 * min(_log_odds(signs.new_worth), 1)
        - 1.6 * signs.linked
        - 0.7 * (new.values <= old.values)
        - 0.65 * (bool(old.context) and old.context == new.context)  # a shared heading makes any two lines look alike
        - 1.7 * _are_siblings(old, new)
        - 2.0 * signs.busy**2
    )
    restates = _chance(-3.2 + 0.8 * _log_odds(signs.restates) + 4.2 * signs.similarity)
    if max(signs.old_worth, signs.new_worth) < READING and _frame(old) == _frame(new):
        return Odds(min(replaces, SUSPECT), 0.0)
    if _are_two_things(old, new):
        return Odds(min(replaces, UNSURE - 0.01), 0.0)
    # The judge is poor at numbers and at "not", and a wrong merger would lose the newer answer.
    if new.former or old.denies != new.denies:
        return Odds(replaces, min(restates, RESTATES - 0.01))
    replaces = min(replaces, SUSPECT) if _takes_nothing_back(old, new, signs.busy) else replaces
    replaces *= 1 - restates
    is_safe = new.values <= old.values and not rivalry.are_under_two_headings(old, new)
    return Odds(replaces, restates if is_safe else min(restates, RESTATES - 0.01))


def without_heading(text: str, claim: Claim) -> str:
    return claim.body if len(claim.words) > 3 and not claim.leans else text


def _frame(claim: Claim) -> set[str]:
    return set(claim.words) - claim.values


def _are_two_things(old: Claim, new: Claim) -> bool:
    """Headings part them only if both are names. So does a first word such as "A3" against "A4"."""
    first = {word for claim in (old, new) for word in claim.words[:1] if re.fullmatch(r"[a-z]+\d+", word)}
    named = old.proper and new.proper and rivalry.are_under_two_headings(old, new)
    return rivalry.are_two_things(old, new) or named or (len(first) == 2 and not new.former)


def _are_siblings(old: Claim, new: Claim) -> bool:
    """Much the same words with another value, but one that is no value differs too: "exotics fee" and "fee"."""
    a, b = _frame(old), _frame(new)
    other_values = old.values - new.values and new.values - old.values
    return (
        bool(other_values and (a - new.stems or b - old.stems))
        and 2 * len(a & b) >= max(len(a), len(b))
        and not new.former
    )


def _takes_nothing_back(old: Claim, new: Claim, busy: float) -> bool:
    """It has no word of its own, or it has the old one's values and names again."""
    marks, lost = old.values | old.names, (old.values | old.names) - new.stems
    if set(new.words) < set(old.words):
        return True
    if busy > 0.5:
        return 3 * len(lost) <= len(marks)
    return len(old.values) > 0 and len(marks) > 2 and not lost & old.values and not (lost and new.names - old.stems)


def _log_odds(chance: float) -> float:
    return math.log(max(chance, 0.002) / max(1 - chance, 0.002))


def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
