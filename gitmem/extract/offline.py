"""The offline extractor: small trained models judge each unlabelled statement, and rules reword it.

It is choosy on purpose. Junk is committed for ever, while a line that is passed over can still be searched.
"""

import re
from collections import Counter
from collections.abc import Iterable

from gitmem.core.entry import KINDS
from gitmem.core.notes import Block, Note
from gitmem.core.records import replace
from gitmem.core.text import slug
from gitmem.extract import features, headings, mentions, phrasing, telltales, unfit, weights, worth
from gitmem.extract.candidate import Candidate, Extractor

KEEP = 0.72  # the worth from which a statement makes an entry by itself
NEAR = 0.2  # from which search takes it for something lasting
FLOOR = 0.03  # and from which it may make one by replacing another, or by being replaced
HANDFUL, CROWDED = 6, 0.9  # in one day's note, each entry beyond the best few must be worth this much
DANGLING = 0.5  # what is left of its worth if a statement points at something that it does not name
DOUBT = 0.15  # off its importance, in proportion to the chance that it is junk
MOST_DOUBTFUL = 15  # lines of one reading that are followed up, which bounds the time of a commit
MAX_STATEMENTS = 2_000  # of one note; anything longer is a dump


def judge(note: Note, statements: Iterable[Block], floor: float = FLOOR) -> dict[str, Candidate]:
    """A candidate for each statement that is worth `floor` or more. Its worth says whether it is to be kept."""
    if not (wanted := {block.key for block in statements}):
        return {}
    blocks = list(note.statements().values())[:MAX_STATEMENTS]
    wanted, busy = wanted - unfit.keys(blocks), worth.busyness(blocks)
    judged: list[tuple[Block, float]] = []
    for section in worth.sections(blocks):
        if any(block.key in wanted for block in section):
            rows = zip(section, worth.rows(section, [worth.scores(block, busy) for block in section]), strict=True)
            judged += [(block, worth.chance(row, busy)) for block, row in rows if block.key in wanted]
    if floor and unfit.is_discussion(blocks):
        judged = [(block, max(chance, KEEP)) for block, chance in judged if unfit.is_conclusion(block)]
    judged = [(block, chance) for block, chance in judged if chance >= floor or telltales.may_have(block)]
    ranked = sorted(judged, key=lambda pair: -pair[1])
    spare = {
        id(block)
        for block, chance in ranked[MOST_DOUBTFUL:]
        if chance < KEEP and floor and not telltales.may_have(block)
    }
    judged = [(block, chance) for block, chance in judged if id(block) not in spare]
    people = mentions.people("\n".join(block.text[: unfit.MAX_CHARACTERS] for block in blocks)) if judged else set()
    found = {block.key or "": replace(_candidate(note, block, chance, people), busy=busy) for block, chance in judged}
    _hold_back_a_crowd(found, {block.key or "": block.date for block, _ in judged})
    # One key with two values in one note is two things that the heading does not tell apart.
    uses = Counter(candidate.subject for candidate in found.values())
    return {
        key: replace(c, subject=None) if uses[c.subject] > 1 else c
        for key, c in found.items()
        if c.text and c.worth >= floor
    }


def sketch(block: Block) -> Candidate:
    """Its wording and subject alone, for which no model is needed."""
    phrase = phrasing.of(block)
    subject = ":".join(filter(None, (phrase.topic, phrase.key))) if phrase.key else None
    return Candidate("fact", phrase.text, 0.55, subject, phrase.topic, phrase.gist, worth=0.0)


def _candidate(note: Note, block: Block, chance: float, people: set[str]) -> Candidate:
    phrase = phrasing.of(block)
    seen = features.wording(block) + features.place(block)
    kind = phrase.kind or headings.announced_kind(block)
    if told := telltales.kind(block, phrase):
        chance, kind = max(chance, CROWDED), kind or told
    kind = kind or max(KINDS, key=lambda name: weights.linear(name).score(seen))
    importance = weights.linear("importance").score(seen) - DOUBT * (1 - chance)
    person = _person(note, block, people)
    topic = f"person:{slug(person)}" if person else phrase.topic
    return Candidate(
        kind,
        phrase.text,
        round(min(max(importance, 0.55), 0.9), 2),
        subject=":".join(filter(None, (topic, phrase.key))) if phrase.key and kind != "lesson" else None,
        topic=topic,
        gist=phrase.key or phrase.gist,
        project=mentions.project(block),
        tags=(*([f"@{slug(person)}"] if person else []), *mentions.names(phrase.text, people)),
        worth=chance * (DANGLING if phrase.dangling else 1),
    )


def _person(note: Note, block: Block, people: set[str]) -> str | None:
    """The one whom the statement's section is about."""
    name, *more = headings.about(block) or [""]
    listed = "/people/" in note.path or any(re.fullmatch("(?i)people|contacts", h) for h in block.headings[:-1])
    is_name = re.fullmatch(r"[^\W\d]+(?: [^\W\d]+)?", name) and name.istitle() and name not in ("People", "Contacts")
    return name.split()[0] if is_name and not more and (listed or name in people) else None


def _hold_back_a_crowd(found: dict[str, Candidate], days: dict[str, str | None]) -> None:
    """A long day's log has many lines that are nearly good enough. A note without a date has had more than a day."""
    ranks: Counter[str | None] = Counter()
    for key, candidate in sorted(found.items(), key=lambda pair: -pair[1].worth):
        ranks[days[key]] += 1
        if days[key] and ranks[days[key]] > HANDFUL and KEEP <= candidate.worth < CROWDED:
            found[key] = replace(candidate, worth=KEEP - 0.01)


OFFLINE = Extractor("offline/1", judge)
