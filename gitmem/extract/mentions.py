"""What a text mentions: people, pull requests, tickets and tools, its project, and the day on which it runs out."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from gitmem.core import dates, terms
from gitmem.core.notes import Block
from gitmem.extract import headings

MAX_TAGS = 8
_NOT_TICKETS = ("UTF", "SHA", "ISO", "AES", "GPT", "UTC", "GMT", "RSA")
_TAG = rf"""(?x)
    (?<![\w@/`.])(?P<person>@[^\W\d_][\w-]{{1,38}})(?![\w/-]|\.\w)
  | (?i:\b(?:PR|pull\ request)\ ?\#?)(?P<pr>\d{{1,7}})\b
  | (?<![\w&/])(?P<number>(?:[A-Za-z][\w-]{{0,30}})?\#[1-9]\d{{0,6}})\b
  | \b(?!(?:{"|".join(_NOT_TICKETS)})-)(?P<ticket>[A-Z]{{2,10}}-\d{{2,7}})\b(?![.-]\d)
"""
_NAME = r"[A-ZÀ-ÞА-Я][a-zß-ÿа-я]{1,20}"
# Only people do these things.
_PERSON = (
    rf"(?<![\w-])({_NAME})(?: {_NAME})? (?:also |really |strongly |explicitly )?(?:prefers|likes|dislikes|hates|wants|"
    r"wanted|asked|said|told|requested|decided|chose|agreed|insists|clarified|mentioned|signs off|lives in|works at|"
    r"предпочитает|любит|хочет|сказала?|просила?|попросила?|решила?)\b"
)
_TOOL = (
    r"(?<![\w/.@`-])(?:[A-Z][a-z]+(?:[A-Z][a-z]*)+|(?<=[Uu]se )[A-Z]\w+|(?<=[Uu]ses )[A-Z]\w+|(?<=using )[A-Z]\w+"
    r"|(?<=via )[A-Z]\w+|(?<=through )[A-Z]\w+|(?<=runs )[A-Z]\w+|(?<=runs on )[A-Z]\w+|[A-Z][a-z]{2,}(?= v?\d+\.\d))"
    r"(?![\w/-]|\.\w)|(?<=`)[a-z][a-z0-9]{1,15}(?= (?:-|[a-z]+[ `]))"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NOT_NAMES = {*terms.STOP_WORDS, *_WEEKDAYS, *dates.MONTHS, "user", "team", "client", "human", "nobody", "everyone"}
_UNTIL = (
    r"(?i)\b(?:until|till|through|thru|expires:) (?:the |and including )?([^;()]{3,40})|到(\d\d?)月(\d\d?)[日号]为?止"
)
LONGEST_LEAD_DAYS = 240  # a day without a year that is further off than this is more likely a past one


def tags(text: str, given: Iterable[str] = ()) -> tuple[str, ...]:
    found = (f"PR #{m['pr']}" if m["pr"] else m[0].lower() if m["person"] else m[0] for m in re.finditer(_TAG, text))
    return tuple(dict.fromkeys([*found, *(tag.lower() if tag[:1] == "@" else tag for tag in given)]))[:MAX_TAGS]


def people(text: str) -> set[str]:
    return {
        name for name in re.findall(_PERSON, text) if name.lower() not in _NOT_NAMES and not headings.is_vague(name)
    }


def names(text: str, known_people: set[str]) -> tuple[str, ...]:
    """People without an @, and tools. The people are found in the whole note, where one verb gives each away."""
    persons = [f"@{name.lower()}" for name in re.findall(rf"\b{_NAME}\b", text) if name in known_people]
    tools = [name for name in re.findall(_TOOL, text) if name not in known_people and name.lower() not in _NOT_NAMES]
    return (*persons, *tools)


def project(block: Block) -> str | None:
    """From "Project: Atlas", "Atlas project", a heading below "Projects", or one that is a repository's name."""
    above = ""
    for heading in block.headings:
        name = headings.name(heading)
        if not re.search("roject|项目|роект|[a-z]-[a-z]", above + name):
            above = name
            continue
        stated = re.fullmatch(
            r"(?i)(?:project|项目|проект)(?: -)? (\w[\w.-]+)(?: - .*)?|([a-z][\w.-]+?) ?(?:project|项目)", name
        )
        if stated and not re.fullmatch(r"(?i)manage\w+|structure|plan\w*|ideas?|side|org\w+", stated[1] or stated[2]):
            return stated[1] or stated[2]
        if name and (
            re.fullmatch(r"(?i)projects|项目|проекты", above) or re.fullmatch(r"[a-z]{3,}(?:-[a-z]{2,})+", name)
        ):
            return name.partition(" - ")[0]
        above = name
    return None


def last_day(text: str, said: str) -> str | None:
    """The day in "until 5 March", if it is still to come and nothing follows it that would outlast it."""
    match = re.search(_UNTIL, text) if re.search("(?i)til|thr|expires|止", text) else None
    if not match or re.search(r"(?i)\b(?:then|after|afterwards|thereafter)\b|[.;] \w", text[match.start() :]):
        return None
    today = date.fromisoformat(said[:10])
    phrase = match[1] or f"{match[3]} {dates.MONTHS[(int(match[2]) - 1) % 12]}"
    month = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
    day = r"\d\d?(?:st|nd|rd|th)?"
    stated = re.match(
        rf"(?i)(?:\w{{3,6}}day,? )?(\d{{4}}-\d\d-\d\d|(?:{month} {day}|{day} (?:of )?{month})\b)(,? \d{{4}})?", phrase
    )
    if not stated:
        return None
    if found := dates.parse(stated[1] + (stated[2] or "")):
        return found if found >= said[:10] else None
    latest = (today + timedelta(LONGEST_LEAD_DAYS)).isoformat()
    days = (dates.parse(f"{stated[1]} {year}") for year in (today.year, today.year + 1))
    return next((found for found in days if found and said[:10] <= found <= latest), None)
