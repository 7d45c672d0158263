"""From the judge's word on two statements, and what else is known of them, to the odds that consolidation acts on.

The weights are a logistic regression on the tuning workspaces in `benchmarks/workspaces`.
"""

import math
from typing import NamedTuple

from gitmem.extract import offline, rivalry
from gitmem.extract.claims import Claim
from gitmem.extract.rivalry import Odds

# The chances from which a pair is linked, merged, asked about in `review`, and put in order by search.
REPLACES, RESTATES, UNSURE, SUSPECT = 0.55, 0.85, 0.35, 0.05
OVERRULES = 0.75  # to replace what a person labelled, wrote or edited


class Signs(NamedTuple):
    replaces: float  # these two are the judge's chances
    restates: float
    similarity: float
    lead: float  # its similarity, less that of the nearest other statement
    old_worth: float
    new_worth: float
    linked: bool  # the new one replaces something already
    busy: float  # how much its note is a log, where updates are far rarer than repeats


def odds(old: Claim, new: Claim, signs: Signs) -> Odds:
    nearness = 3.4 * min(signs.similarity, 0.6) + 5.0 * min(signs.lead, 0.15)
    worth = 0.3 * min(_log_odds(signs.old_worth), 0) + 0.5 * min(_log_odds(signs.new_worth), 1)
    rarity = 1.25 * signs.linked + 2 * signs.busy**2
    replaces = _chance(-3.4 + 0.54 * _log_odds(signs.replaces) + nearness + worth - rarity)
    restates = _chance(-2.3 + _log_odds(signs.restates) + 1.8 * signs.similarity)
    if max(signs.old_worth, signs.new_worth) < offline.KEEP and _differ_in_numbers(old, new):  # a daily reading
        return Odds(min(replaces, SUSPECT), 0.0)
    if rivalry.are_two_things(old, new):
        return Odds(min(replaces, UNSURE - 0.01), 0.0)
    # The judge is poor at numbers and at "not", and a wrong merger would lose the newer answer.
    if new.former or old.denies != new.denies:
        return Odds(replaces, min(restates, RESTATES - 0.01))
    replaces = min(replaces, SUSPECT) if _takes_nothing_back(old, new, signs.busy) else replaces
    return Odds(replaces, restates if new.values <= old.values else min(restates, RESTATES - 0.01))


def _differ_in_numbers(old: Claim, new: Claim) -> bool:
    return set(old.words) - old.values == set(new.words) - new.values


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
