"""Prints docs/commands.md from the command line's own help. A test checks that the file is current."""

import click

from gitmem.cli.commands import cli

INTRODUCTION = """# Commands

<!-- generated: python docs/generate_commands.py > docs/commands.md -->

Every command takes `-C DIR`, before or after its name, and `--json` ([keys](json.md)). Data goes to stdout and messages
to stderr. The exit status is 0 for success (no hits included), 1 for a failure and 2 for a usage error. A failure
prints nothing on stdout, and no command prompts. An unexpected error names a log with the details.
"""


def reference() -> str:
    root = click.Context(cli, info_name="gitmem", terminal_width=110, max_content_width=110)
    sections = [INTRODUCTION]
    for name in cli.list_commands(root):
        command = cli.get_command(root, name)
        if command and not command.hidden:
            text = command.get_help(click.Context(command, parent=root, info_name=name))
            shared = ("--json ", "-C DIR ", "--help ")
            lines = [line for line in text.split("\n") if not line.strip().startswith(shared)]
            sections.append(f"## {name}\n\n```text\n" + "\n".join(lines).removesuffix("\n\nOptions:") + "\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    print(reference(), end="")
