"""`brief`: what an agent should know when it wakes up."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import takewhile

from gitmem.core import budget, generated
from gitmem.core.budget import Line, Section
from gitmem.core.entry import Entry, is_guessed
from gitmem.core.problems import GitmemError
from gitmem.core.records import record
from gitmem.core.text import count, printable, shorten
from gitmem.index.catalog import Catalog
from gitmem.index.recovery import with_catalog
from gitmem.ops import lookup, showing, waiting
from gitmem.store.history import with_history
from gitmem.store.workspace import Workspace

LEAST_BUDGET, MAX_BUDGET = 100, 200_000
IMPORTANT, NEVER_FORGET = 0.7, 0.95
LATELY_DAYS = 7
MAX_LINE = 1_000
# How fast each section grows beside the others. Pinned entries are served before all of them.
PINNED, CURATED, ENTRIES, TODAY, LATELY, BACKLOG, YESTERDAY = 1e9, 8, 4, 4, 4, 2, 2
# The markers keep a brief that is pasted into a note from making entries.
_START, _END = "<!-- gitmem:brief:start -->", "<!-- gitmem:brief:end -->"
_STALE = "[no longer true] "


@record
class Brief:
    text: str
    tokens: int  # an estimate
    dropped: tuple[str, ...]  # what did not fit: files or their lines, as `get` takes them, and sorts of entries


def brief(workspace: Workspace, allowed: int, *, read_only: bool = False) -> Brief:
    """An agent that is `read_only` is not asked to judge anything."""
    if not LEAST_BUDGET <= allowed <= MAX_BUDGET:
        raise GitmemError(f"the budget must be from {LEAST_BUDGET} to {MAX_BUDGET:,} tokens")

    def work(catalog: Catalog) -> Brief:
        lookup.warn_of_unread_files(catalog)
        top = [_START, f"# Memory brief, {catalog.today}", *([] if read_only else _call_to_work(catalog))]
        room, sections = allowed - _size([*top, _END]), _sections(catalog)
        # The list of what was dropped needs room too, and its length is only known afterwards.
        budget.fill(sections, room - (reserve := min(room // 3, 30 + 12 * sum(bool(s.next) for s in sections))))
        for section in sections:
            _drop_bare_headings(section)
        dropped = tuple(filter(None, map(_dropped, sections)))
        lines = [*top, *(text for section in sections for text in _written(section))]
        lines += [*_notice(dropped, max(reserve, allowed - _size([*lines, _END]))), _END]
        return Brief("\n".join(lines) + "\n", _size(lines), dropped)

    return with_catalog(workspace, work)


def _size(lines: list[str]) -> int:
    return sum(map(budget.tokens, lines))


def _call_to_work(catalog: Catalog) -> list[str]:
    found = waiting.survey(catalog)
    what = " and ".join(["statements"] * found.statements + [count(found.pairs, "pair")] * bool(found.pairs))
    return [f"A batch is waiting ({what}): call memory_pending, then memory_judge."] if what else []


def _sections(catalog: Catalog) -> list[Section]:
    today = date.fromisoformat(catalog.today)
    found = [_file(catalog, path, CURATED) for path in ("SOUL.md", "USER.md", "MEMORY.md")]
    since = str(today - timedelta(days=LATELY_DAYS))
    pinned = takewhile(_is_pinned, catalog.entries.by_weight())
    important = takewhile(lambda entry: entry.pinned or entry.importance >= IMPORTANT, catalog.entries.by_weight())
    older = (entry for entry in important if not since <= (entry.valid_from or "")[:10] <= catalog.today)
    found += [
        Section("Always keep in mind", map(_entry, _holding(catalog, pinned)), PINNED),
        Section("Changed lately", _changed(catalog, since), LATELY),
        Section("Important", map(_entry, _holding(catalog, older)), ENTRIES),
        _file(catalog, "BACKLOG.md", BACKLOG),
    ]
    for day, weight in ((today - timedelta(days=1), YESTERDAY), (today, TODAY)):
        paths = list(filter(catalog.shows_file, catalog.notes_of(str(day))))
        found += (_file(catalog, path, weight / len(paths), from_the_end=True) for path in paths)
    return found


def _file(catalog: Catalog, path: str, weight: float, *, from_the_end: bool = False) -> Section:
    """A day's note keeps its latest lines, and any other file its first."""
    try:
        texts = showing.shown_lines(catalog, path) or []
    except GitmemError as error:
        catalog.workspace.warn(f"{error}; it is not in the brief")
        texts = []
    left_out, stated = generated.covered(texts), catalog.stated_in(path)
    lines = []
    parts = ((n, part) for n, text in enumerate(texts) for part in text.split("\r"))
    for n, text in parts:
        if text.strip() and n not in left_out and not generated.is_marker(text):
            entry = stated.get(n + 1)
            if entry and catalog.resolved(entry).status != "active":
                text = re.sub(r"^[\s>]*(?:[-*+#]+ |\d+[.)] )?", lambda m: m[0] + _STALE, text)
            lines.append(Line(_one_line(text), n + 1, entry.id if entry else None))
    return Section(_one_line(path), lines[::-1] if from_the_end else lines, weight, from_the_end)


