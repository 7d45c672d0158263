"""Results for a person at a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from gitmem.core.text import count, one_line, printable, shorten

if TYPE_CHECKING:
    from gitmem import Entry, Hit, Passage, Question, Report, Setup, Status, Subject, Trace

MAX_HIT_CHARACTERS = 2_000
_COLOURS = {"active": "green", "superseded": "yellow", "expired": "yellow", "retracted": "red", "deleted": "red"}


def emit(lines: Iterator[str]) -> None:
    if text := "\n".join(lines):
        click.echo(text)


def _line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _dim(text: str) -> str:
    return click.style(_line(text), dim=True)


def _indented(text: str) -> str:
    return "\n".join("    " + line for line in printable(text).split("\n"))


def _short_id(entry: Entry) -> str:
    return entry.id.removeprefix("entry:")[:8]


def _title(entry: Entry, *, status: bool = False) -> str:
    day = (entry.valid_from or "uncommitted")[:10]
    parts = [click.style(_short_id(entry), fg="cyan"), day, entry.kind, click.style(_line(entry.subject), bold=True)]
    if status or entry.status != "active":
        until = f" {entry.valid_until[:10]}" if entry.valid_until and entry.status == "superseded" else ""
        parts.append(click.style(f"[{entry.status}{until}]", fg=_COLOURS[entry.status]))
    return "  ".join(parts)


def _source(entry: Entry) -> str:
    if not entry.source_path:
        return entry.path
    return f"{entry.source_path}:{entry.source_line}" if entry.source_line else entry.source_path


def _place(path: str, first: int, last: int) -> str:
    return _line(f"{path}:{first}" + (f"-{last}" if last > first else ""))


def hits(found: Sequence[Hit]) -> Iterator[str]:
    for number, hit in enumerate(found):
        if number:
            yield ""
        if hit.entry:
            yield f"{_title(hit.entry)}  {_dim(_source(hit.entry))}"
        else:
            parts = [click.style(_place(hit.path, hit.line_start, hit.line_end), fg="cyan")]
            parts += [click.style("[no longer true]", fg="yellow")] if hit.stale_lines else []
            yield "  ".join(parts + ([_dim(shorten(hit.heading, 100))] if hit.heading else []))
        cut = len(hit.text) > MAX_HIT_CHARACTERS
        yield _indented(hit.text[:MAX_HIT_CHARACTERS].strip() + ("…" if cut else ""))
        for entry in hit.replaced_by:
            yield click.style(
                _indented(
                    f"{'then' if entry.superseded_by else 'now'} ({_short_id(entry)}): {shorten(entry.text, 200)}"
                ),
                fg="green",
            )


def entries(found: Sequence[Entry]) -> Iterator[str]:
    for entry in found:
        yield _title(entry)
        yield _indented(entry.text)


def entry(found: Entry, source: Passage | None) -> Iterator[str]:
    for name, value in vars(found).items():
        if name != "text" and (value or name == "importance"):
            shown = ", ".join(value) if isinstance(value, tuple) else "true" if value is True else str(value)
            yield f"{_dim(f'{name:<14}')}{_line(shown)}"
    yield ""
    yield printable(found.text)
    if source:
        yield ""
        yield _dim("said in " + _place(source.path, source.line_start, source.line_end))
        yield _indented(source.text)
    elif found.source_path:
        yield ""
        yield _dim(f"{found.source_path} no longer has this line")


def traces(found: Sequence[Trace]) -> Iterator[str]:
    for number, trace in enumerate(found):
        if number:
            yield ""
        yield f"{_title(trace.entry, status=True)}  {_dim(_source(trace.entry))}"
        yield _indented(trace.entry.text)
        for commit in trace.commits:
            yield _dim(f"    {commit.action:<10} {commit.sha[:7]}  {commit.date[:10]}  {commit.author}")
        if not trace.commits:
            yield _dim("    not committed yet")


def subjects(found: Sequence[Subject]) -> Iterator[str]:
    if found:
        yield _dim("entries  active  latest      subject")
    for subject in found:
        yield f"{subject.entries:>7}  {subject.active:>6}  {(subject.latest or '')[:10]:<10}  {_line(subject.subject)}"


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
        text = _line(shorten(entry.text, 160))
        yield f"{verb:<9} {click.style(_short_id(entry), fg='cyan')}  {entry.kind}: {text}  {_dim(_source(entry))}"
    if limit and len(lines) > limit:
        hint = "; `gitmem log` shows them" if done.commit else ""
        yield _dim(f"… and {len(lines) - limit:,} more{hint}")
    if done.unsure:
        yield f"{count(done.unsure, 'pair')} may contradict each other; see `gitmem review`"


def question(found: Question) -> Iterator[str]:
    yield f"pair {click.style(found.id, bold=True)}"
    for age, entry in (("older", found.older), ("newer", found.newer)):
        yield f"  {age}  {(entry.valid_from or '')[:10]}  {_dim(_source(entry))}"
        yield _indented(entry.text)


def totals(done: Report, *, dry_run: bool) -> str:
    learned = f"{count(len(done.learned), 'entry')} from {count(done.notes, 'note')}"
    others = {"correcting": done.corrected, "removing": done.removed}
    also = "".join(f", {verb} {len(found):,}" for verb, found in others.items() if found)
    return f"{'Would make' if dry_run else 'Made'} {learned}, replacing {len(done.replaced):,}{also}."


def _uncommitted(found: Setup | Status) -> Iterator[str]:
    def some(paths: Sequence[str]) -> str:
        return _line(", ".join(paths[:3]) + (", …" if len(paths) > 3 else ""))

    if found.untracked:
        yield f"{count(len(found.untracked), 'untracked note')}, to commit for entries: {some(found.untracked)}"
    if found.ignored:
        yield f"{count(len(found.ignored), 'note')} ignored by git, searched but not extracted: {some(found.ignored)}"


def setup(done: Setup, *, dry_run: bool) -> Iterator[str]:
    yield _line(f"{'Would set up' if dry_run else 'Ready:'} {done.root}")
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
    yield f"hooks     {'installed' if found.hooks else 'missing'}"
    yield f"problems  {len(found.problems) or 'none'}"
    yield from ("    " + _line(one_line(str(problem))) for problem in found.problems)
    yield from _uncommitted(found)
