"""The label syntax: `Decision(subject): text`, matched on raw text because `**决定：**用它` is not bold to a parser."""

import re
from typing import NamedTuple

from gitmem.core.entry import MAX_TEXT, clean_subject

# A ticked box, an emoji or a time of day may stand before the label.
_LEAD = (
    r"(?:\[[xX]\] )?(?:[^\w\s\[\]\"'`*~(“«#|<]{1,4} ?)?"
    r"(?:[*\[]{0,2}\d\d?:\d\d(?: ?[AaPp][Mm])?[*\]]{0,2}(?: ?[-–—:])? )?"
)
_LABEL = re.compile(
    _LEAD + r"(?P<open>[*_]{0,3})(?P<kind>fact|decision|preference|lesson)(?P<a>[*_]{0,3})"
    r"(?:(?P<space> ?)[(（](?P<subject>[^()（）]{0,200})[)）])?(?P<b>[*_]{0,3}) ?[:：](?!:)(?P<text>.*)",
    re.IGNORECASE | re.DOTALL,
)
_SUPERSEDES = r"(?i)[ ,;(]{0,20}\b(?:supersedes|replaces):? (entry:[0-9a-f]{8,20})\b\)?"


class Label(NamedTuple):
    kind: str
    subject: str | None
    text: str
    supersedes: tuple[str, ...]


def parse(line: str) -> Label | None:
    match = _LABEL.match(line) if ":" in line or "：" in line else None
    if not match:
        return None
    text = match["text"]
    if match["open"] and not (match["a"] or match["b"]):
        text = text.replace(match["open"], "", 1)  # the emphasis ends after the colon, or later still
    text, subject = text.strip(), (match["subject"] or "").strip()
    # "Decision (Ana): ..." is a remark. As a subject it would let each of Ana's decisions replace the last.
    if match["space"] and subject and not re.fullmatch(r"[^\W\d_][\w./-]*(?:: ?[^\s:]+|-\w+)+", subject):
        text, subject = text and f"{text} ({subject})", ""
    replaced: tuple[str, ...] = ()
    if "entry:" in text and len(text) <= MAX_TEXT:  # a longer one makes no entry
        replaced = tuple(re.findall(_SUPERSEDES, text))
        text = re.sub(_SUPERSEDES, "", text).strip()
    return Label(match["kind"].lower(), clean_subject(subject) or None, text, replaced)
