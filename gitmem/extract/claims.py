"""An entry's text taken apart for comparison: what it is about, its frame, its values, and what it says is over."""

import re
from functools import lru_cache

from gitmem.core import clues, dates, terms
from gitmem.core.entry import KINDS, is_guessed
from gitmem.core.records import record
from gitmem.core.text import slug
from gitmem.extract import headings, mentions

_CALENDAR = "monday tuesday wednesday thursday friday saturday sunday daily weekly monthly fortnightly hourly nightly"
_AMOUNTS = """one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty
    hundred half once twice first second third last noon midnight morning afternoon evening понедельник вторник среда
    четверг пятница суббота воскресенье один два три четыре пять шесть семь восемь девять десять двадцать тридцать"""
_VALUES = frozenset(map(clues.stem, [*_CALENDAR.split(), *_AMOUNTS.split(), *dates.MONTHS])) - {"may", "march"}
_NUMERAL = r"[一二两三四五六七八九十百千半]|周[日天末]"
# Two statements that differ in one of these are about two things.
_VARIED = """staging stage production dev test testing qa sandbox local preview canary ios android web mobile desktop
    windows linux macos internal external public private primary secondary backup fallback replica personal work home
    office weekday weekend summer winter eu uk read write inbound outbound upload download minimum maximum min max
    frontend backend train eval validation 测试 生产 线上 备用 批发 零售 тестовый боевой"""
_VARIANTS = frozenset(map(clues.stem, _VARIED.split()))
_CLAUSE = r"[^,;.()，；。—]"
# The part of a statement that names what it does away with.
_FORMER = (
    rf"(?i)\b(?:from|off) (?P<a>{_CLAUSE}{{1,50}}?) (?:over to|down to|up to|back to|onto|to|→)\b"
    rf"|\b(?:instead of|rather than|no longer|no more|not|replac\w+|in place of|drop(?:ped|ping|s)?|stopped|ditched"
    rf"|left|was|were|used to|previously|formerly|retired|cancell?ed|scrapped|gave up|given up|away from|out of|off"
    rf"|(?:over|down|up|back) from|вместо|больше не|раньше) (?P<b>{_CLAUSE}{{1,50}}?)"
    r"(?= (?:with|for|by|and|because)\b|$|[,;.()—])"
    rf"|(?:^|(?<=[,;.(—]))(?P<c>{_CLAUSE}{{1,60}}?) (?:is|are|has been|was) "
    r"(?:gone|out|dropped|retired|scrapped|cancell?ed|over|lifted|dead)\b"
    rf"|(?<!\S)(?P<d>[^\s→]+) ?(?:→|->)|[从由](?P<e>.{{1,16}}?)[换改调挪升降涨搬迁切]|不[再用](?P<f>[^，；。]{{1,12}})"
    rf"|\b(?:с|со) (?P<g>{_CLAUSE}{{1,30}}?) (?:на|до)\b"
)
_BOUNDS = dict.fromkeys(("before", "earliest", "min", "minimum", "least", "opens"), "lower")
_BOUNDS |= dict.fromkeys(("after", "latest", "max", "maximum", "most", "closes"), "upper")
_PRONOUN = r"(?i)(?:he|she|they|it|his|her|their|its|our|wants|prefers|likes|works|lives|owns|uses|needs|она?)\b|[他她]"
_ADDITION = r"(?i)\b(?:also|too|as well|another|additional\w*|second|alongside|besides|plus|both|тоже|также)\b|也|另"


@record
class Claim:
    context: frozenset[str]  # stems, as are the rest
    proper: bool  # the context is a name, or has a number in it
    words: tuple[str, ...]
    values: frozenset[str]
    names: frozenset[str]
    owners: frozenset[str]  # whom or which one it is about, where that is plain
    purpose: frozenset[str]  # as in "Airline for Asia"
    bounds: frozenset[str]  # words such as "before" and "at most"
    former: frozenset[str]
    variants: frozenset[str]
    body: str
    leans: bool  # it begins with a pronoun, so its context is its subject
    adds: bool
    denies: bool

    @property
    def stems(self) -> frozenset[str]:
        """Of its context and its words together."""
        return self.context.union(self.words)


@lru_cache(maxsize=4_096)
def of(text: str, subject: str) -> Claim:
    head, colon, body = text[:600].partition(": ")
    own = is_guessed(subject)
    # In "Port: 5433" with no heading, the key is what is said, not where.
    if not colon or len(head) > 120 or (not own and ":" not in subject and slug(head, 32) == subject):
        head, body = subject.rpartition(":")[0] if own or colon else subject, text[:600]
    context = frozenset(clues.stems("" if head in KINDS else head))
    if headings.is_occasion(head) and not re.match(_PRONOUN, body):
        context = frozenset()
    # A time, a version or an address is one value, not several numbers.
    joined = re.sub(r"(?<=\d)[.:,](?=\d)", "x", body)
    words = tuple(clues.stems(joined))
    values = frozenset(w for w in words if w in _VALUES or re.search(rf"\d|{_NUMERAL}", w))
    capitals = re.findall(r"`[^`]+`|[@«][\w -]+|\b[A-ZА-Я][\w.-]*|\b\w+[-_./]\w[\w./-]*", joined)
    if not body.isascii() and any(map(terms.is_unspaced, body[:40])):
        capitals += re.findall("[a-z]+", joined)
    names = frozenset(clues.stems(" ".join(capitals))) - values
    former = (" ".join(filter(None, match.groups())) for match in re.finditer(_FORMER, joined))
    purpose = re.match(r"(?:\S+ ){1,3}for (?:the |a |an )?(\w+)", joined)
    return Claim(
        context,
        bool(re.search(r"[ (][A-ZА-Я]|\d|[a-z][-_][a-z]", head)) and head in text,
        words,
        values,
        names,
        frozenset(clues.stems(_whose(body, subject))),
        frozenset(clues.stems(purpose[1] if purpose else "")) - values,
        frozenset(_BOUNDS[word] for word in re.findall("[a-z]+", body.lower()) if word in _BOUNDS),
        frozenset(clues.stems(" ; ".join(former))),
        (context | set(words)) & _VARIANTS,
        body,
        bool(re.match(_PRONOUN, body)),
        bool(re.search(_ADDITION, body)),
        bool(re.search(r"(?i)\b(?:not|no|never|without|не)\b|n't|[不别]", body)),
    )


@lru_cache(maxsize=8)
def ends_something(text: str) -> bool:
    return bool(re.search(_FORMER, text[:600]))


def _whose(body: str, subject: str) -> str:
    """A person, or the number that picks out one of several, as in "Bench 2 has" and "PR #412 needs"."""
    if subject.startswith("person:"):
        return subject.split(":")[1]
    if owner := re.match(r"@(\w+)|([A-ZА-Я][a-zа-я]+)['’]s |(?:[Tt]he )?[^\W\d]+[ -]#?(\d+):? [a-z]+(?:s|ed)\b", body):
        return owner[1] or owner[2] or owner[3]
    return " ".join(name for name in mentions.people(body) if body.startswith(name))
