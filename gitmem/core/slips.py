"""Why a line of YAML, JSON or TOML was refused. A parser says what it expected, and the cause is often hard to see."""

import re

_ANYWHERE = (
    (r"^(?:<{7}|={7}|>{7})(?: |$)", "resolve the merge conflict"),
    (r"^\s*```", "remove the code fence around it"),
    (r"[=:\[,{]\s*[“”„‘’]|^\s*[“”„‘’]", "use straight quotes"),
    (r"[\xa0\u2007\u202f\u3000\u200b]", "replace the no-break or invisible space with a plain one"),
)
_WINDOWS_PATH = (r'"[^"]{0,200}?(?<!\\)\\[^\\"/bfnrtu]', "write each \\ as / or as \\\\")
YAML = (*_ANYWHERE, (r"^[\w-]+(?::\S|：)", "put a plain colon and a space after the key"), _WINDOWS_PATH)
JSON = (
    *_ANYWHERE,
    (r"^\s*(?://|/\*|#)", "remove the comment"),
    (r",\s*[]}]", "remove the comma before the bracket"),
    (r"[{,]\s*'|^\s*'", "use double quotes"),
    _WINDOWS_PATH,
)
TOML = (
    *_ANYWHERE,
    (r"\r(?!$)", "save it with LF or CRLF line ends"),
    (r"(?i)=\s*(?:true|false|yes|no|on|off)\s*(?:#|$)", "write true or false, in small letters"),
    (r"^\s*[\w-]+\s*:", "write it as `key = value`"),
    (r"=[\s\[]*[^\W\d]", "put a text in quotes"),
    _WINDOWS_PATH,
)


def advice(known: tuple[tuple[str, str], ...], line: str, otherwise: str = "") -> str:
    """What to do about it, to go at the end of a message."""
    found = next((remedy for pattern, remedy in known if re.search(pattern, line[:1000])), otherwise)
    return found and f"; {found}"


def in_json(text: str, at: int) -> str:
    """Likewise for the place of an error, as JSON is often one long line."""
    before = text[max(0, at - 100) : at]
    if text[at : at + 1] in ("]", "}"):
        before = before.rstrip()  # the comma may be on the line above
    near = before.rpartition("\n")[2]
    return advice(JSON, text[at : at + 20].partition("\n")[0]) or advice(JSON, near + text[at : at + 2])
