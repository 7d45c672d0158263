"""Which models to use, from the environment and the user's own settings. None of this is read from a workspace."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gitmem.core.problems import GitmemError
from gitmem.core.secrets import redact
from gitmem.user import config

DEFAULT_MODEL = "gpt-5.6-luna"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MODEL_VARIABLES = {
    "name": "MEMORY_LLM_MODEL",
    "base_url": "OPENAI_BASE_URL",
    "api_key": "OPENAI_API_KEY",
    "command": "MEMORY_LLM_COMMAND",
    "batch": "MEMORY_LLM_BATCH",
    "timeout": "MEMORY_LLM_TIMEOUT",
    "deadline": "MEMORY_LLM_DEADLINE",
    "hook_deadline": "MEMORY_LLM_HOOK_DEADLINE",
    "cap": "MEMORY_LLM_CAP",
    "expand": "MEMORY_LLM_EXPAND",
}
_EMBEDDING_VARIABLES = {
    "model": "MEMORY_EMBED_MODEL",
    "fallback": "MEMORY_EMBED_FALLBACK",
    "base_url": "MEMORY_EMBED_BASE_URL",
    "api_key": "MEMORY_EMBED_API_KEY",
    "dimensions": "MEMORY_EMBED_DIMENSIONS",
    "timeout": "MEMORY_EMBED_TIMEOUT",
    "reranker": "MEMORY_RERANK_MODEL",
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
    expand: bool = False  # every `query` asks it for other wordings

    def destination(self) -> str:
        return self.command or self.base_url

    def describe(self) -> str | None:
        """Where notes would be sent. None if no model is set up."""
        if self.command:
            return f"the command `{redact(self.command)}`"
        if self.base_url:
            return f"{self.name} at {public_url(self.base_url)}"
        return f"{self.name} at OpenAI" if self.api_key else None


@dataclass(frozen=True)
class EmbeddingSettings:
    model: str = "auto"
    fallback: str = "local"
    base_url: str = ""  # these three are for the model, if that is an endpoint's, and else for the fallback
    api_key: str = field(default="", repr=False)
    dimensions: int = 0  # 0 leaves it to the model
    timeout: float = 60.0  # seconds for one request
    reranker: str = DEFAULT_RERANKER


def public_url(url: str) -> str:
    return re.sub(r"(?<=//)[^/]*@|[?].*", "", url)


def load() -> ModelSettings:
    return ModelSettings(**_values("model", ModelSettings, _MODEL_VARIABLES))


def load_embedding() -> EmbeddingSettings:
    return EmbeddingSettings(**_values("embedding", EmbeddingSettings, _EMBEDDING_VARIABLES))


def _values(section: str, defaults: type, variables: Mapping[str, str]) -> dict[str, Any]:
    """The environment wins over the file."""
    table, values = config.read().table(section), {}
    for name, value in table.values.items():
        where = str(table.problem(name, f"`{name}`"))
        if name not in variables:
            raise GitmemError(f"{where} is no setting of [{section}]; there are {', '.join(variables)}")
        values[name] = checked(name, value, where, type(getattr(defaults, name)))
    for name, variable in variables.items():
        # A key that is in the environment for OpenAI must not follow the file to another endpoint.
        foreign = variable == "OPENAI_API_KEY" and "base_url" in table.values and not os.environ.get("OPENAI_BASE_URL")
        if (value := os.environ.get(variable, "").strip()) and not foreign:
            values[name] = checked(name, value, variable, type(getattr(defaults, name)))
    return values


def checked(name: str, value: object, where: str, wanted: type) -> Any:
    if wanted is bool:
        if str(value).lower() not in ("true", "1", "false", "0"):
            raise GitmemError(f"{where} must be true or false")
        return str(value).lower() in ("true", "1")
    if wanted is str:
        if not isinstance(value, str) or (name == "base_url" and not re.match(r"https?://[^/\s]\S*$", value.strip())):
            raise GitmemError(f"{where} must be {'a URL that starts with http' if name == 'base_url' else 'a text'}")
        if name == "api_key" and not (value.isascii() and value.isprintable()):
            raise GitmemError(f"{where} has characters that no key has")
        return value.strip()
    if not re.fullmatch(r"[0-9]{1,7}" + (r"(?:\.[0-9]+)?" if wanted is float else ""), str(value)) or not wanted(value):
        raise GitmemError(f"{where} must be a {'whole ' if wanted is int else ''}number above 0")
    return wanted(value)
