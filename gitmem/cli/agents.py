"""What an agent is given: the brief, and the MCP server."""

import click

import gitmem
from gitmem.cli import answers
from gitmem.cli.options import Command, F, directory, json_option, terminal
from gitmem.cli.terminal import describe_crash


def _shared_option(command: F) -> F:
    help = "For a group chat: leave out MEMORY.md, USER.md, transcripts, and all that is private or came from it."
    return click.option("--shared", is_flag=True, help=help)(command)


@click.command(cls=Command)
@click.option(
    "--budget",
    type=click.IntRange(100, 200_000),
    default=4_000,
    metavar="TOKENS",
    help="About this long (default 4000).",
)
@_shared_option
@json_option
def brief(budget: int, shared: bool, as_json: bool) -> None:
    """Print what to know at the start of a session.

    That is SOUL.md, USER.md, MEMORY.md, BACKLOG.md, today's and yesterday's notes, pinned and important entries, and
    what changed lately. What does not fit is named at the end.
    """
    memory = gitmem.Memory(directory(), shared=shared, on_warning=terminal().warn, on_progress=terminal().progress)
    answers.brief(memory.brief(budget), as_json)


@click.command(cls=Command)
@click.option("--http", is_flag=True, help="Serve at http://127.0.0.1:PORT/mcp, and not on stdin and stdout.")
@click.option("--port", type=click.IntRange(0, 65_535), help="For --http (default 8765). With 0, any free one.")
@click.option("--read-only", is_flag=True, help="Offer no tool that writes.")
@_shared_option
@click.option("--rerank", is_flag=True, help="Let a cross-encoder read the best hits of a hybrid search. It is slower.")
def mcp(http: bool, port: int | None, **options: bool) -> None:
    """Serve the memory to an agent, over the Model Context Protocol.

    `gitmem setup` puts this command into a host's settings.
    """
    from gitmem.mcp import server
    from gitmem.ops import footprint

    footprint.live_on()
    with server.running(directory(), terminal().progress, describe_crash, **options) as running:
        if http or port is not None:
            from gitmem.cli import serving

            app = running.streamable_http_app(json_response=True, stateless_http=True, host=serving.HOST)
            serving.serve(app, 8765 if port is None else port, lambda n: click.echo(f"http://{serving.HOST}:{n}/mcp"))
        else:
            running.run()
