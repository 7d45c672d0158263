"""The arithmetic of vectors: storing them in a byte a number, and finding the nearest.

Models differ in how alike they find any two texts: 0.05 for one, 0.75 for another. So the mean of some unrelated texts,
the anchors, is taken off every vector, after which unrelated texts are near 0 with any model.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gitmem.store.vectors import Damaged, Vectors

SHORTLIST = 1_500  # the least that are compared exactly, after their signs have been
SAME_MODEL = 0.9  # an anchor must come out this like itself, or the model behind a name has changed
ANCHORS = (
    "The ferry leaves at noon.", "Merged the fix for the login page.", "She prefers tea to coffee.",
    "Who is responsible for invoices?", "Disk usage: 71%", "The river froze early that winter.",
    "Backups run every night.", "His daughter plays the cello.", "We chose a smaller learning rate.",
    "Rent is due on the first.", "Where are the spare keys?", "The meeting moved to Thursday.",
    "Add salt once the water boils.", "A customer asked about refunds.", "The test fails on Windows.",
    "Ran five kilometres before work.", "How long does delivery take?", "The paper was rejected twice.",
    "Keep replies short.", "Prices rose in the second quarter.", "The doctor changed her dose.",
    "Painted the garden fence.", "What is the office address?", "Thanks, that sounds great!",
)  # fmt: skip


def _unit(rows: Any) -> Any:
    rows = np.asarray(rows, np.float32)
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)


def begin(vectors: Vectors, anchors: Any) -> None:
    vectors.begin(_unit(anchors).tobytes())


class Space:
    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors
        if not (stored := vectors.anchors()) or len(stored) % (4 * len(ANCHORS)):
            raise Damaged("they lack their anchors")
        self.anchors = np.frombuffer(stored, np.float32).reshape(len(ANCHORS), -1)
        self.size = self.anchors.shape[1]

    def is_from(self, first_anchor: Any) -> bool:
        """Whether the model that gave this vector for the first anchor is the one that filled the cache."""
        if len(first_anchor) != self.size:
            return False
        return bool(_unit(first_anchor) @ self.anchors[0] > SAME_MODEL)

    def centred(self, rows: Any) -> Any:
        return _unit(_unit(rows) - self.anchors.mean(axis=0))

    def add(self, keys: Sequence[int], rows: Any) -> None:
        rows = self.centred(rows)
        small = np.round(rows * 127 / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-9)).astype(np.int8)
        self.vectors.add(keys, [row.tobytes() for row in small], self._bits(rows).tobytes())

    def load(self, keys: Sequence[int]) -> tuple[list[int], Any]:
        """The keys that have a vector, and a row for each."""
        found = self.vectors.values(keys)
        if any(type(value) is not bytes or len(value) != self.size for value in found.values()):
            raise Damaged("one has the wrong size")
        return list(found), _unit(np.frombuffer(b"".join(found.values()), np.int8).reshape(-1, self.size))

    def similarity(self, query: Any, keys: Sequence[int]) -> dict[int, float]:
        found, rows = self.load(keys)
        return dict(zip(found, (rows @ query).tolist(), strict=True))

    def nearest(self, query: Any, count: int, among: Sequence[int] | None = None) -> dict[int, float]:
        keys, bits = self._signs
        if among is not None:
            admitted = np.isin(keys, np.array(among, np.int64))
            keys, bits = keys[admitted], bits[admitted]
        if len(keys) > (most := max(SHORTLIST, 2 * count)):
            wanted = self._bits(query[None])[0]
            apart = sum(np.bitwise_count(bits[:, n] ^ wanted[n]).astype(np.uint16) for n in range(len(wanted)))
            keys = keys[np.argpartition(apart, most)[:most]]
        found = self.similarity(query, np.sort(keys).tolist())
        return {key: found[key] for key in sorted(found, key=found.__getitem__, reverse=True)[:count]}

    def _bits(self, rows: Any) -> Any:
        return np.packbits(np.pad(rows > 0, ((0, 0), (0, -self.size % 64))), axis=1).view(np.uint64)

    @cached_property
    def _signs(self) -> tuple[Any, Any]:
        keys, bits = self.vectors.signs()
        words = -(-self.size // 64)
        if len(keys) % 8 or len(bits) != len(keys) * words:
            raise Damaged("their signs are cut short")
        return np.frombuffer(keys, np.int64), np.frombuffer(bits, np.uint64).reshape(-1, words)
