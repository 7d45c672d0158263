"""The command that prints a nightly job."""

import click

from gitmem.cli.options import Command, memory


@click.command(cls=Command)
@click.argument("kind", type=click.Choice(["cron", "systemd", "openclaw"]))
def schedule(kind: str) -> None:
    """Print a job that consolidates every night.

    It installs nothing. The comments in what it prints say where that goes.
    """
    click.echo(memory().schedule(kind), nl=False)
