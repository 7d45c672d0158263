"""OpenClaw. It has one settings file for all its agents, and the project is an agent's workspace."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gitmem.core.problems import Unreadable
from gitmem.hosts import files
from gitmem.hosts.document import Keys, Text
from gitmem.hosts.environment import from_environment, openclaw_home, openclaw_state
from gitmem.hosts.json_document import Json5
from gitmem.hosts.parts import Block, Part, Server, Switch
from gitmem.hosts.plan import Plan, Request, Target

NAME = "openclaw"
_FLUSH = ("agents", "defaults", "compaction", "memoryFlush", "enabled")
_MOST = 20_000
_MOST_INCLUDES = 10


def plan(request: Request) -> Plan:
    project, flush = request.project, Block("flush", request.template("flush.md"))

    def setting(keys: Keys, part: Callable[[Keys], Part]) -> Target:
        path, _, rest = _follow(keys)
        return Target(path, Json5, [part(rest)], mode=0o600)

    agents = Target(project / "AGENTS.md", Text, [request.instructions()], cloned=True, most=_MOST)
    flushing = [setting(_FLUSH, Switch), Target(agents.path, Text, [flush], cloned=True, most=_MOST)]
    targets = [setting(("mcp", "servers", "gitmem"), lambda keys: Server(keys, request.server())), agents]
    targets += flushing if request.options.flush else map(Target.withdrawn, flushing)

    advice = ["Check it with: openclaw mcp doctor gitmem --probe"]
    if project not in (known := workspaces()):
        advice.append(f"OpenClaw reads AGENTS.md in {known[0]}; set agents.defaults.workspace to {project}.")
    if request.options.flush and request.memory != project:
        advice.append(f"OpenClaw's flush writes to {project / 'memory'}, which is not part of this memory.")
    elif request.options.flush:
        advice.append("The flush's notes are found at once, and make entries once committed: gitmem watch --commit")
    return Plan(targets, advice)


def workspaces() -> list[Path]:
    """The default one, and then those that agents name."""
    entries = _value(("agents", "entries"), dict) or {}
    named = [_value(("agents", "entries", name, "workspace"), str) for name in entries]
    default = named[0] if len(named) == 1 and named[0] else _value(("agents", "defaults", "workspace"), str)
    default = default or from_environment("OPENCLAW_WORKSPACE_DIR") or openclaw_state() / "workspace"
    paths = (os.path.expandvars(path) for path in (default, *named) if path)
    return [(openclaw_home() / path[2:] if path.startswith("~/") else Path(path)).resolve() for path in paths]


def _value(keys: Keys, shape: type) -> Any:
    path, document, rest = _follow(keys)
    with files.naming(path):
        return document.get(rest, shape)


def _follow(keys: Keys) -> tuple[Path, Json5, Keys]:
    """The file that holds these keys, and the keys from there.

    A key beside an `$include` would be read, but OpenClaw could then no longer write to that section itself.
    """
    path = from_environment("OPENCLAW_CONFIG_PATH") or openclaw_state() / "openclaw.json"
    for _ in range(_MOST_INCLUDES):
        with files.naming(path):
            document = Json5(files.read(path).text)
            for depth in range(len(keys)):
                found = document.get(keys[:depth], dict) or {}
                if len(found) == 1 and isinstance(found.get("$include"), str):
                    path, keys = path.parent / found["$include"], keys[depth:]
                    break
            else:
                return path, document, keys
    with files.naming(path):
        raise Unreadable(None, "its includes go round in a circle")
