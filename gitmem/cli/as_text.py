"""Results for a person at a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gitmem.cli.printing import echo, style
from gitmem.core.text import count, one_line, printable, shorten

if TYPE_CHECKING:
    from gitmem import Entry, Passage, Question, Report, Setup, Status, Subject, Trace

_NO_VECTORS = "none; `gitmem embed` adds search by meaning"
_COLOURS = {"active": "green", "superseded": "yellow", "expired": "yellow", "retracted": "red", "deleted": "red"}


def emit(lines: Iterator[str]) -> None:
    if text := "\n".join(lines):
        echo(text)


def line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def dim(text: str) -> str:
    return style(line(text), dim=True)


def indented(text: str) -> str:
    return "\n".join("    " + part for part in printable(text).split("\n"))


def short_id(entry: Entry) -> str:
    return entry.id.removeprefix("entry:")[:8]


def title(entry: Entry, *, status: bool = False) -> str:
    day = (entry.valid_from or "uncommitted")[:10]
    parts = [style(short_id(entry), fg="cyan"), day, entry.kind, style(line(entry.subject), bold=True)]
    if status or entry.status != "active":
        until = f" {entry.valid_until[:10]}" if entry.valid_until and entry.status == "superseded" else ""
        parts.append(style(f"[{entry.status}{until}]", fg=_COLOURS[entry.status]))
    return "  ".join(parts)


def source(entry: Entry) -> str:
    if not entry.source_path:
        return entry.path
    return f"{entry.source_path}:{entry.source_line}" if entry.source_line else entry.source_path


def place(path: str, first: int, last: int) -> str:
    return line(f"{path}:{first}" + (f"-{last}" if last > first else ""))


def entries(found: Sequence[Entry]) -> Iterator[str]:
    for entry in found:
        yield title(entry)
        yield indented(entry.text)


def entry(found: Entry, said: Passage | None) -> Iterator[str]:
    for name, value in vars(found).items():
        if name != "text" and (value or name == "importance"):
            shown = ", ".join(value) if isinstance(value, tuple) else "true" if value is True else str(value)
            yield f"{dim(f'{name:<14}')}{line(shown)}"
    yield ""
    yield printable(found.text)
    if said:
        yield ""
        yield dim("said in " + place(said.path, said.line_start, said.line_end))
        yield indented(said.text)
    elif found.source_path:
        yield ""
        yield dim(f"{found.source_path} no longer has this line")


def traces(found: Sequence[Trace]) -> Iterator[str]:
    for number, trace in enumerate(found):
        if number:
            yield ""
        yield f"{title(trace.entry, status=True)}  {dim(source(trace.entry))}"
        yield indented(trace.entry.text)
        for commit in trace.commits:
            yield dim(f"    {commit.action:<10} {commit.sha[:7]}  {commit.date[:10]}  {commit.author}")
        if not trace.commits:
            yield dim("    not committed yet")


def subjects(found: Sequence[Subject]) -> Iterator[str]:
    if found:
        yield dim("entries  active  latest      subject")
    for subject in found:
        yield f"{subject.entries:>7}  {subject.active:>6}  {(subject.latest or '')[:10]:<10}  {line(subject.subject)}"


def report(done: Report, *, limit: int | None = None) -> Iterator[str]:
    groups = {
        "learned": done.learned,
        "replaced": done.replaced,
        "restored": done.restored,
        "removed": done.removed,
        "corrected": done.corrected,
    }
    lines = [(verb, entry) for verb, found in groups.items() for entry in found]
    for verb, entry in lines[:limit]:
        text = line(shorten(entry.text, 160))
        yield f"{verb:<9} {style(short_id(entry), fg='cyan')}  {entry.kind}: {text}  {dim(source(entry))}"
    if limit and len(lines) > limit:
        hint = "; `gitmem log` shows them" if done.commit else ""
        yield dim(f"… and {len(lines) - limit:,} more{hint}")
    if done.unsure:
        yield f"{count(done.unsure, 'pair')} may contradict each other; see `gitmem review`"


def question(found: Question) -> Iterator[str]:
    yield f"pair {style(found.id, bold=True)}"
    for age, entry in (("older", found.older), ("newer", found.newer)):
        yield f"  {age}  {(entry.valid_from or '')[:10]}  {dim(source(entry))}"
        yield indented(entry.text)


def totals(done: Report, *, dry_run: bool) -> str:
    learned = f"{count(len(done.learned), 'entry')} from {count(done.notes, 'note')}"
    others = {"correcting": done.corrected, "removing": done.removed}
    also = "".join(f", {verb} {len(found):,}" for verb, found in others.items() if found)
    return f"{'Would make' if dry_run else 'Made'} {learned}, replacing {len(done.replaced):,}{also}."


def _uncommitted(found: Setup | Status) -> Iterator[str]:
    def some(paths: Sequence[str]) -> str:
        return line(", ".join(paths[:3]) + (", …" if len(paths) > 3 else ""))

    if found.untracked:
        yield f"{count(len(found.untracked), 'untracked note')}, to commit for entries: {some(found.untracked)}"
    if found.ignored:
        yield f"{count(len(found.ignored), 'note')} ignored by git, searched but not extracted: {some(found.ignored)}"


def setup(done: Setup, *, dry_run: bool) -> Iterator[str]:
    yield line(f"{'Would set up' if dry_run else 'Ready:'} {done.root}")
    if done.written:
        yield f"{'Would write' if dry_run else 'Wrote'} {', '.join(done.written)}."
    if done.report.notes:
        yield from report(done.report, limit=None if dry_run else 10)
        yield totals(done.report, dry_run=dry_run)
    yield from _uncommitted(done)
    if done.written and not dry_run and not done.report.notes and not done.untracked:
        yield 'Commit notes in memory/, or try: gitmem note "Decision(db:engine): Use Postgres 16."'


def status(found: Status) -> Iterator[str]:
    yield f"entries   {found.entries:,} ({found.active:,} active)"
    yield f"notes     {found.notes:,}"
    pending = f"{count(found.pending, 'statement')} in {count(len(found.pending_notes), 'note')}"
    yield f"pending   {pending}; run `gitmem consolidate --apply`" if found.pending else "pending   nothing"
    yield f"review    {count(found.review, 'pair')}; run `gitmem review`" if found.review else "review    nothing"
    last = found.consolidated and found.consolidated[:16].replace("T", " ")
    yield f"last run  consolidated {last}" if last else "last run  never consolidated here"
    waiting = f"{count(found.unembedded, 'text')} waiting; run `gitmem embed`" if found.unembedded else "up to date"
    yield "vectors   " + (line(f"{found.embedding}: {waiting}") if found.embedding else _NO_VECTORS)
    yield f"hooks     {'installed' if found.hooks else 'missing'}"
    yield f"problems  {len(found.problems) or 'none'}"
    yield from ("    " + line(one_line(str(problem))) for problem in found.problems)
    yield from _uncommitted(found)
