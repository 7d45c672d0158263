"""A settings file, read so that whatever is wrong with it is reported with its line."""

import re
from typing import Any

from gitmem.core import nesting, slips
from gitmem.core.decoding import UNKNOWN, decode, with_lf
from gitmem.core.problems import GitmemError, Problem, Unreadable

MAX_BYTES = 100_000
MAX_NAMED = 20  # unknown settings in one table, as finding the line of each takes a search
_DOTTED = rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{nesting.MAX_NESTING}}}"""


class Table:
    def __init__(self, path: str, text: str, values: dict[str, Any], above: tuple[str, ...] = ()) -> None:
        self.path, self.text, self.above = path, text, above
        self.values = values  # those that have not been taken
        self.below: list[Table] = []
        self.problems: list[Problem] = []  # with the encoding of the file

    def problem(self, key: str, message: str) -> Problem:
        at = None
        for name in (*self.above, key):
            pattern = re.compile(rf"""(?m)^[ \t]*(?:\[[^\]\n]*?)?(?<![\w-])["']?{re.escape(name)}["']?[ \t]*[=.\]]""")
            at = found.start() if (found := pattern.search(self.text, at or 0)) else at
        return Problem(self.path, None if at is None else self.text.count("\n", 0, at) + 1, message)

    def error(self, key: str, message: str) -> GitmemError:
        return GitmemError(str(self.problem(key, message)))

    def take(self, key: str, default: Any, shape: str) -> Any:
        """A value of the default's type. One text will do for a list, and a whole number for any number."""
        value = self.values.pop(key, default)
        if isinstance(default, list) and isinstance(value, str):
            value = [value]
        if isinstance(default, float) and type(value) is int:
            value = float(value)
        if type(value) is not type(default) or (isinstance(value, list) and not all(isinstance(v, str) for v in value)):
            quoted = isinstance(value, str) and isinstance(default, int | float)
            raise self.error(key, f"`{key}` must be {shape}" + ", without quotes" * quoted)
        return value

    def table(self, key: str) -> "Table":
        self.below.append(Table(self.path, self.text, self.take(key, {}, f"a table, [{key}]"), (*self.above, key)))
        return self.below[-1]

    def unknown(self) -> list[Problem]:
        """The settings that nobody took, and whatever else was passed over."""
        own = [self.problem(key, f"unknown setting `{key}` was ignored") for key in [*self.values][:MAX_NAMED]]
        return self.problems + own + [problem for table in self.below for problem in table.unknown()]


def load(path: str, data: bytes) -> Table:
    try:
        text, problems = decode(path, data, MAX_BYTES)
        table = Table(path, text := with_lf(text), parsed(text))
    except Unreadable as error:
        raise GitmemError(str(error.at(path))) from None
    if problems and UNKNOWN in repr(table.values):  # a garbled `exclude` would let in what it is to keep out
        raise GitmemError(str(Problem(path, problems[0].line, "a setting is not valid UTF-8; save the file as UTF-8")))
    table.problems = problems
    return table


def parsed(text: str) -> dict[str, Any]:
    if (plain := _plain(text)) is not None:
        return plain
    import tomllib

    nesting.check_brackets(text)
    # tomllib's memory grows with the square of the parts of a key.
    if text.count(".") >= nesting.MAX_NESTING and (key := re.search(_DOTTED, text)):
        raise Unreadable(text.count("\n", 0, key.start()) + 1, nesting.TOO_DEEP)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        lines = text.rstrip().split("\n")
        line = min(int(found[1]), len(lines)) if (found := re.search(r"at line (\d+)", str(error))) else len(lines)
        raise Unreadable(line, f"not valid TOML: {error}{slips.advice(slips.TOML, lines[line - 1])}") from None
    except (RecursionError, ValueError):
        raise Unreadable(None, "not usable as TOML: it is nested too deeply, or has an endless number") from None


def _plain(text: str) -> dict[str, Any] | None:
    """A file with nothing but lines like the template's, which spares a search the import of tomllib; else None."""
    whole: dict[str, Any] = {}
    table = whole
    for line in text.split("\n"):
        name, _, written = (part.strip(" ") for part in line.partition("#")[0].partition("="))
        if not line.isprintable():
            return None
        if _is_key(name) and name not in table and (value := _value(written)) is not None:
            table[name] = value
        elif "=" in line.partition("#")[0]:
            return None
        elif name == f"[{name[1:-1]}]" and _is_key(name[1:-1]) and name[1:-1] not in whole:
            table = whole[name[1:-1]] = {}
        elif name:
            return None
    return whole


def _is_key(name: str) -> bool:
    return name.isascii() and name.isidentifier()


def _value(written: str) -> Any:
    if written in ("true", "false", "[]"):
        return [] if written == "[]" else written == "true"
    if written.isascii() and written.isdigit() and len(written) < 10 and written[0] != "0":
        return int(written)
    inner = written.strip('["]')
    return None if '"' in inner or "\\" in inner else {f'"{inner}"': inner, f'["{inner}"]': [inner]}.get(written)
