"""`gitmem forget`."""

import sys
from collections.abc import Iterator, Sequence

import click

from gitmem.cli import as_json as json_output
from gitmem.cli import as_text
from gitmem.cli.options import Command, directory, json_option, terminal
from gitmem.core.text import count
from gitmem.ops import opening
from gitmem.ops.forgetting import removing
from gitmem.ops.forgetting.removing import Forgetting

SHOWN = 20  # commits; `--json` has them all


@click.command(cls=Command)
@click.argument("names", metavar="ID|SUBJECT...", nargs=-1, required=True)
@click.option("--dry-run", is_flag=True, help="Show what would go and what would still hold it, and change nothing.")
@click.option("-y", "--yes", is_flag=True, help="At a terminal, do not ask first.")
@json_option
def forget(names: tuple[str, ...], dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove entries, or all entries on a subject, for good.

    They leave the bank, the views, the index, the vectors and the caches, and are never extracted again. Notes and
    history are yours: it names the lines and commits that still hold the text, and prints the git-filter-repo command
    that takes it out of them. Give a whole subject, or at least eight characters of an id.
    """
    confirm = _confirm if sys.stdin and sys.stdin.isatty() and not yes else None
    with opening.opened(directory(), terminal().warn, terminal().progress) as workspace:
        done = removing.forget(workspace, names, dry_run=dry_run, confirm=confirm)
    if as_json:
        json_output.emit(done)
    else:
        as_text.emit(_preview(done) if dry_run else _report(done))


def _confirm(plan: Forgetting) -> None:
    click.echo("\n".join(_preview(plan)), err=True)
    click.confirm(f"Forget {count(len(plan.ids), 'entry')}?", abort=True, err=True)


def _preview(plan: Forgetting) -> Iterator[str]:
    yield f"Would forget {count(len(plan.ids), 'entry')}:"
    yield from as_text.entries(plan.entries)
    yield from (f"{name}, of which no file is left" for name in plan.ids[len(plan.entries) :])
    yield from _rest(plan, "would still hold")


def _report(done: Forgetting) -> Iterator[str]:
    names = ", ".join(done.ids)
    yield f"Forgot {names}, in commit {done.commit[:7]}." if done.commit else f"Already forgotten: {names}."
    yield from _rest(done, "still hold")
    if done.command:
        yield "\nThis rewrites history without it, and takes those lines out of the committed files:"
        yield f"\n  {done.command}\n"
        yield "Pull and commit first. Then push with --force, and clone again on every other machine."
    elif not done.lines:
        yield "No file or commit of this clone holds the text."


def _rest(done: Forgetting, holds: str) -> Iterator[str]:
    for name in done.closed:
        yield f"The older {name} stays superseded; if it holds again, set `status: active` in its file."
    yield from _listed(f"Lines that {holds} the text:", [as_text.place(at.path, at.line, at.line) for at in done.lines])
    commits = [f"{commit.sha[:12]}  {commit.date[:10]}" for commit in done.commits]
    more = [f"and {len(commits) - SHOWN:,} more"] if commits[SHOWN:] else []
    yield from _listed(f"Commits that brought it in, and {holds} it:", commits[:SHOWN] + more)


def _listed(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield from (f"\n{title}", *(f"  {item}" for item in items))
