"""`transcripts`: opting in to the `sessions` collection, and out of it."""

from pathlib import Path

import click

from gitmem.cli import as_json as json_output
from gitmem.cli.as_text import dim, line
from gitmem.cli.options import Command, directory, json_option, terminal
from gitmem.cli.printing import style
from gitmem.core.text import count
from gitmem.ops import transcripts as use_case

_HOST = click.Choice(use_case.HOSTS)


@click.command(cls=Command)
@click.option("--add", type=_HOST, help="Follow this host's transcripts in this clone from now on.")
@click.option("--remove", type=_HOST, help="Stop following them, and delete gitmem's copies.")
@click.option("--project", metavar="DIR", help="The folder that the agent works in, if it is not this one.")
@click.option("--path", metavar="DIR", help="The host's own folder with the transcripts, if it is not the usual one.")
@json_option
def transcripts(add: str | None, remove: str | None, project: str | None, path: str | None, as_json: bool) -> None:
    """Copy what is new in the agents' transcripts to the collection `sessions`.

    Only speech is copied, without credentials, and it is never committed. An interrupted run goes on where it stopped.
    """
    if (add and remove) or (project and path):
        raise click.UsageError("give only one of --add and --remove, and only one of --project and --path")
    if (project or path) and not (add or remove):
        raise click.UsageError("--project and --path go with --add or --remove")
    worked_in, folder = (directory() / Path(given).expanduser() if given else None for given in (project, path))
    if add:
        use_case.opt_in(directory(), add, worked_in, terminal().warn, folder=folder)
    if remove:
        use_case.opt_out(directory(), remove, worked_in, terminal().warn, folder=folder)
    found = use_case.report(directory(), terminal().warn, terminal().progress)
    if as_json:
        json_output.emit(found)
        return
    for source in found:
        state = f"{count(source.added, 'new turn')}" if source.followed else "flushes only"
        click.echo(f"{style(source.host, bold=True)}  {count(source.files, 'file')}, {state}  {dim(source.folder)}")
        if source.followed and not source.files:
            terminal().warn(line(f"{source.folder} has no conversations yet; if it should, see --project and --path"))
    if not found:
        click.echo(f"No transcripts are followed. To start: gitmem transcripts --add {'|'.join(use_case.HOSTS)}")
