"""The `import` and `export` commands."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli import as_json as json_output
from gitmem.cli import as_text
from gitmem.cli.options import Command, directory, json_option, memory, terminal
from gitmem.core.text import count, printable

if TYPE_CHECKING:
    from gitmem import Import


@click.command("import", cls=Command)
@click.argument("path")
@json_option
def import_state(path: str, as_json: bool) -> None:
    """Bring in the entries of a bank/state.json, and commit them.

    Ids, fields and links are kept. It is safe to repeat: only what is new comes in, and your edits and deletions stay.
    """
    done = memory().import_state(directory() / path)
    warn_of(done)
    if as_json:
        json_output.emit(done)
    else:
        as_text.emit(lines(done, dry_run=False))


@click.command("export", cls=Command)
@click.option("-o", "--output", metavar="FILE", help="Write to FILE instead of stdout.")
@json_option
def export_state(output: str | None, as_json: bool) -> None:
    """Write all entries in the shape of a bank/state.json."""
    if not output or output == "-":
        json_output.emit(memory().export_state(), indent=None if as_json else 2)
        return
    number = len(memory().export_state(directory() / output)["entries"])
    if as_json:
        json_output.emit({"path": output, "entries": number})
    else:
        click.echo(f"Wrote {count(number, 'entry')} to {printable(output)}.")


def warn_of(done: Import) -> None:
    for problem in done.problems:
        terminal().warn(str(problem))


def lines(done: Import, *, dry_run: bool) -> Iterator[str]:
    yield f"{'Would import' if dry_run else 'Imported'} {count(done.imported, 'entry')}."
    others = {
        "already here": done.known,
        "of those, given a new link or status": done.updated,
        "deleted here, and left out": done.withheld,
        "of gitmem's own replaced by imported ones": done.displaced,
        "with access counts from the old index": done.accessed,
        "skipped as unreadable; mend and import again": done.skipped,
    }
    yield from (f"    {number:,} {what}" for what, number in others.items() if number)