def _one_line(text: str) -> str:
    return printable(text[: MAX_LINE - 1] + "…" if len(text) > MAX_LINE else text.rstrip()).replace("\n", " ")


def _entry(entry: Entry, lead: str = "") -> Line:
    about = [entry.kind, None if is_guessed(entry.subject) else entry.subject, (entry.valid_from or "")[:10]]
    text = f"- {lead}{shorten(entry.text, MAX_LINE // 2)} ({', '.join(filter(None, about))}, {entry.id[:14]})"
    return Line(_one_line(text), 0, entry.id)


def _is_pinned(entry: Entry) -> bool:
    return entry.pinned or entry.importance > NEVER_FORGET


def _holding(catalog: Catalog, entries: Iterable[Entry]) -> Iterator[Entry]:
    return (entry for entry in entries if catalog.resolved(entry).status == "active" and catalog.shows(entry))


def _changed(catalog: Catalog, since: str) -> Iterator[Line]:
    """What was withdrawn and replaced matters most, as the agent may still believe it."""
    touched = with_history(catalog.workspace, lambda history: history.edited_since(since))
    for entry in filter(None, map(catalog.entries.at, touched)):
        if entry.status == "retracted" and catalog.shows(entry):
            yield _entry(entry, "Withdrawn as never true: ")._replace(says=None)
    recent = catalog.entries.dated(since, catalog.today)
    recent.sort(key=lambda entry: (bool(entry.supersedes), entry.importance, entry.valid_from), reverse=True)
    for entry in _holding(catalog, recent):
        yield _entry(entry, "Replaces an earlier answer: " if entry.supersedes else "")


def _drop_bare_headings(section: Section) -> None:
    while section.next and not section.from_the_end and section.taken and re.match("#{1,6} ", section.taken[-1].text):
        section.put_back()


def _written(section: Section) -> list[str]:
    texts = [line.text for line in section.taken[:: -1 if section.from_the_end else 1]]
    return ["", section.title, *texts] if texts else []


def _dropped(section: Section) -> str | None:
    name = section.name
    if not section.next:
        return None
    if not section.next.number:
        return f'{"more " if section.taken else ""}entries of "{name}"'
    numbers = [line.number for line in section.rest()]
    return f"{name}:{min(numbers)}-{max(numbers)}" if section.taken else name


def _notice(dropped: tuple[str, ...], room: int) -> list[str]:
    for shown in range(len(dropped), -1 if dropped else 0, -1):
        names = [*dropped[:shown], *[f"{len(dropped) - shown} more"] * (shown < len(dropped))]
        lines = ["", f"Dropped to fit: {'; '.join(names) if shown else count(len(dropped), 'part')}."]
        if _size(lines) <= room or not shown:
            return lines
    return []
