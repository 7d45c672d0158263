"""Text cut into search terms, for any script and for identifiers. Stemming comes after this."""

import re
import unicodedata

from gitmem.core.text import MARKS

MAX_TERM = 128
# Written without spaces: Han, kana, Hangul (whose particles attach to the word), Thai, Lao, Myanmar and Khmer.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:(?<=\b[a-z])(?:\+\+|#)(?!\w))?")
_ANY_WORD = rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{MARKS}])+(?:(?<=(?<![a-z0-9])[a-z])(?:\+\+|#)(?![a-z0-9]))?"
_JOINED = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:[-_.]++[A-Za-z0-9]++)+")
_CAMEL = re.compile(r"\b[A-Za-z0-9_]{0,60}?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2})[A-Za-z0-9]*")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_BYTES = [bytes([n]) for n in range(256)]
_FOLDED = b"".join(byte.lower() if byte.isalnum() else b" " for byte in _BYTES)
_SHAPE = b"".join(b"a" if byte.isalnum() else b"-" if byte in b"-_." else b" " for byte in _BYTES)
_CASE = b"".join(b"a" if byte.islower() else b"A" if byte.isupper() else b" " for byte in _BYTES)
_TOO_LONG = b"a" * (MAX_TERM + 1)

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d did
    didn do does doesn doing don for from had has have having he her here hers him his how i if in into is isn it its
    just ll m me my of on or our ours re s she should so some such t than that the their them then there these they
    this those to too us ve very was we were what when where which while who whom whose why will with would you your
    а бы в во вы где да для до же за и из или как какая какие какой когда кто ли мы на но о об он она они от по при с
    со то у что это я 的 了 吗 呢 是 在 和""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """The words in order, so that they can be matched as a phrase. Unspaced scripts give one for each character."""
    # Dashes, arrows and emoji are no reason to compile the pattern for every script.
    if text.isascii() or all(character < "\x80" or _is_sign(character) for character in set(text)):
        found = _ASCII_WORD.findall(text.lower())
    else:
        folded = unicodedata.normalize("NFC", text).casefold().replace("\0", " ")
        folded = unicodedata.normalize("NFKD", folded.replace("й", "\0"))
        folded = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f\u00ad\u200b]", "", folded)).replace("\0", "й")
        found = re.findall(_ANY_WORD, folded.lower())
    return [word for word in found if len(word) <= MAX_TERM]


def _is_sign(character: str) -> bool:
    is_mark = unicodedata.category(character)[0] in "PS" and not unicodedata.decomposition(character)
    return is_mark or character == "\ufe0f"


def compounds(text: str) -> list[str]:
    """Units larger than a word: `get_head` as gethead, `v0.28.0` as 0.28.0, and pairs of unspaced characters."""
    found = []
    for name in _JOINED.findall(text):
        version = re.search(r"\d+(?:\.\d+)+", name) if "." in name else None
        if version:
            found.append(version[0])
        if not version or version[0] != name.lstrip("vV"):
            found.append(name.lower().replace("-", "").replace("_", "").replace(".", ""))
    if not text.isascii():
        for run in re.findall(f"[{_UNSPACED}]{{2,}}", unicodedata.normalize("NFKC", text)):
            found += (run[n : n + 2] for n in range(len(run) - 1))
    return [term for term in found if len(term) <= MAX_TERM]


def humps(text: str) -> list[str]:
    """The parts of `getHead` and `HTTPServer`."""
    if not re.search(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}", text):
        return []
    return [part.lower() for name in _CAMEL.findall(text) if len(name) <= 64 for part in _HUMP.findall(name)]


def is_unspaced(word: str) -> bool:
    return word >= "\u0e00" and re.match(f"[{_UNSPACED}]", word) is not None


def for_index(text: str) -> str:
    """All of the terms, parted by one space or more."""
    if not text.isascii() or "+" in text or "#" in text:
        return " ".join(words(text) + compounds(text) + humps(text))
    # The same, but the shape of the text tells which of the patterns need not run.
    data = text.encode()
    shape, case = data.translate(_SHAPE), data.translate(_CASE)
    found = " ".join(words(text)) if _TOO_LONG in shape else data.translate(_FOLDED).decode()
    if b"a-" in shape and b"-a" in shape:
        found = " ".join([found, *compounds(text)])
    return " ".join([found, *humps(text)]) if b"aA" in case or b"AAaa" in case else found
