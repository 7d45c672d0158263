"""Finding credentials in text and taking them out, without moving any line."""

import re
from collections.abc import Iterator

from gitmem.core.problems import Problem

REDACTED = "[redacted]"
Span = tuple[int, int, str]

# Patterns are compiled on first use, and only run on lines that hold one of these.
_HINTS = (
    "key", "token", "secret", "pass", "pwd", "pw:", "credential", "auth", "bearer", "cookie", "curl", "mysql", "login",
    "密码", "密碼", "密钥", "令牌", "口令", "パスワード", "парол", "токен", "ключ", "contraseña", "senha",
)  # fmt: skip
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----BEGIN )[\s\S]){0,20000}?-----END [A-Z0-9 ]{0,40}-----|(?:(?:[\s>]|\\n){1,20}[A-Za-z0-9+/=]{16,})*)"
)
_KNOWN_SHAPES = r"""(?x)(?<![A-Za-z0-9])(?:
    (?:sk|xai|pplx|tvly|glpat|GOCSPX|pypi|nvapi|xapp|xox[a-z])-(?=[\w-]{0,80}(?:\d|[a-z][A-Z]))
        (?=[\w-]{0,80}[A-Za-z0-9]{10})[A-Za-z0-9_-]{16,}
  | (?:[sr]k_(?:live|test)|gh[pousr]|github_pat|whsec|dop_v1|shpat|lin_api)_[A-Za-z0-9_]{16,}
  | (?:hf|npm|gsk|ntn|secret|r8|sbp|sk)_[A-Za-z0-9]{24,}
  | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,}
  | AGE-SECRET-KEY-1[A-Z0-9]{20,} | eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*
  | (?:bot)?\d{8,11}:[A-Za-z0-9_-]{34,}
  | (?<=hooks\.slack\.com/services/)[\w/]{20,} | (?<=/api/webhooks/)\d+/[\w-]{20,}
)"""
_WORD_MARKS = (b" " * 33 + b"x" * 30 + b" " + b"x" * 63).ljust(256)  # printable ASCII, but for the `?` of the rest
_LONG_WORD = b"x" * 19
_URL_PASSWORD = r"://[^\s/:@]{0,200}:(?!\d+[/?])([^\s/]{1,200})@(?=[\w\[])"
_PASSWORD = (
    r"pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pass|pwd|pw)"
    r"|密码|密碼|口令|パスワード|пароль|contraseña|senha"
)
_TOKEN = r"token|secret|credentials?|cookie|(?<![a-z])auth|key|密钥|令牌|токен|ключ"
_BARE = r'[^\s`"，。；（）、]'
_ASSIGNMENT = rf"""(?xi)
    (?:(?P<password>{_PASSWORD})|(?P<token>{_TOKEN}))(?![a-z])
    (?P<of>\ (?:for|of|to|on|для|от)(?:\ [\w@.'-]{{1,40}}){{1,4}}?|\ ?\([^()]{{1,40}}\))?
    (?P<closed>\))?[*`"']{{0,3}}
    (?P<link>\ {{0,3}}(?:=>|:=|[=:：]|->|→|是|为)
      |\ (?:is\ now|is|was|(?:changed|reset|set)\ to|to|[—–-])(?=[ :]):?|(?(of)(?!)|(?=\ )))
    (?:\*\*(?=\s))?\s{{0,8}}(?:\*\*(?=\w))?
    (?=(?P<quote>[`"'“])(?P<quoted>[^`"”]{{1,300}}?)(?:(?P=quote)|”)|(?P<bare>{_BARE}{{1,120}}))
"""
_COMMANDS = (
    r"(?i)\b(?:bearer|authorization: ?(?:basic|token))\s+((?=\S{0,80}(?:[\d=]|(?-i:[a-z][A-Z])))[\w.~+/=-]{8,})",
    r"\bcurl\b.{0,300}?(?:-u|--user)[ =]['\"]?[^\s:]{1,80}:([^\s'\"`]+)",
    r"\bsshpass -p ?['\"]?([^\s'\"`]+)",
    r"\bmysql\w*\b.{0,200}? -p['\"]?([^\s'\"`]+)",
    r"(?i)\b(?:login|credentials?)\b[^:：/]{0,30}[:：][* `]{1,4}[\w@.+-]{1,80}`? / `?([^\s`]{4,})",
)
_RANDOM = r"(?<![\w/.=+-])[A-Za-z0-9_+-][A-Za-z0-9_+/-]{19,}={0,2}(?![\w/]|\.\w)"
_PLACEHOLDER = (
    r"(?i)[$<{%\[(]|\W*$|x{3,}$|your[_ -]|.*(?:\.\.\.|…)|(?:os\.|process\.)?env\b|~?\.{0,2}/\w+[/.]|~/|\w+://"
)
_NOT_A_VALUE = frozenset(
    """none null true false yes no n/a required optional needed set unset empty blank missing unknown unchanged changed
    same wrong correct incorrect invalid valid expired rotated reset stored saved hidden redacted disabled enabled
    off on ok tbd todo string str weak strong secret gone fine shared encrypted hashed protected it them this that
    1password bitwarden keychain vault""".split()  # noqa: SIM905
)


