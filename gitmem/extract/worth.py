"""The chance that a statement is worth keeping: first from its own words and place, then in the light of its note.

In a plain note, tense and wording tell what lasts. A busy log is full of fine sentences that are junk, so there the
section and the classes of cue words count for more. Each note is judged by a blend of the two.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gitmem.core.notes import Block
from gitmem.extract import cues, features, headings, weights

Scores = tuple[float, float]  # what a statement's wording, and its place, count for
# Whether each column of a row may only speak for a statement (1), only against it (-1), or either.
SIGNS = (1, 1, 0, 0, 0, -1, 1, *cues.SIGNS, 0)
_DECORATED = re.compile("[*`→—✅(（]")


def scores(block: Block, busy: float) -> Scores:
    wording = place = 0.0
    for name, share in (("busy", busy), ("plain", 1 - busy)):
        if share:
            wording += share * weights.linear(name).score(features.wording(block))
            place += share * weights.linear(name).share(features.place(block))
    return wording, place


def busyness(blocks: Sequence[Block]) -> float:
    """From 0 for a short note in plain sentences to 1 for a long one, full of nesting and markup."""
    decorated = sum(bool(block.parents or _DECORATED.search(block.text)) for block in blocks) / (len(blocks) + 4)
    length = min(1.0, max(0.0, (len(blocks) - 20) / 40))
    return min(1.0, max(0.0, 1.3 * decorated + 0.6 * length - 0.15))


def sections(blocks: Sequence[Block]) -> list[list[Block]]:
    found = defaultdict(list)
    for block in blocks:
        found[block.headings, block.date].append(block)
    return list(found.values())


def chance(row: Sequence[float], busy: float) -> float:
    blend = weights.table("blend")
    columns = zip(row, blend["busy"], blend["plain"], strict=True)
    total = sum(value * (busy * in_busy + (1 - busy) * in_plain) for value, in_busy, in_plain in columns)
    return 1 / (1 + math.exp(-max(total, -50)))


def rows(section: Sequence[Block], scored: Sequence[Scores]) -> Iterator[list[float]]:
    """What the blend sees of each statement in a section."""
    totals = [wording + place for wording, place in scored]
    above = {block.text[:200]: total for block, total in zip(section, totals, strict=True)}
    siblings: dict[tuple[str, ...], tuple[float, int]] = defaultdict(lambda: (0.0, 0))
    for block, total in zip(section, totals, strict=True):
        siblings[block.parents] = siblings[block.parents][0] + total, siblings[block.parents][1] + 1
    whole, others = sum(totals), len(totals) - 1
    for n, block in enumerate(section):
        own, (together, group) = totals[n], siblings[block.parents]
        yield [
            *scored[n],
            (whole - own) / others if others else own,
            (together - own) / (group - 1) if group > 1 else own,
            above.get(block.parents[-1], own) if block.parents else own,
            n < others and section[n + 1].parents[-1:] == (block.text[:200],),  # it leads into a list
            bool(headings.announced_kind(block) or headings.prefixed_kind(block.text)[0]),
            *cues.of(block),
            1.0,
        ]
