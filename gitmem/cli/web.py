"""`web`: the local page."""

import sys
from threading import Thread

import click

from gitmem.cli.options import Command, directory, terminal
from gitmem.cli.terminal import describe_crash

PORT = 7466


@click.command(cls=Command)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=PORT,
    metavar="N",
    help=f"The port, {PORT} by default. 0 takes any free one.",
)
@click.option("--open/--no-open", "opens", default=None, help="Open a browser. The default is to do so at a terminal.")
@click.option("--read-only", is_flag=True, help="Take no answers to review questions.")
def web(port: int, opens: bool | None, read_only: bool) -> None:
    """Serve a page that shows what the agent believes, until Ctrl-C.

    It listens on 127.0.0.1 only, and prints its address.
    """
    # Here, as `gitmem --help` imports every command.
    from gitmem.cli.serving import HOST, serve
    from gitmem.ops import footprint, opening
    from gitmem.web.app import application

    with opening.opened(directory()) as workspace:  # so that settings which cannot be used stop it here
        root = workspace.root
    footprint.live_on()
    messages, at_terminal = terminal(), sys.stdin.isatty() and sys.stdout.isatty()

    def crashed(error: BaseException) -> str:
        messages.warn(line := describe_crash(error))
        return line

    def browse(url: str) -> None:
        import webbrowser

        if not webbrowser.open(url):
            messages.warn("no browser could be started; open that address in one")

    def announce(port: int) -> None:
        click.echo(url := f"http://{HOST}:{port}/")
        if at_terminal if opens is None else opens:
            Thread(target=browse, args=[url], daemon=True).start()  # some browsers do not return until they are closed

    serve(application(root, read_only=read_only, on_crash=crashed), port, announce)
