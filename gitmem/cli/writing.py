"""The commands that change the memory or look after the workspace."""

from __future__ import annotations

import sys
from typing import Any

import click

import gitmem
from gitmem.cli import as_json as json_output
from gitmem.cli import as_text, moving
from gitmem.cli.options import Command, Date, Text, directory, json_option, memory, terminal
from gitmem.core.decoding import MAX_FILE_BYTES, decode
from gitmem.core.entry import KINDS
from gitmem.core.text import count, printable


def _text(words: tuple[str, ...]) -> str:
    return decode("stdin", sys.stdin.buffer.read(MAX_FILE_BYTES + 1))[0] if words == ("-",) else " ".join(words)


def _emit_entry(entry: gitmem.Entry, report: gitmem.Report, as_json: bool, verb: str | None) -> None:
    terminal().warn_of(report.problems)
    if as_json:
        others = {"replaced": report.replaced, "restored": report.restored, "commit": report.commit}
        json_output.emit(json_output.fields(entry) | others)
        return
    if verb:
        click.echo(f"{verb} {entry.id}")
    as_text.emit(as_text.report(report))


@click.command(cls=Command)
@click.argument("folder", metavar="[DIR]", default=".")
@click.option("--dry-run", is_flag=True, help="Show what would be written and extracted, and change nothing.")
@json_option
def init(folder: str, dry_run: bool, as_json: bool) -> None:
    """Make or adopt a workspace, and install the hooks and the merge driver.

    It imports a bank/state.json if there is one, extracts from the notes that are committed already, commits only
    its own files, and is safe to repeat. Run it after cloning a workspace, too.
    """
    done = gitmem.init(
        directory() / folder, dry_run=dry_run, on_warning=terminal().warn, on_progress=terminal().progress
    )
    if done.imported:
        moving.warn_of(done.imported)
    terminal().warn_of(done.report.problems)
    if as_json:
        own = {name: value for name, value in vars(done).items() if name != "report"}
        json_output.emit(own | vars(done.report))
    else:
        if done.imported:
            as_text.emit(moving.lines(done.imported, dry_run=dry_run))
        as_text.emit(as_text.setup(done, dry_run=dry_run))


@click.command(cls=Command)
@json_option
def uninstall(as_json: bool) -> None:
    """Remove the hooks and the merge driver. Notes and entries stay."""
    memory().uninstall()
    if as_json:
        json_output.emit({"hooks": False})
    else:
        click.echo("Removed the hooks. Notes and entries stay, and `gitmem init` brings the hooks back.")


@click.command(cls=Command)
@click.argument("text", nargs=-1, required=True, type=Text())
@json_option
def note(text: tuple[str, ...], as_json: bool) -> None:
    """Append to today's note, and commit it.

    With - for TEXT, it is read from stdin.
    """
    path, report = memory().note(_text(text))
    terminal().warn_of(report.problems)
    if as_json:
        json_output.emit({"path": path, **vars(report)})
    else:
        click.echo(f"noted in {printable(path)}")
        as_text.emit(as_text.report(report))


@click.command(cls=Command)
@click.argument("text", nargs=-1, required=True, type=Text())
@click.option("--kind", required=True, type=click.Choice(KINDS, case_sensitive=False), help="What sort of thing it is.")
@click.option("--subject", help="The question that it answers. It replaces the active entry on that subject.")
@click.option("--importance", type=click.FloatRange(0, 1), metavar="0..1", help="The default depends on the kind.")
@click.option("--project", help="The project that it belongs to.")
@click.option("--tag", "tags", multiple=True, help="Something that it mentions. May be repeated.")
@click.option("--supersedes", multiple=True, metavar="ID", help="An entry that it replaces. May be repeated.")
@click.option("--expires", type=Date(), help="The last day on which it holds.")
@click.option("--pinned", is_flag=True, help="Keep it in every brief.")
@click.option("--private", is_flag=True, help="Keep it out of shared sessions and the views.")
@json_option
def add(text: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Write an entry, and commit it.

    With - for TEXT, it is read from stdin.
    """
    entry, report = memory().add(_text(text), **options)
    _emit_entry(entry, report, as_json, "added" if report.learned else "already known as")


@click.command(cls=Command)
@click.argument("id", required=False)
@click.option("--offline", is_flag=True, help="Instead, delete every offline entry that nobody has edited or reviewed.")
@json_option
def retract(id: str | None, offline: bool, as_json: bool) -> None:
    """Withdraw an entry that was never true.

    What it had replaced becomes active again.
    """
    if offline == (id is not None):
        raise click.UsageError("give either an ID or --offline")
    if id is not None:
        _emit_entry(*memory().retract(id), as_json, "retracted")
        return
    report = memory().retract_offline()
    if as_json:
        json_output.emit(report)
        return
    undo = f" `git revert {report.commit[:7]}` brings them back." if report.commit else ""
    click.echo(f"Withdrew {count(len(report.removed), 'offline entry')}.{undo}")
    click.echo("To get no more of them, set `offline = false` in .gitmem.toml.")


def _emit_status(found: gitmem.Status, as_json: bool) -> None:
    if as_json:
        json_output.emit(found)
    else:
        as_text.emit(as_text.status(found))


@click.command(cls=Command)
@json_option
def status(as_json: bool) -> None:
    """Show counts, pending work and problems."""
    _emit_status(memory().status(), as_json)


@click.command(cls=Command)
@json_option
def reindex(as_json: bool) -> None:
    """Rebuild .memory/ from the files. Access counts are kept."""
    _emit_status(memory().reindex(), as_json)


_HOOKS = ("pre-commit", "post-commit", "pre-push", "reference-transaction", "check-commit", "check-push", "merge")


@click.command(hidden=True)
@click.argument("name", type=click.Choice(_HOOKS))
@click.argument("args", nargs=-1)
def hook(name: str, args: tuple[str, ...]) -> None:
    """For the hooks and the merge driver, when the Python that `init` ran on is gone."""
    if name == "merge":
        from gitmem.cli import merge_driver

        merge_driver.main(*args)
    from gitmem.cli.hook import run

    run(name, *args)
