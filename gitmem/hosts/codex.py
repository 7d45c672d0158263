"""Codex. Its hooks have the shape of Claude Code's."""

from pathlib import Path

from gitmem.hosts.document import Text
from gitmem.hosts.environment import from_environment
from gitmem.hosts.json_document import Json
from gitmem.hosts.parts import Hook, Server
from gitmem.hosts.plan import Plan, Request, Target, chosen
from gitmem.hosts.toml_document import Toml

NAME = "codex"
# Codex hides other variables from a server. These find the user's settings and models, and sign commits. No API key
# is handed on unasked.
_VARIABLES = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "SSH_AUTH_SOCK", "GNUPGHOME"]
_MOST = 32_768


def plan(request: Request) -> Plan:
    cloned = not request.options.user
    folder = request.project / ".codex" if cloned else from_environment("CODEX_HOME") or Path.home() / ".codex"
    server = Server(("mcp_servers", "gitmem"), request.server(), {"env_vars": _VARIABLES})
    hooks = chosen(
        {
            Hook("SessionStart", request.hook(NAME, "session-start", can_warn=True), 60): True,
            Hook("UserPromptSubmit", request.hook(NAME, "prompt"), 10): request.options.recall,
        }
    )
    read, unread = (
        Target(
            (request.project if cloned else folder) / name, Text, [request.instructions()], cloned=cloned, most=_MOST
        )
        for name in ("AGENTS.md", "AGENTS.override.md")
    )
    if unread.path.is_file() and unread.path.stat().st_size:
        read, unread = unread, read
    targets = [
        Target(folder / "config.toml", Toml, [server], mode=0o666 if cloned else 0o600, cloned=cloned),
        Target(folder / "hooks.json", Json, *hooks, cloned=cloned),
        read,
        unread.withdrawn(),
    ]
    trust = "trust the project when it asks, and " if cloned else ""
    return Plan(
        targets, [f"Start a new Codex session, {trust}approve gitmem's hooks with /hooks.", *request.caution(folder)]
    )
