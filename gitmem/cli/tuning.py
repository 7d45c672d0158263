"""Setting up search, and measuring it: `embed`, `collections` and `eval`."""

import click

from gitmem.cli import as_json as json_output
from gitmem.cli.as_text import dim, line
from gitmem.cli.options import Command, directory, json_option, limit_option, memory
from gitmem.cli.printing import style
from gitmem.core.text import count

_MODES = ("search", "vsearch", "query")


@click.command(cls=Command)
@click.option(
    "--model",
    metavar="NAME",
    help="Use this model in this clone from now on: owner/name on Hugging Face, a folder, openai[:MODEL], "
    "gemini[:MODEL], local, or auto.",
)
@limit_option(None, "Only the N newest texts that have no vector.")
@click.option("--force", is_flag=True, help="Discard the vectors of every model first.")
@json_option
def embed(model: str | None, limit: int | None, force: bool, as_json: bool) -> None:
    """Fetch the models, and give a vector to all text that has none.

    The newest notes go first, and an interrupted run goes on where it stopped. No other command downloads anything.
    """
    if model and model.startswith(("./", "../")):
        model = str((directory() / model).resolve())
    done = memory().embed(model=model, limit=limit, force=force)
    if as_json:
        json_output.emit(done)
        return
    rest = f"{done.cached:,} had a vector already" + (f", and {done.pending:,} still have none" if done.pending else "")
    click.echo(line(f"Embedded {count(done.embedded, 'text')} with {done.model}; {rest}."))


@click.command(cls=Command)
@json_option
def collections(as_json: bool) -> None:
    """List the collections that are searched, with their descriptions."""
    found = memory().collections()
    if as_json:
        json_output.emit(found)
        return
    for one in found:
        mark = "  [authoritative]" if one.authoritative else ""
        click.echo(f"{style(one.name, bold=True)}  {count(one.files, 'file')}{mark}  {dim(' '.join(one.patterns))}")
        for description in filter(None, (one.context or "").split("\n")):
            click.echo(f"    {line(description)}")


@click.command("eval", cls=Command)
@click.argument("file")
@click.option("--mode", "modes", type=click.Choice(_MODES), multiple=True, help="Only this mode. May be repeated.")
@limit_option(10, "Count the first N hits of each question (default 10).")
@click.option("--misses", is_flag=True, help="List the questions that each mode got wrong.")
@json_option
def evaluate(file: str, modes: tuple[str, ...], limit: int, misses: bool, as_json: bool) -> None:
    """Score each mode of search on your own questions.

    \b
    FILE has a JSON object a line, in which "stale" is optional:
    {"question": "...", "current": ["PATH:LINE"], "stale": ["PATH:LINE"]}
    """
    found = memory().evaluate(directory() / file, modes=modes or _MODES, limit=limit)
    if as_json:
        json_output.emit(found)
        return
    click.echo(
        dim(f"mode      recall   first     mrr  current   stale      ms  ({count(found[0].questions, 'question')})")
    )
    for one in found:
        shares = f"{one.recall:7.3f} {one.first:7.3f} {one.mrr:7.3f} {one.current:8.3f} {one.stale:7.3f}"
        click.echo(f"{one.mode:<8} {shares} {one.milliseconds:7.0f}")
    for one in found if misses else []:
        for question in one.misses:
            click.echo(f"{one.mode} missed: {line(question)}")
