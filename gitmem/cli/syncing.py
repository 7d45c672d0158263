"""`sync`."""

import click

from gitmem.cli import as_json as json_output
from gitmem.cli import as_text
from gitmem.cli.options import Command, directory, json_option, terminal
from gitmem.core.text import count, printable


@click.command(cls=Command)
@json_option
def sync(as_json: bool) -> None:
    """Pull, consolidate and push this branch.

    It tries again if another clone pushes first. Uncommitted work stays as it is, and is not sent. After a real
    conflict it names the files, and leaves no merge in progress.
    """
    from gitmem.ops import opening, syncing

    with opening.opened(directory(), terminal().warn, terminal().progress) as workspace:
        done = syncing.sync(workspace)
    terminal().warn_of(done.report.problems)
    if as_json:
        json_output.emit({name: value for name, value in vars(done).items() if name != "report"} | vars(done.report))
        return
    as_text.emit(as_text.report(done.report, limit=20))
    counts = {"Pulled": done.pulled, "Pushed": done.pushed}
    moved = "".join(f"{verb} {count(number, 'commit')}. " for verb, number in counts.items() if number)
    click.echo(printable(f"{moved}In step with {done.remote}/{done.branch}."))
