"""The trained models in `trained/`, and their arithmetic. numpy takes longer to import than this takes to run."""

import json
import math
import struct
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from gitmem.core.records import record

FOLDER = Path(__file__).parent / "trained"
HEADER = struct.Struct("<ff")  # the bias, and what one step of a weight is worth


@record
class Linear:
    """One signed byte for each bucket of hashed features. Their number is a power of two."""

    bias: float
    step: float
    weights: Sequence[int]

    def score(self, features: Sequence[int]) -> float:
        return self.bias + self.share(features)

    def share(self, features: Sequence[int]) -> float:
        weights, mask = self.weights, len(self.weights) - 1
        return self.step * sum([weights[feature & mask] for feature in features]) / math.sqrt(len(features) or 1)


@record
class Forest:
    """Boosted trees. A node is a number, or [feature, threshold, node at or below it, node above]."""

    bias: float
    trees: list[Any]

    def chance(self, row: Sequence[float]) -> float:
        total = self.bias
        for node in self.trees:
            while type(node) is list:
                node = node[2] if row[node[0]] <= node[1] else node[3]
            total += node
        return 1 / (1 + math.exp(-total))


@cache
def linear(name: str) -> Linear:
    data = (FOLDER / f"{name}.bin").read_bytes()
    bias, step = HEADER.unpack_from(data)
    return Linear(bias, step, memoryview(data)[HEADER.size :].cast("b"))


def known_share(words: Sequence[int]) -> float:
    """How many of these hashed words were in the training corpus."""
    seen = _bits("vocabulary")
    return sum(seen[word >> 3 & len(seen) - 1] >> (word & 7) & 1 for word in words) / len(words)


@cache
def _bits(name: str) -> bytes:
    return (FOLDER / f"{name}.bin").read_bytes()


@cache
def forest(name: str) -> Forest:
    return Forest(**table(name))


@cache
def table(name: str) -> Any:
    return json.loads((FOLDER / f"{name}.json").read_bytes())
