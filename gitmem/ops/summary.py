"""The one line that says what a commit did to the memory."""

from collections.abc import Sequence

from gitmem.core.entry import Entry, is_guessed
from gitmem.core.text import count, shorten
from gitmem.store.draft import Report


def summarise(report: Report) -> str:
    done = {
        "learned": report.learned,
        "replaced": report.replaced,
        "corrected": report.corrected,
        "restored": report.restored,
        "removed": report.removed,
    }
    parts = [f"{verb} {len(entries):,} ({_names(entries)})" for verb, entries in done.items() if entries]
    if report.restated:
        parts.append(f"already knew {report.restated:,}")
    if report.unsure:
        parts.append(f"{report.unsure:,} for `gitmem review`")
    if not parts and report.notes:
        parts.append(f"nothing new to remember in {count(report.notes, 'note')}")
    if report.model and report.model.requests:
        parts.append(str(report.model))
    return ", ".join(parts)


def _names(entries: Sequence[Entry]) -> str:
    names = list(dict.fromkeys(map(_name, entries)))
    return ", ".join(names[:2]) + (", …" if len(names) > 2 else "")


def _name(entry: Entry) -> str:
    return f'"{shorten(entry.text, 40)}"' if is_guessed(entry.subject) else shorten(entry.subject, 50)
