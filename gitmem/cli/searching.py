"""The three ways to search."""

import io
import sys
from collections.abc import Callable, Iterator
from typing import Any, cast

import click

from gitmem import GitmemError, Hit
from gitmem.cli import answers
from gitmem.cli import as_json as json_output
from gitmem.cli.options import Command, F, Text, filter_options, json_option, limit_option, memory, terminal
from gitmem.core.decoding import decode, encoding_of


def _search_options(command: F) -> F:
    options = [
        click.argument("query", nargs=-1, type=Text()),
        limit_option(answers.HITS, f"At most N hits (default {answers.HITS})."),
        filter_options,
        click.option(
            "--min-score",
            type=click.FloatRange(0, 1),
            default=0.0,
            metavar="S",
            help="Only hits that score at least this. A score is about the chance that the hit answers the question.",
        ),
        click.option("--explain", is_flag=True, help="Show each signal behind a score."),
        click.option("--batch", is_flag=True, help="Read a query a line from stdin, and print a JSON array a line."),
        click.option("--files", is_flag=True, help="Print only the paths, each once."),
        click.option("--md", is_flag=True, help="Print markdown, for a prompt."),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command(cls=Command)
@_search_options
def search(**options: Any) -> None:
    """Find the current answer by its words.

    Any word may match, and a "quoted phrase" must. What has been replaced gives way to its replacement.
    """
    _run(lambda: memory().search, **options)


@click.command(cls=Command)
@_search_options
def vsearch(**options: Any) -> None:
    """Find the current answer by its meaning.

    It needs `gitmem embed` first, and goes by keywords until then.
    """
    _run(lambda: memory().vsearch, **options)


@click.command(cls=Command)
@_search_options
@click.option("--rerank/--no-rerank", default=None, help="Let a cross-encoder read the best 30 (the default).")
@click.option("--expand/--no-expand", default=None, help="Ask your language model for two other wordings.")
def query(**options: Any) -> None:
    """Find the current answer by words and meaning together.

    This is the best search. Dates in the question steer it, and it follows links and names to other notes. Until
    `gitmem embed` has been run, it goes by keywords.
    """
    _run(lambda: memory().query, **options)


def _run(
    method: Callable[[], Callable[..., list[Hit]]],
    *,
    query: tuple[str, ...],
    batch: bool,
    as_json: bool,
    files: bool,
    md: bool,
    **options: Any,
) -> None:
    if batch == bool(query):
        raise click.UsageError("give either a QUERY or --batch")
    if (as_json or batch) + files + md > 1:
        raise click.UsageError("give only one of --files, --md, and --json or --batch")
    if batch:
        _answer_lines(method(), options)
        return
    answers.hits(method()(" ".join(query), **options), terminal().warn, as_json=as_json, files=files, md=md)


def _answer_lines(find: Callable[..., list[Hit]], options: dict[str, Any]) -> None:
    find("", count_access=False, **options)  # a failure of the whole must come before any output
    for number, line in enumerate(_stdin_lines(), 1):
        try:
            hits = find(line, count_access=False, **options)
        except GitmemError as error:
            terminal().warn(f"line {number}: {error}")
            hits = []
        json_output.emit([json_output.hit(hit) for hit in hits])


def _stdin_lines() -> Iterator[str]:
    """Each as soon as it has come. Of one that is too long for a query, only enough is kept to refuse it."""
    from gitmem.ops.lookup import MAX_QUERY

    source = cast("io.BufferedReader", sys.stdin.buffer)
    encoding = encoding_of(source.peek())
    stream = io.TextIOWrapper(source, encoding, "surrogateescape" if encoding == "utf-8" else "replace", newline="\n")
    while line := stream.readline(MAX_QUERY + 3):  # with a byte order mark and CRLF
        if len(line) <= MAX_QUERY + 2 or line.endswith("\n"):
            yield decode("stdin", line.replace("\0", "").encode("utf-8", "surrogateescape"))[0].strip()
            continue
        yield line
        while (rest := stream.readline(2**20)) and not rest.endswith("\n"):
            pass
