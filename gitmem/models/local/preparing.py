"""From a model as it is published to one on the shelf. Only `gitmem embed` comes here."""

import hashlib
import json
import re
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gitmem.core.problems import Progress
from gitmem.models.local import shelf
from gitmem.models.local.hub import Files
from gitmem.models.local.network import Network
from gitmem.models.local.shelf import GRAPH, TOKENIZER, Card, Source
from gitmem.models.reply import Unavailable, quoted

WINDOW = 256  # unless the model states its own; few small ones were trained on more
SMALL_GRAPH, WEIGHTS, OTHER_GRAPHS = "onnx/model_quantized.onnx", "model.safetensors", ("onnx/model.onnx", "model.onnx")
# What these families expect before a query and a passage, and how they pool, which their files often do not say.
_HABITS = {
    r"(?:^|[/-])e5-": ("query: ", "passage: ", "mean"),
    r"bge-.*-en|arctic-embed-(?:xs|s|m|l)$|mxbai-embed": (
        "Represent this sentence for searching relevant passages: ",
        "",
        "first",
    ),
    r"bge-": ("", "", "first"),
    r"nomic-embed": ("search_query: ", "search_document: ", "mean"),
}


def ensure(source: Source, progress: Progress) -> None:
    """Afterwards the model is on the shelf, whole, and has run once."""
    if not shelf.is_installed():
        raise Unavailable(f"{source.name} needs onnxruntime and tokenizers; {shelf.INSTALL}")
    if (card := shelf.card(source)) and card.stamps == source.stamps():
        with suppress(Unavailable):
            for name in card.checksums:
                shelf.read(source, card, name)
            return
    for afresh in (False, True):  # the second time, in case Hugging Face's cache holds a damaged file
        try:
            return _prepare(source, Files(source, progress, afresh=afresh))
        except Unavailable as error:
            raise Unavailable(f"{source.name}: {error}") from None
        except Exception as error:  # each of the libraries that read a model has errors of its own
            if afresh or source.is_folder:
                raise Unavailable(f"{source.name}: its files cannot be used: {quoted(error)}") from None


def _prepare(source: Source, files: Files) -> None:
    config = _json(files, "config.json")
    contents = {TOKENIZER: files.get(TOKENIZER).read_bytes(), GRAPH: _graph(source, files, config)}
    habits = (habit for pattern, habit in _HABITS.items() if re.search(pattern, source.name, re.IGNORECASE))
    query, passage, pooling = next(habits, ("", "", "mean"))
    if stated := _json(files, "1_Pooling/config.json"):
        if not (stated.get("pooling_mode_cls_token") or stated.get("pooling_mode_mean_tokens", True)):
            raise Unavailable("gitmem can only pool by the mean or by the first token")
        pooling = "first" if stated.get("pooling_mode_cls_token") else "mean"
    prompts = _json(files, "config_sentence_transformers.json").get("prompts") or {}
    window = _json(files, "sentence_bert_config.json").get("max_seq_length") or WINDOW
    card = Card(
        identity="",
        checksums={name: zlib.crc32(data) for name, data in contents.items()},
        stamps=[],
        window=min(int(window), int(config.get("max_position_embeddings", 512)), 512),
        pooling=pooling,
        query_prefix=str(prompts.get("query") or query),
        passage_prefix=str(prompts.get("document") or prompts.get("passage") or passage),
    )
    Network(source.name, card, contents[GRAPH], contents[TOKENIZER]).try_out()
    identity = hashlib.sha256(b"".join([repr(card).encode(), *contents.values()])).hexdigest()[:16]
    shelf.store(source, replace(card, identity=identity, stamps=source.stamps()), contents)


def _json(files: Files, name: str) -> dict[str, Any]:
    return dict(json.loads(files.get(name).read_bytes())) if files.has(name) else {}


def _graph(source: Source, files: Files, config: dict[str, Any]) -> bytes:
    from safetensors.numpy import load_file

    from gitmem.models.local import graph

    if files.has(SMALL_GRAPH) and not source.adapter:
        return files.get(SMALL_GRAPH).read_bytes()
    other = next(filter(files.has, OTHER_GRAPHS), None)
    if other and not source.adapter and not (files.has(WEIGHTS) and graph.can_build(config)):
        return files.get(other).read_bytes()
    if not graph.can_build(config):
        raise Unavailable(f"it has no ONNX file, and gitmem can only convert {', '.join(graph.FAMILIES)}")
    weights = load_file(files.get(WEIGHTS))
    return bytes(graph.build(config, _adapted(weights, source.adapter)).SerializeToString())


def _adapted(weights: dict[str, Any], adapter: Path | None) -> dict[str, Any]:
    """An adapter has, for a matrix, two thin factors to add to it; and for other weights, their replacements."""
    from safetensors.numpy import load_file

    changes = {name: value.astype("float32") for name, value in load_file(adapter).items()} if adapter else {}
    for name, value in changes.items():
        own, _, part = name.rpartition(":")
        if part == "sample" and abs(weights[own].ravel()[: len(value)] - value).max() > 1e-3:
            raise Unavailable("its weights are no longer those that gitmem's adapter was trained on")
    for name, value in changes.items():
        own, _, part = name.rpartition(":")
        if part == "up":
            weights[own] = weights[own] + value @ changes[f"{own}:down"]
        elif not own:
            weights[name] = value
    return weights
