"""Consolidation, the model that it may ask, and its nightly job."""

import click

from gitmem.cli import as_json as json_output
from gitmem.cli import as_text
from gitmem.cli.options import Command, json_option, limit_option, memory, terminal
from gitmem.core.text import count, printable

_HOOKS = {"off": "do not use it", "push": "use it at push", "commit": "use it at commit and at push"}


@click.command(cls=Command)
@click.option(
    "--mode",
    type=click.Choice(["auto", "llm", "heuristic"]),
    default="auto",
    help="llm sends notes to your model, heuristic never does, and auto does if a key, endpoint or command is set.",
)
@limit_option(None, "Only the N newest pending notes.")
@click.option("--apply", is_flag=True, help="Commit the result. Without it, this is a dry run.")
@json_option
def consolidate(mode: str, limit: int | None, apply: bool, as_json: bool) -> None:
    """Extract what is pending, merge duplicates, repair links, and write the views.

    A dry run asks the model too, and keeps its answers for the real one.
    """
    report = memory().consolidate(mode=mode, apply=apply, limit=limit)
    terminal().warn_of(report.problems)
    if as_json:
        json_output.emit(report)
        return
    as_text.emit(as_text.report(report, limit=20 if apply else None))
    if report.model and report.model.requests:
        click.echo(f"{str(report.model).capitalize()}.")
    if report.notes or report.learned:
        click.echo(as_text.totals(report, dry_run=not apply))
    elif not (report.model and report.model.pending):
        click.echo("No notes are pending.")
    if report.commit:
        click.echo(f"Committed as {report.commit[:7]}.")
    elif not apply:
        click.echo("This was a dry run. With --apply, the result and the views are committed.")


@click.command(cls=Command)
@click.option(
    "--hooks",
    type=click.Choice(list(_HOOKS)),
    help="Let this clone's hooks send notes to the model: never, at push, or at commit too.",
)
@json_option
def model(hooks: str | None, as_json: bool) -> None:
    """Show which model is set up, and what it has not seen. This sends nothing."""
    found = memory().model(hooks=hooks)
    if as_json:
        json_output.emit(found)
        return
    backlog = f"{count(found.statements, 'statement')} in {count(found.notes, 'note')}, about {found.tokens:,} tokens"
    click.echo(
        f"model    {printable(found.model or 'none; set OPENAI_API_KEY, OPENAI_BASE_URL or MEMORY_LLM_COMMAND')}"
    )
    click.echo(f"backlog  {backlog if found.statements else 'nothing'}")
    click.echo(f"hooks    {_HOOKS[found.hooks]}")


@click.command(cls=Command)
@click.argument("kind", type=click.Choice(["cron", "systemd", "openclaw"]))
def schedule(kind: str) -> None:
    """Print a job that consolidates every night.

    It installs nothing. The comments in what it prints say where that goes.
    """
    click.echo(memory().schedule(kind), nl=False)
