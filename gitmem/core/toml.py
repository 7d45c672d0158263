"""A settings file, read so that whatever is wrong with it is reported with its line."""

import re
import tomllib
from typing import Any

from gitmem.core.decoding import decode
from gitmem.core.problems import GitmemError, Problem, Unreadable


class Table:
    def __init__(self, path: str, text: str, values: dict[str, Any], above: tuple[str, ...] = ()) -> None:
        self.path, self.text, self.above = path, text, above
        self.values = values  # those that have not been taken
        self.below: list[Table] = []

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
            raise self.error(key, f"`{key}` must be {shape}")
        return value

    def table(self, key: str) -> "Table":
        self.below.append(Table(self.path, self.text, self.take(key, {}, f"a table, [{key}]"), (*self.above, key)))
        return self.below[-1]

    def unknown(self) -> list[Problem]:
        own = [self.problem(key, f"unknown setting `{key}` was ignored") for key in self.values]
        return own + [problem for table in self.below for problem in table.unknown()]


def load(path: str, data: bytes) -> Table:
    try:
        text = decode(path, data)[0]
        return Table(path, text, tomllib.loads(text))
    except (Unreadable, tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        raise GitmemError(str(Problem(path, int(line[1]) if line else None, f"not valid TOML: {error}"))) from None