def redact(text: str) -> str:
    return scan("", text)[0]


def scan(path: str, text: str) -> tuple[str, list[Problem]]:
    """The text without its credentials, and a problem for each line that held one."""
    if not (spans := sorted(_spans(text))):
        return text, []
    parts: list[str] = []
    found: dict[int, str] = {}
    done, line = 0, 1
    for start, end, what in spans:
        if start >= done:
            line += text.count("\n", done, start)
            found.setdefault(line, what)
            parts += [text[done:start], REDACTED]
        breaks = text.count("\n", max(start, done), end)
        parts.append("\n" * breaks)
        line += breaks
        done = max(done, end)
    advice = "gitmem leaves it out of entries and search, but it is still in this file"
    problems = [Problem(path, line, f"looks like a credential ({what}); {advice}") for line, what in found.items()]
    return "".join([*parts, text[done:]]), problems


def find(text: str) -> list[tuple[int, str, str]]:
    """The line, the kind and the value of each credential."""
    found, start_of_last, done, line = [], 0, 0, 1
    for start, end, what in sorted(_spans(text), key=lambda span: (span[0], -span[1])):
        if end > done:
            line += text.count("\n", start_of_last, start)
            found.append((line, what, text[start:end]))
            start_of_last, done = start, end
    return found


def _spans(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from ((*m.span(), "private key") for m in re.finditer(_PRIVATE_KEY, text))
    for start, end in _long_words(text):
        for match in re.finditer(_KNOWN_SHAPES, text[start:end]):
            yield start + match.start(), start + match.end(), "API key or token"
    if "://" in text and "@" in text:
        for match in re.finditer(_URL_PASSWORD, text):
            if not re.match(r"[$<{\[]|\*+$", match[1]):
                yield *match.span(1), "password in a URL"
    lower = text.lower()
    if hints := [hint for hint in _HINTS if hint in lower]:
        if "app password" in lower:  # Google's are sixteen small letters, and may stand well below the words
            yield from ((*m.span(1), "password") for m in re.finditer(r"`((?:[a-z]{4} ?){3}[a-z]{4})`", text))
        yield from _named(text, _lines_with(lower, hints))


def _long_words(text: str) -> Iterator[tuple[int, int]]:
    """Those that could hold a known shape. A pattern would take ten times as long to find them."""
    marks, end = text.encode("ascii", "replace").translate(_WORD_MARKS) + b" ", 0
    while (start := marks.find(_LONG_WORD, end)) >= 0:
        yield start, (end := marks.find(b" ", start))


def _lines_with(text: str, words: list[str]) -> set[int]:
    found, text = set(), text + "\n"
    for word in words:
        line = done = 0
        while (at := text.find(word, done)) >= 0:
            found.add(line := line + text.count("\n", done, at))
            done = text.find("\n", at)
    return found


def _named(text: str, hinted: set[int]) -> Iterator[Span]:
    """Values that are credentials because of what the text calls them. `hinted` has the lines that might do so."""
    offset = announced = 0
    columns: list[int] = []
    for number, line in enumerate(text.split("\n")):
        start, offset = offset, offset + len(line) + 1
        if not (number in hinted or columns or announced or "|" in line):
            continue
        spans: list[Span] = []
        if line.lstrip().startswith("|"):
            spans += _table_row(line, columns)
        else:
            columns = []
        if number in hinted:
            spans += _assignments(line)
            spans += (
                (*m.span(1), "password or token") for p in _COMMANDS for m in re.finditer(p, line) if _is_value(m[1])
            )
            if named := re.search(rf"(?i)(?:{_PASSWORD}|{_TOKEN})s?(?![a-z])", line):
                spans += _random_words(line, named.end())
                announced = 4 if line.rstrip("* ").endswith((":", "：")) else 0  # the value may follow, in a fence
        elif announced:
            spans += _random_words(line, 0)
        announced = max(0, announced - 1)
        yield from ((start + first, start + last, what) for first, last, what in spans)


def _assignments(line: str) -> Iterator[Span]:
    end = 0
    for match in re.finditer(_ASSIGNMENT, line):
        group = "quoted" if match["quote"] else "bare"
        value = match[group] if match["quote"] else match[group].rstrip(".,;)'").removesuffix("**")
        before = line[max(0, match.start() - 30) : match.start()]
        in_subject = match[0].endswith(":") and not match["quote"] and (before.endswith(":") or ")" in match[group])
        check = _is_password if match["password"] else _is_token
        if match.end() >= end and _is_value(value) and not in_subject and check(match, value, before):
            start = match.start(group)
            end = start + len(value)
            if not match["quote"] and (rest := re.compile(_BARE + "+").match(line, match.end(group))):
                end = rest.end()  # only its start was looked at
            yield start, end, "password" if match["password"] else "API key or token"


def _is_password(match: re.Match[str], value: str, before: str) -> bool:
    link = match["link"].strip()
    if match["password"].lower() in ("pass", "pwd", "pw"):  # "first pass: done"
        return match["link"] == "=" or (link in (":", "：") and _mixed(value) and len(value) >= 6)
    if link == "=" or before.endswith("--"):
        return True
    if re.fullmatch(r"[^\W\d_]+(?:[-'’/][^\W\d_]+)?", value) or match["quote"]:
        end = match.end() + len(value)
        alone = match["quote"] or not match.string[end : end + 5].strip("*. ")  # a word, if no sentence goes on from it
        if link in (":", "：", "is", "is now") and alone and value.isascii():
            return True
        if not match["quote"]:
            return False
    return len(value) >= 4 and (_mixed(value) or (value.isascii() and link not in ("", "to")))


def _is_token(match: re.Match[str], value: str, before: str) -> bool:
    link, name = match["link"].strip(), match["token"].lower()
    if name == "key" and not re.search(r"(?i)_$|(?:api|access|secret|private|license|app|auth)[ -]?$", before):
        return False
    if len(value) < 8 or not value.isascii() or re.search(r"[ (]|^0x[0-9a-fA-F]{40}$", value):
        return False  # words, code, or the public address of a crypto token
    if name in ("auth", "cookie") or match["closed"]:  # "Decision(auth): OAuth2-PKCE"
        return _changes(value) >= 3
    return link == "=" or (_mixed(value) and (link != "" or before.endswith("--")))


def _table_row(line: str, columns: list[int]) -> Iterator[Span]:
    """Cells below, or right of, a cell that names a credential. `columns` carries the former from row to row."""
    named = -2
    for number, cell in enumerate(re.finditer(r"(?<=\|)[^|]*", line)):
        value = cell[0].strip("`* \t")
        if re.fullmatch(
            rf"(?i)(?:\w+[ _])?(?:(?:{_PASSWORD})|secret|api[ _]?key|(?:access|api|bot)[ _]token)", value[:60]
        ):
            named = number
            if number:
                columns.append(number)
        elif number in columns or (number == 1 and named == 0 and not value.isalpha()):
            start = cell.start() + cell[0].index(value)
            if " " not in value and _is_value(value):
                yield start, start + len(value), "password"


def _random_words(line: str, start: int) -> Iterator[Span]:
    for match in re.compile(_RANDOM).finditer(line, start, start + 2000):
        named_otherwise = re.search(
            r"(?i)(?:commit|sha\w*|hash|id|address|ssh-\w+)\W{0,6}$", line[max(0, match.start() - 20) : match.start()]
        )
        address = re.fullmatch("0x[0-9a-fA-F]{40}", match[0])
        if not (named_otherwise or address) and _mixed(match[0]) and _changes(match[0]) >= max(6, len(match[0]) / 4):
            yield *match.span(), "API key or token"


def _changes(value: str) -> int:
    """How often letters and digits, or cases, alternate: seldom in a name, and all the time in a random string."""
    return len(re.findall(r"(?=\d[A-Za-z]|[a-z][A-Z]|[A-Za-z]\d)", value))


def _mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _is_value(value: str) -> bool:
    """False for placeholders, variable names, paths and words such as "required"."""
    variable = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value)
    return not (variable or re.match(_PLACEHOLDER, value[:300]) or value.lower() in _NOT_A_VALUE)
