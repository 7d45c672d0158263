"""`review`: by prompts for a person, and by flags for an agent."""

import sys

import click

import gitmem
from gitmem.cli import as_json as json_output
from gitmem.cli import as_text
from gitmem.cli.options import Command, json_option, limit_option, memory, terminal
from gitmem.core.text import count

_KEYS = {"r": "replace", "b": "both", "s": "same"}
_PROMPT = "The newer [r]eplaces the older, [b]oth hold, they are the [s]ame; [l]ater, [q]uit"


@click.command(cls=Command)
@click.option("--replace", multiple=True, metavar="ID", help="In this pair, the newer replaces the older.")
@click.option("--both", multiple=True, metavar="ID", help="Both entries of this pair hold.")
@click.option("--same", multiple=True, metavar="ID", help="They say the same, so one is enough.")
@limit_option(None, "Only the N newest pairs.")
@json_option
def review(limit: int | None, as_json: bool, **given: tuple[str, ...]) -> None:
    """Settle the pairs of entries that may contradict each other.

    At a terminal it asks about each, and elsewhere it lists them. The flags take a pair's ID, and may be repeated.
    Answers are committed, and a pair is never asked about again.
    """
    workspace = memory()
    answers = {name: value for value, names in given.items() for name in names}
    if len(answers) < sum(len(set(names)) for names in given.values()):
        raise click.UsageError("give one answer for each pair")
    if answers:
        report = workspace.answer(answers)
        if as_json:
            json_output.emit(report)
        else:
            as_text.emit(as_text.report(report))
            click.echo(f"Settled {count(len(answers), 'pair')}.")
        return
    questions = workspace.review()[:limit]
    if as_json:
        json_output.emit(questions)
    elif not questions:
        terminal().warn("nothing to review")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _ask(workspace, questions)
    else:
        for question in questions:
            as_text.emit(as_text.question(question))
        terminal().warn("answer with --replace ID, --both ID or --same ID")


def _ask(workspace: "gitmem.Memory", questions: "list[gitmem.Question]") -> None:
    """Each answer is committed at once, so that leaving loses none."""
    still_open = {question.id for question in questions}
    for number, question in enumerate(questions, 1):
        if question.id not in still_open:
            continue
        click.echo(f"\n{number} of {len(questions)}, ", nl=False)
        as_text.emit(as_text.question(question))
        choices = click.Choice([*_KEYS, "l", "q"], case_sensitive=False)
        if (key := click.prompt(_PROMPT, type=choices, default="l", show_choices=False)) == "q":
            return
        if key in _KEYS:
            workspace.answer({question.id: _KEYS[key]})
            still_open = {other.id for other in workspace.review()}
