"""Choosing an embedding model, on this machine or at an endpoint, and using either sort in the same way."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from gitmem.core.problems import GitmemError, Progress
from gitmem.core.text import digest
from gitmem.models import settings
from gitmem.models.local import shelf
from gitmem.models.local.shelf import Source
from gitmem.models.reply import Unavailable
from gitmem.models.settings import EmbeddingSettings

DEFAULT = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENDPOINTS = {
    "openai": ("text-embedding-3-small", "https://api.openai.com/v1", ("OPENAI_API_KEY",)),
    "gemini": (
        "gemini-embedding-2",
        "https://generativelanguage.googleapis.com/v1beta/openai/",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
}


class Embedder(Protocol):
    name: str  # for people
    is_local: bool

    def identity(self) -> str | None:
        """Equal only for models whose vectors can be compared. None for one that has not been fetched."""

    def fetch(self, progress: Progress) -> None: ...

    def change(self) -> str | None:
        """A line on how its source has changed since it was fetched."""

    def knows_language_of(self, text: str) -> bool: ...

    def embed(self, passages: Sequence[str], queries: Sequence[str] = ()) -> tuple[Any, int]:
        """A row for each passage and then each query, and how many were too long to be read in one piece."""


class Local:
    is_local = True

    def __init__(self, name: str) -> None:
        self.source = source(name)
        self.name = self.source.name

    def identity(self) -> str | None:
        card = shelf.card(self.source)
        return card.identity if card else None

    def fetch(self, progress: Progress) -> None:
        from gitmem.models.local import preparing

        preparing.ensure(self.source, progress)

    def change(self) -> str | None:
        card = shelf.card(self.source)
        changed = card and card.stamps != self.source.stamps()
        return f"{self.name} has changed; its earlier version is used until `gitmem embed` is run" if changed else None

    def knows_language_of(self, text: str) -> bool:
        from gitmem.models.local import network

        return network.load(self.source).knows_language_of(text)

    def embed(self, passages: Sequence[str], queries: Sequence[str] = ()) -> tuple[Any, int]:
        from gitmem.models.local import network

        model = network.load(self.source)
        texts = [model.card.passage_prefix + text for text in passages]
        return model.vectors(texts + [model.card.query_prefix + text for text in queries])


class Hosted:
    is_local = False

    def __init__(self, provider: str, model: str, chosen: EmbeddingSettings) -> None:
        default, url, variables = ENDPOINTS[provider]
        stated = os.environ.get("OPENAI_BASE_URL", "").strip() if provider == "openai" else ""
        self.model, self.settings = model or default, chosen
        self.url = chosen.base_url or settings.checked("base_url", stated or url, "OPENAI_BASE_URL", str)
        # A key that is in the environment for one endpoint must not follow a setting to another.
        keys = [] if chosen.base_url else [os.environ.get(name, "").strip() for name in variables]
        self.key = chosen.api_key or settings.checked("api_key", next(filter(None, keys), ""), variables[0], str)
        self.variable = "MEMORY_EMBED_API_KEY" if chosen.base_url or chosen.api_key else variables[0]
        self.is_set_up = bool(self.key or self.url != url)
        self.name = f"{self.model} at {settings.public_url(self.url)}"

    def identity(self) -> str | None:
        return digest(self.url.rstrip("/"), self.model, self.settings.dimensions)

    def fetch(self, progress: Progress) -> None:
        if not self.is_set_up:
            raise Unavailable(f"{self.name} needs a key; set {self.variable}")

    def change(self) -> str | None:
        return None

    def knows_language_of(self, text: str) -> bool:
        return True

    def embed(self, passages: Sequence[str], queries: Sequence[str] = ()) -> tuple[Any, int]:
        from gitmem.models import embedding_endpoint

        self.fetch(lambda *_: None)
        return embedding_endpoint.vectors(self, [*passages, *queries], patient=not queries)


def source(name: str) -> Source:
    if name.startswith(("/", "~", "./", "../")):
        return Source(str(Path(name).expanduser().absolute()))
    if not re.fullmatch(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", name):
        forms = "owner/name on Hugging Face, the path of a folder, openai[:MODEL] or gemini[:MODEL]"
        raise GitmemError(f"{name!r} names no model; give {forms}")
    return Source(name)


def candidates(chosen: EmbeddingSettings) -> list[Embedder]:
    """The model and then its fallback. Text goes to an endpoint unasked only if no model can run here."""
    if chosen.model == "auto":
        hosted = (Hosted(provider, "", chosen) for provider in ENDPOINTS)
        wanted = not shelf.is_installed() or chosen.base_url
        first: Embedder = next((one for one in hosted if wanted and one.is_set_up), None) or Local(DEFAULT)
    else:
        first = _named(chosen.model, chosen)
    if chosen.fallback == "none" or (chosen.fallback == "local" and (first.is_local or not shelf.is_installed())):
        return [first]
    return [first, _named(chosen.fallback, chosen if first.is_local else EmbeddingSettings(timeout=chosen.timeout))]


def _named(name: str, chosen: EmbeddingSettings) -> Embedder:
    provider, _, model = name.partition(":")
    return Hosted(provider, model, chosen) if provider in ENDPOINTS else Local(DEFAULT if name == "local" else name)
