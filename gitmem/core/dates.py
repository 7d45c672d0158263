"""Dates in frontmatter, paths and headings. A date is an ISO 8601 string whose first ten characters are the day."""

import re
from datetime import date, datetime

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_YEAR = r"(?<!\d)(?P<y>(?:19|20|21)\d\d)"
_MONTH = rf"\b(?a:(?P<m>{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|sept))\.?"
_DAY = r"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th)?"
_NUMERIC = (
    _YEAR + r"(?P<s>[-./_])(?P<m>\d\d?)(?P=s)(?P<d>\d\d?)(?!\d)",
    _YEAR + r" ?年 ?(?P<m>\d\d?) ?月 ?(?P<d>\d\d?) ?日?",
)
_IN_PATH = (
    *_NUMERIC,
    _YEAR + r"[-/](?P<m>\d\d)[-/](?P<d>\d\d)(?!\d)",
    _YEAR + r"(?P<m>\d\d)(?P<d>\d\d)(?:\d{4}|\d{6})?(?!\d)",
)
_IN_WORDS = (*_NUMERIC, rf"{_MONTH} {_DAY},? {_YEAR}(?!\d)", rf"{_DAY} (?:of )?{_MONTH},? {_YEAR}(?!\d)")
# "Plan for 2026-05-01" and "Deadline: 2026-05-01" mention a day; they were not written on it.
_MENTION = r"\b(?:plans? for|by|until|before|after|since|due|deadline|expires?|target|next\b.*|upcoming\b.*)\W*$"

# As a word processor or an input method writes them.
_TYPESET = str.maketrans("‐‑‒–−－／．\xa0\u202f\u3000０１２３４５６７８９", "------/.   0123456789")
# What Dropbox, Nextcloud and Syncthing add to a name. That is the day of the conflict, not of the note.
_CONFLICT_COPY = r"(?i) \([^()/]*conflicted copy[^()/]*\)|\.sync-conflict-[\w-]*"


def _find(patterns: tuple[str, ...], text: str) -> tuple[str, int] | None:
    if not re.search(r"\d{4}", text):
        return None
    text = text if text.isascii() else text.translate(_TYPESET)
    for pattern in patterns:
        for match in re.finditer(pattern, text, re.IGNORECASE):
            month = match["m"].lower()
            number = int(month) if month.isdigit() else [name[:3] for name in MONTHS].index(month[:3]) + 1
            try:
                return date(int(match["y"]), number, int(match["d"])).isoformat(), match.start()
            except ValueError:
                continue
    return None


def without_conflict_mark(path: str) -> str:
    return re.sub(_CONFLICT_COPY, "", path) if "onflict" in path else path


def from_path(path: str) -> str | None:
    path = without_conflict_mark(path)
    found = _find(_IN_PATH, path.rpartition("/")[2]) or _find(_IN_PATH, path)
    return found[0] if found else None


def from_heading(heading: str) -> str | None:
    found = _find(_IN_WORDS, heading)
    return found[0] if found and not re.search(_MENTION, heading[: found[1]], re.IGNORECASE) else None


def parse(value: str) -> str | None:
    """A date or time as people write it in a field, in ISO form. 01/02/2026 is ambiguous, and gives None."""
    value = value.strip()[:100]
    if value[4:8:3] == "--" or value[:8].isdigit():
        try:
            return (date if len(value) <= 10 else datetime).fromisoformat(value).isoformat()
        except ValueError:
            pass
    found = _find(_IN_WORDS, value)
    return found[0] if found else None


def compare(first: str, second: str) -> int:
    """Negative if `first` is earlier, positive if it is later, and zero if that cannot be told."""
    if len(first) > 10 and len(second) > 10:
        a, b = datetime.fromisoformat(first), datetime.fromisoformat(second)
        if a.tzinfo is None or b.tzinfo is None:
            a, b = a.replace(tzinfo=None), b.replace(tzinfo=None)
        return (a > b) - (a < b)
    return (first[:10] > second[:10]) - (first[:10] < second[:10])


def ordinal(value: str) -> int:
    return date.fromisoformat(value[:10]).toordinal()


def as_words(value: str) -> str:
    """How a question would name the day, so that "in March 2026" can match it."""
    return f"{value[:10]} {int(value[8:10])} {MONTHS[int(value[5:7]) - 1]}"
