"""The list of commands."""

from importlib import import_module

import click

from gitmem.cli.options import directory_option

# Only the module of the command that is run is imported.
COMMANDS = {
    "init": "writing.init",
    "search": "searching.search",
    "vsearch": "searching.vsearch",
    "query": "searching.query",
    "embed": "tuning.embed",
    "collections": "tuning.collections",
    "eval": "tuning.evaluate",
    "log": "reading.log",
    "list": "reading.list_entries",
    "show": "reading.show",
    "get": "reading.get",
    "subjects": "reading.subjects",
    "diff": "comparing.diff",
    "note": "writing.note",
    "add": "writing.add",
    "retract": "writing.retract",
    "forget": "forgetting.forget",
    "review": "review.review",
    "consolidate": "upkeep.consolidate",
    "sync": "syncing.sync",
    "model": "upkeep.model",
    "schedule": "upkeep.schedule",
    "brief": "agents.brief",
    "mcp": "agents.mcp",
    "setup": "hosts.setup",
    "transcripts": "transcripts.transcripts",
    "watch": "watching.watch",
    "web": "web.web",
    "import": "moving.import_state",
    "export": "moving.export_state",
    "status": "writing.status",
    "doctor": "doctor.doctor",
    "reindex": "writing.reindex",
    "uninstall": "writing.uninstall",
    "hook": "writing.hook",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name].split(".")
        command: click.Command = getattr(import_module(f"gitmem.cli.{module}"), name)
        return command


@click.group(
    "gitmem", cls=Commands, params=[directory_option()], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="gitmem")
def cli() -> None:
    """Long-term memory for AI agents and their people, kept in plain git."""
