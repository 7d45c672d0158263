"""The reranker with gitmem's adapter, which tells whether a later statement replaces an earlier one or repeats it."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gitmem.models.local import network
from gitmem.models.local.shelf import Source
from gitmem.models.settings import DEFAULT_RERANKER

SOURCE = Source(DEFAULT_RERANKER, Path(__file__).with_name("judge.safetensors"))
MOST_PIECES = 1.5  # to a word that is no name


def can_read(text: str) -> bool:
    """It has learned only English. Its tokenizer cuts the words of other languages into many pieces."""
    model, words = network.load(SOURCE), re.findall(r"(?<![\w./`-])[a-zß-ž]{2,}(?![\w/`-])", text[:600])
    return model.knows_language_of(text) and model.length(" ".join(words)) <= MOST_PIECES * len(words) + 2


def chances(pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
    """For each earlier and later statement: that the later replaces the earlier, and that it says the same."""
    if not pairs:
        return []
    logits = network.load(SOURCE).logits(pairs)
    found = np.exp(logits - logits.max(axis=1, keepdims=True))
    return [(replaces, restates) for _, replaces, restates in (found / found.sum(axis=1, keepdims=True)).tolist()]
