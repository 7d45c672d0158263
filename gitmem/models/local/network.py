"""Running a model with onnxruntime."""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from gitmem.models.local import shelf
from gitmem.models.local.shelf import Card, Source
from gitmem.models.reply import Unavailable, quoted

T = TypeVar("T")
MAX_THREADS = 8
PAIR_WINDOW = 160  # tokens of a pair of texts, which bounds the time that reranking takes


class Network:
    """Each text runs alone, on one of several threads.

    Batches are hardly quicker on a CPU, and with 8-bit weights a text's result would depend on the others in its batch.
    """

    def __init__(self, name: str, card: Card, graph: bytes, tokenizer: bytes) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # the call below comes too late for its first report
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self.name, self.card = name, card
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        editable = Tokenizer.from_str(tokenizer.decode())
        editable.padding = editable.truncation = None
        self._tokenizer = editable.compile()

    def try_out(self) -> None:
        found = self._tokenizer.encode("A first text.")
        if not np.isfinite(self._run(found.ids, found.type_ids)).all():
            raise Unavailable("it gives no numbers")

    def length(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def knows_language_of(self, text: str) -> bool:
        """A tokenizer spells a language that it was not made for letter by letter, or calls its signs unknown."""
        words = re.findall(r"[^\W\d_]+", text[:300])
        foreign = " ".join(word for word in words if max(word) > "\u024f")  # beyond the Latin alphabets
        if 3 * len(foreign) <= sum(map(len, words)):
            return True
        is_han = "\u3400" <= max(foreign) <= "\u9fff"  # each sign is a word, and English models have a few of them
        tokens = self._tokenizer.tokenize("请问这是谁" if is_han else foreign, add_special_tokens=False)
        known = sum(token in ("[UNK]", "<unk>") for token in tokens) <= 0.1 * len(tokens)
        return known and (is_han or len(tokens) < (0.6 if max(foreign) < "\u3040" else 0.85) * len(foreign))

    def vectors(self, texts: Sequence[str]) -> tuple[Any, int]:
        """A row for each text, and how many were too long for the window. Those get the mean of their parts."""
        encoded = [found.ids for found in self._tokenizer.encode_batch(list(texts), encode_special_tokens=True)]
        return np.array(_in_threads(self._vector, encoded)), sum(len(ids) > self.card.window for ids in encoded)

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Any:
        from tokenizers import Truncation

        cut = Truncation(min(self.card.window, PAIR_WINDOW))
        encoded = self._tokenizer.encode_batch(list(pairs), truncation=cut, encode_special_tokens=True)
        found = np.array(_in_threads(lambda pair: self._run(pair.ids, pair.type_ids), encoded))
        if found.ndim > 2:
            raise Unavailable(f"{self.name} is no cross-encoder")
        return found

    def _vector(self, ids: list[int]) -> Any:
        first, *inner, last = ids
        step = -(-len(inner) // -(-len(inner) // (self.card.window - 2))) if inner else 1
        parts = [[first, *inner[start : start + step], last] for start in range(0, len(inner) or 1, step)]
        found = [self._run(part, [0] * len(part)) for part in parts]
        if found[0].ndim != 2:
            raise Unavailable(f"{self.name} is no embedding model")
        return np.mean([tokens[0] if self.card.pooling == "first" else tokens.mean(axis=0) for tokens in found], axis=0)

    def _run(self, ids: list[int], sides: list[int]) -> Any:
        given = {"input_ids": ids, "token_type_ids": sides, "attention_mask": [1] * len(ids)}
        return self._session.run(None, {name: np.array([given[name]], np.int64) for name in self._inputs})[0][0]


def load(source: Source) -> Network:
    if not shelf.is_installed():
        raise Unavailable(f"{source.name} needs onnxruntime and tokenizers; {shelf.INSTALL}")
    if not (card := shelf.card(source)):
        raise Unavailable(f"{source.name} is not on this machine; `gitmem embed` fetches it")
    return _load(source, card.identity, str(source.folder))


@lru_cache(maxsize=3)
def _load(source: Source, *_version: str) -> Network:
    card = shelf.card(source)
    assert card
    contents = [shelf.read(source, card, name) for name in (shelf.GRAPH, shelf.TOKENIZER)]
    try:
        return Network(source.name, card, *contents)
    except Exception as error:  # onnxruntime's errors have no class in common
        raise Unavailable(f"{source.name} cannot be loaded: {quoted(error)}") from None


def _in_threads(work: Callable[[T], Any], items: Sequence[T]) -> list[Any]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if len(items) < 2:
        return list(map(work, items))
    pool = ThreadPoolExecutor(min(cores, MAX_THREADS))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
