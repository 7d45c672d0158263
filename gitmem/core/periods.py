"""The days that a question names, as in "last week", "in March" or "on 7 May 2023"."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from gitmem.core.dates import MONTHS

# A note often tells of the days before it, and less often of those to come.
LATE_SHARE, LATE_DAYS, EARLY_DAYS = 0.75, 7, 3
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12, "q1": 1, "q2": 4, "q3": 7, "q4": 10}
_RUSSIAN = ("янв", "фев", "мар", "апр", "ма", "июн", "июл", "авг", "сен", "окт", "ноя", "дек")
_IN_ENGLISH = {
    "позавчера|前天|the day before yesterday": "2 days ago",
    "вчера|昨天|昨日|last night": "yesterday",
    "сегодня|今天|今日|tonight|this (?:morning|afternoon|evening)": "today",
    "на прошлой неделе|(?<![早晚马线])上个?(?:周|星期)": "last week",
    "на этой неделе|本周|这个?(?:周|星期)": "this week",
    "в прошлом месяце|上个?月": "last month",
    "в этом месяце|本月|这个月": "this month",
    "в прошлом году|去年": "last year",
    "в этом году|今年": "this year",
}
_LENGTHS = {"day": 1, "week": 7, "month": 30, "year": 365}
_COUNT = rf"(\d{{1,3}}|an?|a few|few|a couple of|couple of|{'|'.join(_NUMBERS)})"
_MONTH = "(" + "|".join(f"{name}|{name[:3]}" for name in MONTHS) + r"|sept)\b\.?"
_DAY, _YEAR = r"(\d\d?)(?:st|nd|rd|th)?\b", r"(?:,? (?:of )?((?:19|20)\d\d)\b)?"
_PART = r"(?:(early|beginning|start|first week|mid|middle|late|end|last week)(?: of)?[ -])?"
_ONE_DAY = timedelta(1)
Span = tuple[date, date]


class Period(NamedTuple):
    first: date
    last: date
    rest: str  # the question without the words that name the days
    written: str  # those words, if they are a date that a note could spell out too, and not relative to today

    def nearness(self, day: str | None) -> float:
        """1 for a day inside it, falling off outside."""
        if not day:
            return 0.0
        then = date.fromisoformat(day[:10])
        late, early = (then - self.last).days, (self.first - then).days
        if max(late, early) <= 0:
            return 1.0
        # "Yesterday" is exact in a way that "in March" is not.
        slack = 1 if self.written else min(1, ((self.last - self.first).days + 1) / 14)
        return float(LATE_SHARE * 0.5 ** (late / LATE_DAYS / slack if late > 0 else early / EARLY_DAYS / slack))


def find(question: str, today: date, latest: date) -> Period | None:
    """A date without a year is the last such by `latest`, the day of the newest note."""
    for foreign, english in _IN_ENGLISH.items():
        question = re.sub(rf"(?i)(?<![a-zа-я])(?:{foreign})(?![a-zа-я])", f" {english} ", question)
    named_year = rf"(?i)\b({_MONTH}(?: {_DAY})?|{'|'.join(_SEASONS)}),? (?:of )?(?P<which>last|this) year\b"
    question = re.sub(named_year, lambda m: f"{m[1]} {today.year - (m['which'].lower() == 'last')}", question)
    found: list[tuple[int, int, Span, bool]] = []
    for pattern, written, read in _readers(today, latest):
        for match in re.finditer(rf"(?i)(?<![a-z0-9а-я_./#-])(?:{pattern})(?![a-z0-9а-я_-])", question):
            if not any(start < match.end() and match.start() < end for start, end, _, _ in found):
                try:
                    found.append((*match.span(), read(*(group and group.lower() for group in match.groups())), written))
                except (ValueError, OverflowError):
                    continue
    if not found:
        return None
    found.sort()
    first, last = min(span[0] for _, _, span, _ in found), max(span[1] for _, _, span, _ in found)
    lead = re.search(r"(?i)\b(since|after|before|until|by)\s+(?:the\s+)?$", question[: found[0][0]])
    if lead and len(found) == 1:
        next_day, eve = min(last, date.max - _ONE_DAY) + _ONE_DAY, max(first, date.min + _ONE_DAY) - _ONE_DAY
        open_ended = {"since": (first, date.max), "after": (next_day, date.max), "before": (date.min, eve)}
        first, last = open_ended.get(lead[1].lower(), (date.min, last))
    phrase = " ".join(question[start:end] for start, end, _, written in found if written)
    for start, end, _, _ in reversed(found):
        before = re.sub(r"(?i)\b(?:in|on|during|since|from|over|of|в)\s+(?:the\s+)?$", "", question[:start])
        question = f"{before} {question[end:]}"
    return Period(first, last, " ".join(question.split()), phrase)


def _readers(today: date, latest: date) -> Iterator[tuple[str, bool, Callable[..., Span]]]:
    """The more exact forms come first."""

    def day(year: str | None, month: str, number: str) -> Span:
        then = date(int(year or latest.year), _month(month), int(number))
        then = then if year or then.replace(day=1) <= latest else then.replace(year=then.year - 1)
        return then, then

    def month(part: str | None, name: str, year: str | None) -> Span:
        return _part(_months(day(year, name, "1")[0], 1), part)

    def months(first: str, last: str, year: str | None) -> Span:
        end = month(None, last, year)[1]
        return date(end.year - (_month(first) > end.month), _month(first), 1), end

    def whole_year(year: str) -> Span:
        if int(year) > today.year + 1:
            raise ValueError("it is more likely an amount")
        return _months(date(int(year), 1, 1), 12)

    def season(name: str, year: str | None) -> Span:
        return _months(day(year, str(_SEASONS[name]), "1")[0], 3)

    def last(first_month: str, count: int) -> Span:
        """The latest that is over."""
        spans = (_months(date(today.year - back, int(first_month), 1), count) for back in range(3))
        return next(span for span in spans if span[1] < today)

    def ago(count: str, unit: str) -> Span:
        then = today - timedelta(_number(count) * _LENGTHS[unit])
        slack = timedelta(_LENGTHS[unit] // 2 + ("few" in count or "couple" in count) * _LENGTHS[unit])
        return then - slack, then + slack

    def past(count: str | None, unit: str) -> Span:
        return today - timedelta(_number(count or "1") * _LENGTHS[unit]), today

    def weekday(name: str) -> Span:
        then = today - timedelta((today.weekday() - _WEEKDAYS.index(name) - 1) % 7 + 1)
        return then, then

    unit = "(day|week|month|year)s?"
    yield r"(\d{4})[-/年] ?(\d\d?)[-/月] ?(\d\d?)[日号]?", True, day
    yield r"(\d{4})\.(\d\d)\.(\d\d)", True, day  # 2025.1.3 is a version
    yield rf"{_DAY} (?:of )?{_MONTH}{_YEAR}", True, lambda d, m, y: day(y, m, d)
    yield rf"{_MONTH} (?:the )?{_DAY}{_YEAR}", True, lambda m, d, y: day(y, m, d)
    yield r"(\d\d?)月(\d\d?)[日号]", True, lambda m, d: day(None, m, d)
    yield (
        rf"(\d\d?) ({'|'.join(_RUSSIAN)})(?:аря|раля|та|еля|я|уста|[тя]{{0,2}}бря){_YEAR}",
        True,
        (lambda d, m, y: day(y, m, d)),
    )
    yield r"((?:19|20)\d\d)-(\d\d)", True, lambda y, m: month(None, m, y)
    yield r"(?:(\d{4})年)?(\d\d?)月份?", True, lambda y, m: month(None, m, y)
    yield (
        rf"в ({'|'.join(_RUSSIAN)})(?:аре|рале|те|еле|е|усте|[тя]{{0,2}}бре){_YEAR}",
        True,
        (lambda m, y: month(None, m, y)),
    )
    yield rf"(?:between|from) {_MONTH} (?:and|to) {_MONTH}{_YEAR}", True, months
    # April, May and June are people too, and "march" is a verb: a month needs a year, or a word before it.
    yield rf"{_PART}{_MONTH},? (?:of )?((?:19|20)\d\d)", True, month
    cue = "(?:" + "|".join(rf"(?<=\b{word} )" for word in ("in", "since", "during", "until", "before", "after")) + ")"
    yield rf"last {_MONTH}(?!['’]s)", True, lambda name: last(str(_month(name)), 1)
    yield rf"(?:{cue}|this )(?:the )?{_PART}{_MONTH}(?!['’]s)()", True, month
    yield rf"{_PART[:-1]}{_MONTH}(?!['’]s)()", True, month
    yield r"()(january|february|(?-i:March|August)|july|september|october|november|december)()", True, month
    yield rf"({'|'.join(_SEASONS)}),? (?:of )?((?:19|20)\d\d)", True, season
    yield r"last (spring|summer|autumn|fall|winter)", False, lambda name: last(str(_SEASONS[name]), 3)
    yield r"this (spring|summer|autumn|fall|winter)()", False, season
    yield r"(?:in|during) (q[1-4])()", True, season
    yield r"between (20\d\d) and (20\d\d)", True, lambda a, b: (whole_year(a)[0], whole_year(b)[1])
    yield rf"{cue}((?:19|20)\d\d)(?! ?(?:ms|s|px|[kmg]b|milli\w+|sec\w*|steps|rows|lines)\b)", True, whole_year
    yield rf"{_COUNT} {unit} ago", False, ago
    yield rf"(?:last|past|previous) {_COUNT} {unit}", False, past
    yield r"(?:past|(?<=\bthe )last) ()(week|month|year)(?! of\b)", False, past
    yield r"(?<!the )(last|this) (weekend|week|month|year)", False, lambda which, name: _calendar(today, which, name)
    yield rf"last ({'|'.join(_WEEKDAYS)})(?! of\b)", False, weekday
    yield "yesterday(?:['’]s)?", False, lambda: ago("1", "day")
    yield "today(?:['’]s)?", False, lambda: (today, today)
    yield "recently|lately", False, lambda: (min(today, latest) - timedelta(21), today)


def _number(count: str) -> int:
    if count.isdigit() or count in _NUMBERS:
        return int(count) if count.isdigit() else _NUMBERS.index(count)
    return 1 if count in ("a", "an") else 2 if "couple" in count else 3


def _month(name: str) -> int:
    if name.isdigit():
        return int(name)
    return 1 + (_RUSSIAN.index(name) if name in _RUSSIAN else [month[:3] for month in MONTHS].index(name[:3]))


def _months(first: date, count: int) -> Span:
    years, month = divmod(first.month - 1 + count, 12)
    return first, date(first.year + years, month + 1, 1) - timedelta(1)


def _part(month: Span, part: str | None) -> Span:
    first, last = month
    if not part:
        return month
    if part.startswith("mid"):
        return first + timedelta(9), first + timedelta(19)
    days = timedelta(6 if "week" in part else 9)
    return (last - days, last) if part in ("late", "end", "last week") else (first, first + days)


def _calendar(today: date, which: str, unit: str) -> Span:
    if unit.startswith("week"):
        monday = today - timedelta(today.weekday() + 7 * (which == "last"))
        return monday + timedelta(5 * (unit == "weekend")), monday + timedelta(6)
    first = today.replace(day=1, month=1 if unit == "year" else today.month)
    return (
        _calendar(first - timedelta(1), "this", unit)
        if which == "last"
        else _months(first, 12 if unit == "year" else 1)
    )
