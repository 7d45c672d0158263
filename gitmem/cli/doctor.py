"""`doctor`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gitmem.cli import as_json as json_output
from gitmem.cli import as_text
from gitmem.cli.options import Command, directory, json_option, terminal
from gitmem.core.text import count, one_line

if TYPE_CHECKING:
    from gitmem.ops.doctor.rounds import Check, Diagnosis

SHOWN = 10  # of one check's problems


@click.command(cls=Command)
@click.option("--fix", is_flag=True, help="Repair what is safe. No note, and no entry's text, is changed.")
@json_option
def doctor(fix: bool, as_json: bool) -> None:
    """Check git, hooks, index, ledger, links, model, schedule and secrets.

    It reads every file, and sends nothing anywhere.
    """
    from gitmem.ops import opening
    from gitmem.ops.doctor import rounds

    with opening.opened(directory(), terminal().warn, terminal().progress) as workspace:
        diagnosis = rounds.examine(workspace, fix=fix)
    terminal().clear()
    if as_json:
        json_output.emit(diagnosis)
    else:
        as_text.emit(_lines(diagnosis, fix))


def _lines(diagnosis: Diagnosis, fix: bool) -> Iterator[str]:
    for check in diagnosis.checks:
        yield from _of_check(check)
    problems = [problem for check in diagnosis.checks for problem in check.problems]
    if not fix and (fixable := sum(problem.fixable for problem in problems)):
        yield f"\n`gitmem doctor --fix` repairs the {count(fixable, 'problem')} marked with *."


def _of_check(check: Check) -> Iterator[str]:
    state = count(len(check.problems), "problem") if check.problems else f"ok: {check.summary}"
    yield as_text.line(f"{check.name:<9} {state}")
    for rows in (
        [f"  {'*' if problem.fixable else ' '} {one_line(str(problem))}" for problem in check.problems],
        [f"    fixed {one_line(str(problem))}" for problem in check.fixed],
    ):
        yield from map(as_text.line, rows[:SHOWN])
        if rows[SHOWN:]:
            yield f"    and {len(rows) - SHOWN:,} more, which --json lists"
