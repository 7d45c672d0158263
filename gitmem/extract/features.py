"""What the offline models see of one statement: its wording and its place, as hashed features."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile, pairwise
from zlib import crc32

from gitmem.core.notes import Block
from gitmem.extract.grammar import Token, tokens
from gitmem.extract.phrasing import KEY_VALUE


@lru_cache(maxsize=512)
def wording(block: Block) -> list[int]:
    return hashed(_wording(block))


@lru_cache(maxsize=256)
def of_text(text: str) -> list[int]:
    return hashed(_grams(tokens(text)))


def vocabulary(text: str) -> list[int]:
    """Its ordinary words, as opposed to names and code. Inflected languages are known by the starts of theirs."""
    words = (word for word in text[:600].split() if len(word) > 3 and word.isalpha() and word.islower())
    return [crc32((word if word.isascii() else word[:4]).encode()) for word in words if word < "\u3000"]


def place(block: Block) -> list[int]:
    return _place(block.headings, block.parents, block.date is None)


def hashed(features: Iterator[str]) -> list[int]:
    return [crc32(feature.encode("utf-8", "replace")) for feature in dict.fromkeys(features)]


def _wording(block: Block) -> Iterator[str]:
    found = [token for token in tokens(block.text) if token.word != "**"]
    if timed := [n for n, token in enumerate(found[:2]) if token.word == "TIME"]:  # some logs time every line
        found = list(dropwhile(lambda token: not token.word.isalnum() or token.shape == "NAME", found[timed[0] + 1 :]))
    size = len(found).bit_length()
    yield from (f"form {block.form}", f"size {size}", f"{block.form} {size}", f"depth {min(len(block.parents), 3)}")
    yield f"bullet {re.sub('[0-9]+', '1', block.source.lstrip()[:2]) if block.form == 'item' else block.quoted}"
    yield f"bold {block.text.startswith('**')} {block.text.endswith('**')}"
    if not found:
        return
    yield f"last {found[-1].shape}"
    yield from _opening("^", found)
    if pair := KEY_VALUE.match(block.text):
        key = [token.word for token in tokens(pair["key"]) if token.word.isalnum()]
        value = [token for token in tokens(pair["value"]) if token.word != "**"]
        yield from (f"key {' '.join(key)}", f"key ends {key[-1:]}", f"value size {len(value).bit_length()}")
        yield from (f"in key {word}" for word in key)
        yield from _opening("value", value)
    yield from _grams(found)


def _grams(found: Sequence[Token]) -> Iterator[str]:
    words, shapes = [token.word for token in found], [token.shape for token in found]
    yield from words
    yield from (f"~{word[:5]}" for word in words if len(word) > 4)
    yield from (f"{a} {b}" for a, b in pairwise(words))
    yield from (f"/{shape}" for shape in shapes)
    yield from (f"/{a} {b}" for a, b in pairwise(shapes))
    yield from (f"/{a} {b} {c}" for a, b, c in zip(shapes, shapes[1:], shapes[2:], strict=False))


def _opening(name: str, found: Sequence[Token]) -> Iterator[str]:
    start = next((n for n, token in enumerate(found[:3]) if token.word.isalnum()), 0)
    yield from (f"{name} lead {token.word}" for token in found[:start])
    found = found[start:]
    yield from (f"{name} {' '.join(token.word for token in found[:n])}" for n in (1, 2))
    yield from (f"{name}/{' '.join(token.shape for token in found[:n])}" for n in (1, 2, 3, 4))
    yield from (f"{name} early {token.word}" for token in found[:5])
    yield from (f"{name} early/{token.shape}" for token in found[:5])


@lru_cache(maxsize=256)
def _place(headings: tuple[str, ...], parents: tuple[str, ...], undated: bool) -> list[int]:
    def features() -> Iterator[str]:
        yield from (f"undated {undated}", f"headings {min(len(headings), 4)}", f"parents {min(len(parents), 3)}")
        for name, text in [*(("outer", h) for h in headings[1:-1]), *(("near", h) for h in headings[-1:])]:
            yield from _title(name, text)
        for text in parents[-2:]:
            yield from _title("parent", text)

    return hashed(features())


def _title(name: str, text: str) -> Iterator[str]:
    words = [token.word for token in tokens(text)[:16] if token.word != "**"]
    named = [word for word in words if word.isalnum()]
    yield from (f"{name} {word}" for word in words)
    yield from (f"above {word[:6]}" for word in named)
    yield from (f"above {a} {b}" for a, b in pairwise(named))
    if name != "outer":
        yield from (f"title ends {named[-1:]}", f"title {' '.join(named)}")
