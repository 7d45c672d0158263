"""What the commands share: `-C`, `--json`, the filters, and free text that may start with a hyphen."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

import gitmem
from gitmem.cli.terminal import Terminal
from gitmem.core import dates
from gitmem.core.entry import KINDS

F = TypeVar("F", bound=Callable[..., Any])
_TEXT = "\0"  # no real argument can hold it


class Command(click.Command):
    """Every command takes `-C`, and reads "- a bullet" or "-word" as text rather than as unknown options."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.append(directory_option())

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [param for param in self.params if isinstance(param, click.Option)]
        with_value = {name for option in options if not option.is_flag for name in option.opts}
        if any(isinstance(param.type, Text) for param in self.params):
            is_text = r"(?s)-(?![hc]$|n\d*$|C(?:[./~]|$))[^-].*|--[\w-]*[^\w=-].*"
            before = ["", *args]
            args = [
                _TEXT + a if b not in with_value and re.fullmatch(is_text, a) else a
                for b, a in zip(before, args, strict=False)
            ]
        return super().parse_args(ctx, args)


class Text(click.ParamType[str]):
    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value).removeprefix(_TEXT)


class Date(click.ParamType[str]):
    name = "date"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return dates.parse(value) or self.fail(f"{value!r} is not a date such as 2026-04-14", param, ctx)


def directory_option() -> click.Option:
    def remember(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
        ctx.meta["directory"] = ctx.meta.get("directory", Path()) / (value or "")

    return click.Option(["-C"], metavar="DIR", expose_value=False, callback=remember, help="Run as if started in DIR.")


def directory() -> Path:
    return Path(click.get_current_context().meta["directory"])


def terminal() -> Terminal:
    return click.get_current_context().ensure_object(Terminal)


def memory() -> "gitmem.Memory":
    return gitmem.Memory(directory(), on_warning=terminal().warn, on_progress=terminal().progress)


def json_option(command: F) -> F:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


def limit_option(default: int | None, help: str) -> Callable[[F], F]:
    return click.option("-n", "--limit", type=click.IntRange(min=1), default=default, metavar="N", help=help)


def filter_options(command: F) -> F:
    options = [
        click.option("--kind", type=click.Choice(KINDS, case_sensitive=False), help="Only entries of this kind."),
        click.option("--project", help="Only entries of this project."),
        click.option("--subject", help="Only entries on this subject, or on one below it."),
        click.option("--type", type=click.Choice(["entry", "chunk"]), help="Only entries, or only chunks of notes."),
        click.option(
            "-c", "--collection", multiple=True, metavar="NAME", help="Only this collection. May be repeated."
        ),
        click.option("--since", type=Date(), help="Only from this day on."),
        click.option("--until", type=Date(), help="Only up to and including this day."),
        click.option("--as-of", type=Date(), help="What was true on this day."),
        click.option("--at", metavar="REV", help="What the repository knew at this revision."),
        click.option("--include-inactive", is_flag=True, help="Also superseded, expired and retracted entries."),
    ]
    for option in reversed(options):
        command = option(command)
    return command
