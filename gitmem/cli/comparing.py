"""The `diff` command."""

from collections.abc import Iterator

import click

from gitmem import Diff, Entry
from gitmem.cli import as_json as json_output
from gitmem.cli import as_text
from gitmem.cli.options import Command, json_option, memory, terminal
from gitmem.cli.printing import style
from gitmem.core.entry import CONTENT_FIELDS
from gitmem.core.text import printable, shorten


@click.command(cls=Command)
@click.argument("start", metavar="A")
@click.argument("end", metavar="[B]", required=False)
@json_option
def diff(start: str, end: str | None, as_json: bool) -> None:
    """Show how the memory changed between two revisions or two dates.

    Revisions compare what was committed, and dates what was true at the end of each day. B defaults to now.
    Beside a revision, a date stands for the last commit up to that day.
    """
    found = memory().diff(start, end)
    if as_json:
        replaced = [json_output.fields(entry) | {"replaced_by": later} for entry, later in found.replaced]
        corrected = [json_output.fields(entry) | {"before": before} for entry, before in found.corrected]
        json_output.emit(vars(found) | {"replaced": replaced, "corrected": corrected})
    elif any(vars(found).values()):
        as_text.emit(_lines(found))
    else:
        terminal().warn("no changes")


def _lines(found: Diff) -> Iterator[str]:
    yield from (_row("learned", entry) for entry in found.learned)
    for entry, later in found.replaced:
        yield _row("replaced", entry)
        yield from (_row("       by", other) for other in later)
    for entry, before in found.corrected:
        yield _row("corrected", entry)
        for name in CONTENT_FIELDS:
            if (value := getattr(before, name)) != getattr(entry, name):
                shown = ", ".join(value) if isinstance(value, tuple) else "" if value is None else str(value)
                yield style(f"      was {name}: {_short(shown) or '(empty)'}", dim=True)
    for verb in ("restored", "retracted", "expired", "deleted"):
        yield from (_row(verb, entry) for entry in getattr(found, verb))


def _row(verb: str, entry: Entry) -> str:
    name = style(entry.id.removeprefix("entry:")[:8], fg="cyan")
    subject = style(_short(entry.subject), bold=True)
    return f"{verb:<9} {name}  {(entry.valid_from or 'uncommitted')[:10]}  {subject}  {_short(entry.text)}"


def _short(text: str) -> str:
    return printable(shorten(text, 160))
