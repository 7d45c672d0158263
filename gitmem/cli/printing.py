"""Output on stdout. click prints to a terminal; a pipe, which is what an agent reads, does not wait for its import."""

import sys
from functools import cache
from typing import Any


@cache
def _is_plain() -> bool:
    out = sys.__stdout__
    return out is not None and out is sys.stdout and out.encoding == "utf-8" and not out.isatty()


def style(text: str, **look: Any) -> str:
    if _is_plain():
        return text
    import click

    return click.style(text, **look)


def echo(text: str, *, as_utf8: bool = False, end: str = "\n") -> None:
    if _is_plain():
        print(text, end=end, flush=True)
        return
    import click

    click.echo((text + end).encode() if as_utf8 else text + end, nl=False)
