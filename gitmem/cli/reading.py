"""The commands that read the memory."""

import re
from typing import Any

import click

from gitmem.cli import answers, as_text
from gitmem.cli import as_json as json_output
from gitmem.cli.options import Command, Text, filter_options, json_option, limit_option, memory, terminal
from gitmem.core.collections import BANK
from gitmem.core.text import printable


@click.command(cls=Command)
@click.argument("subject", nargs=-1, type=Text())
@limit_option(None, f"Only the N newest entries (default: all of a subject, or {answers.RECENT} without one).")
@json_option
def log(subject: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """Show how a subject changed, oldest first.

    SUBJECT is a subject, the start of one, an entry's id, or plain words.
    """
    answers.log(memory(), terminal().warn, subject, limit, as_json)


@click.command("list", cls=Command)
@limit_option(None, "At most N entries.")
@filter_options
@json_option
def list_entries(as_json: bool, type: str | None, collection: tuple[str, ...], **options: Any) -> None:
    """List entries, newest first."""
    if type == "chunk" or set(collection) - {BANK}:
        raise click.UsageError("only entries can be listed; `gitmem search --type chunk` finds chunks")
    entries = memory().entries(**options)
    if as_json:
        json_output.emit(entries)
    elif entries:
        as_text.emit(as_text.entries(entries))
    else:
        terminal().warn("no entries")


@click.command(cls=Command)
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show one entry with its source.

    The first few characters of the ID will do.
    """
    entry, source = memory().show(id)
    if as_json:
        json_output.emit(json_output.fields(entry) | {"source": source})
    else:
        as_text.emit(as_text.entry(entry, source))


@click.command(cls=Command)
@click.argument("place", metavar="PATH[:A-B]")
@json_option
def get(place: str, as_json: bool) -> None:
    """Print lines of a note, an entry or a file of a collection.

    PATH is from the root of the workspace. `:A` is one line, and `:A-` goes on to the end.
    """
    if lines := re.fullmatch(r"(?s)(.+):([0-9]{1,9})(-([0-9]{1,9})?)?", place):
        end = lines[4] if lines[3] else lines[2]
        passage = memory().get(lines[1], int(lines[2]), int(end) if end else None)
    else:
        passage = memory().get(place)
    if as_json:
        json_output.emit(passage)
    else:
        click.echo(printable(passage.text))


@click.command(cls=Command)
@click.argument("prefix", default="")
@json_option
def subjects(prefix: str, as_json: bool) -> None:
    """List the subjects, with their numbers of entries."""
    found = memory().subjects(prefix)
    if as_json:
        json_output.emit(found)
    elif found:
        as_text.emit(as_text.subjects(found))
    else:
        terminal().warn("no subjects")
