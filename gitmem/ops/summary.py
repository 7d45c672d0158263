"""The one line that says what a commit did to the memory."""

from collections.abc import Sequence

from gitmem.core.entry import Entry, has_unique_subject
from gitmem.core.text import count, shorten
from gitmem.store.draft import Report


def summarise(report: Report) -> str:
    done = {
        "learned": report.learned,
        "replaced": report.replaced,
        "corrected": report.corrected,
        "restored": report.restored,
    }
    parts = [f"{verb} {len(entries):,} ({_names(entries)})" for verb, entries in done.items() if entries]
    if report.restated:
        parts.append(f"already knew {report.restated:,}")
    if not parts and report.notes:
        return f"nothing new to remember in {count(report.notes, 'note')}"
    return ", ".join(parts)


def _names(entries: Sequence[Entry]) -> str:
    names = list(dict.fromkeys(map(_name, entries)))
    return ", ".join(names[:2]) + (", …" if len(names) > 2 else "")


def _name(entry: Entry) -> str:
    topic = entry.subject.rpartition(":")[0] if has_unique_subject(entry) else entry.subject
    return f'"{shorten(entry.text, 40)}"' if topic == entry.kind else shorten(topic, 50)
