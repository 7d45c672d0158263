"""Claude Code. A memory in the project is wired in the files that a team shares, any other in the user's own."""

from pathlib import Path

from gitmem.hosts.document import Text
from gitmem.hosts.environment import from_environment
from gitmem.hosts.json_document import Json
from gitmem.hosts.parts import Block, Hook, Server
from gitmem.hosts.plan import Plan, Request, Target, chosen

NAME = "claude-code"
_PROJECT = '"$CLAUDE_PROJECT_DIR"'  # a hook starts wherever the agent last went
# Not CLAUDE.md: Claude Code stops reading a project's AGENTS.md once there is one, or a CLAUDE.local.md.
_RULES, _LOCAL_RULES = ".claude/rules/gitmem.md", ".claude/rules/gitmem.local.md"
_LOCAL_SETTINGS = ".claude/settings.local.json"


def plan(request: Request) -> Plan:
    options, project = request.options, request.project
    hooks = chosen(
        {
            Hook("SessionStart", request.hook(NAME, "session-start", _PROJECT, can_warn=True), 60): True,
            Hook("UserPromptSubmit", request.hook(NAME, "prompt", _PROJECT), 10): options.recall,
            Hook("PreCompact", request.hook(NAME, "flush", _PROJECT), 60): options.flush,
            Hook("SessionEnd", request.hook(NAME, "flush", _PROJECT), 30): options.flush,
        }
    )
    instructions = [request.instructions()]

    def server(*above: str) -> list[Server]:
        return [Server((*above, "mcpServers", "gitmem"), request.server(_PROJECT))]

    moved = from_environment("CLAUDE_CONFIG_DIR")
    folder, state = moved or Path.home() / ".claude", (moved or Path.home()) / ".claude.json"
    restart = "Start a new Claude Code session."
    if options.user:
        own = [
            Target(state, Json, server(), mode=0o600),
            Target(folder / "settings.json", Json, *hooks),
            Target(folder / "rules/gitmem.md", Text, instructions),
        ]
        return Plan(own, [restart])

    team = [
        Target(project / ".mcp.json", Json, server(), cloned=True),
        Target(project / ".claude/settings.json", Json, *hooks, cloned=True),
        Target(project / _RULES, Text, instructions, cloned=True),
    ]
    own = [
        Target(state, Json, server("projects", str(project)), mode=0o600),
        Target(project / _LOCAL_SETTINGS, Json, *hooks, cloned=True),
        Target(project / _LOCAL_RULES, Text, instructions, cloned=True),
    ]
    if request.git_exclude:
        ignored = Block("personal", f"**/{_LOCAL_SETTINGS}\n**/{_LOCAL_RULES}", "# {}")
        own.append(Target(request.git_exclude, Text, [ignored]))
    if request.within:
        approve = "Start a new Claude Code session, and approve the gitmem server when it asks."
        return Plan([*team, *map(Target.withdrawn, own)], [approve])
    return Plan([*own, *map(Target.withdrawn, team)], [restart])
