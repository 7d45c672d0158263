"""JSON and JSON5, edited in place.

`json` and `json5` say what a text means and whether it is valid. Neither tells where a value is, so that is found here.
"""

import json
import re
from typing import Any, NamedTuple

import json5

from gitmem.core import nesting, slips
from gitmem.core.decoding import too_large
from gitmem.core.problems import Unreadable
from gitmem.hosts.document import Document, Keys

MAX_JSON5 = 200_000  # its parser reads some 70 kB a second, and runs after each edit
_TOKEN = re.compile(
    r"""(?sx) (?P<comment> //[^\n\r\u2028\u2029]* | /\*.*?\*/ )
    | "(?:[^"\\]++|\\.)*+" | '(?:[^'\\]++|\\.)*+' | [{}\[\],:] | [^\s\ufeff{}\[\],:"'/]+"""
)
_BREAK = re.compile("[\n\r\u2028\u2029]")


class _Member(NamedTuple):
    """Of an object or a list, as offsets."""

    key: str | int
    start: int
    value: int
    end: int
    comma: int | None


class Json(Document):
    def is_blank(self) -> bool:
        return super().is_blank() or "".join(self.text.split()) == "{}"

    def _parsed(self) -> Any:
        nesting.check_json(self.text)
        try:
            return self._load(self.text) if self.text.strip() else {}
        except RecursionError:  # json5 takes many frames for each level
            raise Unreadable(None, "is nested too deeply") from None

    def _load(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError as error:
            cause = getattr(error, "msg", str(error)).removesuffix(" at").removesuffix(" starting")
            cause += slips.in_json(text, getattr(error, "pos", 0))
            raise Unreadable(getattr(error, "lineno", None), f"not valid JSON: {cause}") from None

    def _dump(self, value: Any, unit: str | None) -> str:
        return json.dumps(value, indent=unit, ensure_ascii=False)

    def _with(self, keys: Keys, value: Any) -> str:
        text = self.text
        if not text.strip():
            return self._dump({keys[0]: value}, "  ") + "\n"
        opening = self._find(keys[:-1]).value
        members, closing = self._members(opening)
        unit = found[1] if (found := re.search(r"""(?m)^([ \t]+)["'\w$]""", text)) else "  "
        inline = bool(members) and not _BREAK.search(text, opening, closing)
        if old := next((member for member in members if member.key == keys[-1]), None):
            new = self._dump(value, None if inline else unit).replace("\n", "\n" + self._indent(old.start))
            return text[: old.value] + new + text[old.end :]

        holder = [value] if isinstance(keys[-1], int) else {keys[-1]: value}
        new = self._dump(holder, None if inline else unit)[1:-1].strip().removesuffix(",")
        outer = self._indent(opening)
        own_line = bool(members) and _BREAK.search(text, opening, members[-1].start)
        indent = self._indent(members[-1].start) if own_line else outer + unit
        new = " " + new if inline else f"\n{unit}{new}".replace("\n" + unit, "\n" + indent)
        point = len(text[:closing].rstrip())  # after a comment, which is about the member before it
        if not members:
            return f"{text[:point]}{new}\n{outer}{text[closing:]}"
        if members[-1].comma:
            return f"{text[:point]}{new},{text[point:]}"
        return f"{text[: members[-1].end]},{text[members[-1].end : point]}{new}{text[point:]}"

    def _without(self, keys: Keys) -> str:
        text, gone = self.text, self._find(keys)
        opening = self._find(keys[:-1]).value
        members, closing = self._members(opening)
        before, after = text[: gone.start], text[gone.end : closing]
        if gone.comma:
            after = text[gone.end : gone.comma] + text[gone.comma + 1 : closing]
        elif len(members) > 1 and (comma := members[-2].comma):
            before = before[:comma] + before[comma + 1 :]
        # The line break before it must stay if something follows on its line: that break may end a comment.
        shares_line = _BREAK.search(before, len(before.rstrip())) and not _BREAK.match(after.lstrip(" \t"))
        inside = (before + after.lstrip(" \t") if shares_line else before.rstrip() + after)[opening + 1 :]
        return text[: opening + 1] + (inside if inside.strip() else "") + text[closing:]

    def _is_bare(self, keys: Keys) -> bool:
        found = self._find(keys)
        return not self.text[found.value + 1 : found.end - 1].strip()

    def _line(self, keys: Keys) -> int:
        return self.text.count("\n", 0, self._find(keys).start) + 1

    def _indent(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _find(self, keys: Keys) -> _Member:
        start = next(token.start() for token in _TOKEN.finditer(self.text) if not token["comment"])
        found = _Member("", start, start, len(self.text), None)
        for key in keys:
            (found,) = (member for member in self._members(found.value)[0] if member.key == key)
        return found

    def _members(self, opening: int) -> tuple[list[_Member], int]:
        """Those of the object or list that opens here, and where it closes."""
        members: dict[str | int, _Member] = {}
        own: list[re.Match[str]] = []  # the tokens of one member, without those that are nested in its value
        depth = 0
        for token in _TOKEN.finditer(self.text, opening + 1):
            depth -= token[0] in ("]", "}")
            if own and (depth < 0 or (depth == 0 and token[0] == ",")):
                named = self.text[opening] == "{"
                key = next(iter(self._load(f"{{{own[0][0]}:0}}"))) if named else len(members)
                if key in members:  # readers take the last one, and would turn to the first if that were removed
                    raise Unreadable(self.text.count("\n", 0, own[0].start()) + 1, f"`{key}` is there twice")
                comma = None if depth else token.start()
                members[key] = _Member(key, own[0].start(), own[2 if named else 0].start(), own[-1].end(), comma)
                own = []
            elif depth == 0 and not token["comment"]:
                own.append(token)
            if depth < 0:
                break
            depth += token[0] in ("[", "{")
        return list(members.values()), token.start()


class Json5(Json):
    def _load(self, text: str) -> Any:
        try:
            return json.loads(text)  # a thousand times quicker, and what the host itself writes
        except ValueError:
            if len(text) > MAX_JSON5:
                raise Unreadable(None, f"is not plain JSON, and {too_large(MAX_JSON5)} for JSON5") from None
            value, error, position = json5.parse(text)
        if error:
            raise Unreadable(text.count("\n", 0, position) + 1, f"not valid JSON5: {error.partition(' ')[2]}")
        return value

    def _dump(self, value: Any, unit: str | None) -> str:
        """Plain JSON stays plain, for jq and the like."""
        if not re.search(r"(?m)^\s*\{?\s*[A-Za-z]+\s*:", self.text):
            return super()._dump(value, unit)
        return str(json5.dumps(value, indent=unit, ensure_ascii=False))
