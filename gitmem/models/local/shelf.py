"""Models that are ready to run: a folder for each in the user's cache, which all workspaces share."""

import json
import os
import zlib
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from gitmem.core.text import digest, slug
from gitmem.models.reply import Unavailable
from gitmem.user import config

VERSION = 1  # raise it when the same files would be prepared differently
CARD, GRAPH, TOKENIZER = "card.json", "model.onnx", "tokenizer.json"
INSTALL = "install gitmem with its extra, as in `pip install '.[vectors]'` in a clone"


@dataclass(frozen=True)
class Source:
    name: str  # on Hugging Face, or the absolute path of a folder
    adapter: Path | None = None  # weights of gitmem's own that are added to the model's

    @property
    def is_folder(self) -> bool:
        return self.name.startswith("/")

    @property
    def folder(self) -> Path:
        version = digest(VERSION, self.name, self.adapter and zlib.crc32(self.adapter.read_bytes()), size=8)
        return config.cache_folder() / "models" / f"{slug(self.name.rpartition('/')[2])}-{version}"

    def stamps(self) -> list[str]:
        """For a folder, which may change. A model from Hugging Face stays as it was first fetched."""
        found = sorted(Path(self.name).glob("**/*")) if self.is_folder else []
        wanted = (file for file in found if file.suffix in (".json", ".onnx", ".safetensors") and file.is_file())
        return [f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in wanted]


@dataclass(frozen=True)
class Card:
    """How a model is to be run, and how its files are told from damaged ones."""

    identity: str  # the same for two models only if their vectors can be compared
    checksums: dict[str, int]
    stamps: list[str]
    window: int  # in tokens
    pooling: str  # "mean" or "first"
    query_prefix: str
    passage_prefix: str


def is_installed() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers")))


def card(source: Source) -> Card | None:
    try:
        return Card(**json.loads((source.folder / CARD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def read(source: Source, described: Card, name: str) -> bytes:
    try:
        if zlib.crc32(data := (source.folder / name).read_bytes()) == described.checksums[name]:
            return data
    except OSError:
        pass
    raise Unavailable(f"the files of {source.name} are incomplete or have changed; `gitmem embed` fetches them again")


def store(source: Source, described: Card, contents: dict[str, bytes]) -> None:
    """The card comes last, so a model is not on the shelf until it is whole."""
    folder = source.folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in (contents | {CARD: json.dumps(vars(described)).encode()}).items():
        draft = folder / f".{os.getpid()}.tmp"
        try:
            draft.write_bytes(data)
            draft.replace(folder / name)
        finally:
            draft.unlink(missing_ok=True)
