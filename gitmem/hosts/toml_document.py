"""TOML, edited in place by tomlkit."""

from difflib import SequenceMatcher
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from gitmem.core.decoding import too_large
from gitmem.core.toml import Table, parsed
from gitmem.hosts.document import Document, Keys

MAX_TOML = 1_000_000  # tomlkit reads some 300 kB a second


class Toml(Document):
    def _parsed(self) -> Any:
        if len(self.text) > MAX_TOML:
            raise too_large(MAX_TOML)
        return parsed(self.text)

    def _with(self, keys: Keys, value: Any) -> str:
        document: Any = tomlkit.parse(self.text)
        parent = reduce(getitem, keys[:-1], document)
        if isinstance(value, dict) and not isinstance(parent, InlineTable):
            # At the end, as tomlkit would put it between the next table and the comment above that.
            text = self.text.removesuffix("\n") + "\n\n" if self.text else ""
            return text + tomlkit.dumps(reduce(lambda inner, key: {key: inner}, map(str, reversed(keys)), value))
        parent[keys[-1]] = value
        return tomlkit.dumps(document)

    def _without(self, keys: Keys) -> str:
        document: Any = tomlkit.parse(self.text)
        parent = reduce(getitem, keys[:-1], document)
        del parent[keys[-1]]
        # For tomlkit, the comment above the next table is part of this one.
        old, new = self.text.splitlines(keepends=True), tomlkit.dumps(document).splitlines(keepends=True)
        lines = []
        for what, first, last, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            lines += [line for line in old[first:last] if what == "delete" and line.lstrip().startswith("#")]
            lines += new[start:end]
        text = "".join(lines)
        return text.removesuffix("\n") if text.endswith("\n\n") else text

    def _is_bare(self, keys: Keys) -> bool:
        return bool(self.get(keys) == {})

    def _line(self, keys: Keys) -> int | None:
        return Table("", self.text, {}, tuple(map(str, keys[:-1]))).problem(str(keys[-1]), "").line
