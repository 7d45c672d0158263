"""Which model to ask, from the environment and the user's own settings.

None of this is read from a workspace: a clone must not be able to run a program, or to redirect a key.
"""

import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gitmem.core.decoding import decode
from gitmem.core.problems import GitmemError, Problem, Unreadable
from gitmem.core.secrets import redact

DEFAULT_MODEL = "gpt-5.6-luna"
_VARIABLES = {
    "name": "MEMORY_LLM_MODEL",
    "base_url": "OPENAI_BASE_URL",
    "api_key": "OPENAI_API_KEY",
    "command": "MEMORY_LLM_COMMAND",
    "batch": "MEMORY_LLM_BATCH",
    "timeout": "MEMORY_LLM_TIMEOUT",
    "deadline": "MEMORY_LLM_DEADLINE",
    "hook_deadline": "MEMORY_LLM_HOOK_DEADLINE",
    "cap": "MEMORY_LLM_CAP",
}


@dataclass(frozen=True)
class ModelSettings:
    name: str = DEFAULT_MODEL
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    command: str = ""
    batch: int = 60  # statements to a request
    timeout: float = 180.0  # seconds for one request
    deadline: float = 900.0  # seconds for one run
    hook_deadline: float = 45.0  # the same, while a commit or a push waits
    cap: int = 2_000  # statements to a run

    def destination(self) -> str:
        return self.command or self.base_url

    def describe(self) -> str | None:
        """Where notes would be sent. None if no model is set up."""
        if self.command:
            return f"the command `{redact(self.command)}`"
        if self.base_url:
            return f"{self.name} at {re.sub(r'(?<=//)[^/]*@|[?].*', '', self.base_url)}"
        return f"{self.name} at OpenAI" if self.api_key else None


def file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "gitmem" / "config.toml"


def load() -> ModelSettings:
    """The environment wins over the file."""
    path, values = file(), {}
    text, stated = _read(path)
    for name, value in stated.items():
        found = re.search(rf"(?m)^[ \t]*{re.escape(name)}\b", text)
        where = Problem(str(path), text.count("\n", 0, found.start()) + 1 if found else None, f"`{name}`")
        if name not in _VARIABLES:
            raise GitmemError(f"{where} is no setting of [model]; there are {', '.join(_VARIABLES)}")
        values[name] = _checked(name, value, str(where))
    for name, variable in _VARIABLES.items():
        # A key that is in the environment for OpenAI must not follow the file to another endpoint.
        foreign = name == "api_key" and "base_url" in stated and not os.environ.get(_VARIABLES["base_url"])
        if (value := os.environ.get(variable, "").strip()) and not foreign:
            values[name] = _checked(name, value, variable)
    return ModelSettings(**values)


def _read(path: Path) -> tuple[str, dict[str, Any]]:
    if not path.is_file():
        return "", {}
    try:
        text = decode(str(path), path.read_bytes())[0]
        table = tomllib.loads(text).get("model", {})
    except (Unreadable, tomllib.TOMLDecodeError, RecursionError) as error:
        raise GitmemError(f"{path}: not valid TOML: {error}") from None
    if not isinstance(table, dict):
        raise GitmemError(f"{path}: `model` must be a table, [model]")
    return text, table


def _checked(name: str, value: object, where: str) -> Any:
    wanted = type(getattr(ModelSettings, name))
    if wanted is str:
        if not isinstance(value, str) or (name == "base_url" and not re.match(r"https?://[^/\s]\S*$", value.strip())):
            raise GitmemError(f"{where} must be {'a URL that starts with http' if name == 'base_url' else 'a text'}")
        if name == "api_key" and not (value.isascii() and value.isprintable()):
            raise GitmemError(f"{where} has characters that no key has")
        return value.strip()
    if not re.fullmatch(r"[0-9]{1,7}" + (r"(?:\.[0-9]+)?" if wanted is float else ""), str(value)) or not wanted(value):
        raise GitmemError(f"{where} must be a {'whole ' if wanted is int else ''}number above 0")
    return wanted(value)
