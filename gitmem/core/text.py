"""Normal forms of text: for hashes, for names and for terminals.

Ids and the ledger are built from `digest` and `normalise`, so their results are part of the stored format.
"""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from _hashlib import HASH

# Python's \w leaves out combining marks, which Indic, Hebrew and Arabic words are made of.
MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def digest(*parts: object, size: int = 16) -> str:
    return digest_of("\0".join(map(str, parts)))[:size]


def digest_of(text: str) -> str:
    """In full, and in half the time, for what is done to every line of a note."""
    return hasher("sha256")(text.encode("utf-8", "surrogatepass")).hexdigest()


@cache
def hasher(name: str) -> "Callable[[bytes], HASH]":
    """Python's own is as quick for a line of text, and loading OpenSSL would be a twentieth of a search."""
    for module in (f"_{name}", "_sha2"):
        with suppress(ImportError, AttributeError):
            return cast("Callable[[bytes], HASH]", getattr(import_module(module), name))
    return cast("Callable[[bytes], HASH]", getattr(import_module("hashlib"), name))


def one_line(text: str) -> str:
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def plain(text: str) -> str:
    """Without bold and code marks, and with links reduced to their words."""
    if "](" in text:
        text = re.sub(r"!?\[([^\[\]]{0,300})\]\([^()\s]{0,2000}\)", r"\1", text)
    return text.replace("**", "").replace("`", "").strip()


def normalise(text: str) -> str:
    """What is left when case, spacing, emphasis, the style of quotes and a full stop make no difference."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        for fancy, simple in ("‘'", "’'", '“"', '”"', "–-", "—-", ("\u200b", "")):
            text = text.replace(fancy, simple)
    return one_line(text.casefold().replace("**", "").replace("`", "")).rstrip(".。! ")


def fingerprint(text: str) -> str:
    """Equal for two texts that say the same thing in the same words."""
    return digest(normalise(text), size=12)


def slug(text: str, limit: int = 48) -> str:
    """The first words of a text, in any script, as a safe name of at most `limit` characters."""
    words = re.findall(rf"(?:[^\W_]|[{MARKS}])+", normalise(plain(text[:1000])).replace("'", ""))
    name = "-".join(words)
    return name if len(name) <= limit else name[: limit + 1].rsplit("-", 1)[0][:limit]


def shorten(text: str, limit: int) -> str:
    text = one_line(text)
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def uncoloured(text: str) -> str:
    """Without the colours that come along with a paste from a terminal."""
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def printable(text: str) -> str:
    """With control characters spelled out, so that a note cannot drive the terminal."""
    return re.sub(_CONTROL, lambda m: ascii(m[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"
