"""The words that a statement is about, by which earlier statements on the same matter are found.

The ledger stores clues, so a change to `stem` or `of` loses the way to what older releases passed over.
"""

import re
import zlib
from collections.abc import Set
from functools import lru_cache

from gitmem.core import terms
from gitmem.core.entry import is_guessed

MAX_CLUES = 16
_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|ed|es|ly|e|y|(?<!s)s)$")
_RUSSIAN_ENDING = r"(?<=...)(?:[аяыи]ми|[ое]го|[ое]му|[аеиоуыэюяь]{0,2}[аеиоуыэюяьймхв])$"
_ALIASES = {"prod": "production", "development": "dev"}
_ENVIRONMENTS = "staging production dev qa sandbox preview canary demo uat"
_EMPTY = terms.STOP_WORDS | {"now", "not", "no", "longer", "new", "old", "instead", "only", "still", "out", "up"}


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Rough on purpose: "deploys" and "deployment" should meet."""
    if not word.isalpha():
        return word
    if not word.isascii():
        return re.sub(_RUSSIAN_ENDING, "", word)[:6]
    root = _ENDING.sub("", _ALIASES.get(word, word))
    return (root[:-1] if len(root) > 3 and root[-1] == root[-2] else root.removesuffix("e") or root)[:6]


def stems(text: str) -> list[str]:
    """Of the meaningful words, in order. Scripts without spaces give each pair of neighbouring characters."""
    found = []
    for part in re.split(r"[，。、；：！？（）]", text[:2_000]) if not text.isascii() else [text[:2_000]]:
        previous = ""
        for word in terms.words(part):
            unspaced = terms.is_unspaced(word) and word not in _EMPTY
            if unspaced and previous:
                found.append(previous + word)
            elif not unspaced and word not in _EMPTY:
                found.append(stem(word))
            previous = word if unspaced else ""
    return found


def of(text: str, subject: str) -> tuple[int, ...]:
    """Sixteen bits a stem: enough to find a few candidates, and too few to read the words back."""
    words = stems(subject[:-7] if is_guessed(subject) else subject) + stems(text)
    named = (word for word in dict.fromkeys(words) if len(word) > 1 and not word.isdigit())
    return tuple(dict.fromkeys(zlib.crc32(word.encode()) & 0xFFFF for word in named))[:MAX_CLUES]


def needed(query: str) -> set[str]:
    """Whoever asks for one word, a quoted phrase or an identifier wants the line that has it."""
    found = stems(query)
    if len(found) < 2 or '"' in query:
        return set(found)
    return set(stems(" ".join(word for word in query.split() if re.search(r"\d|\w[_./]\w", word))))


def are_two_places(first: Set[str], second: Set[str]) -> bool:
    """Whether each of these sets of stems names an environment, and never the same one."""
    known = set(map(stem, _ENVIRONMENTS.split()))
    return bool(first & known and second & known) and not (first & second & known)
