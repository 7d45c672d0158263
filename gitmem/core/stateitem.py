"""One item of a `bank/state.json` as an entry, and back.

What an entry has no place for, or spells another way, is kept as one line of JSON in its frontmatter, for export.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gitmem.core import dates, entryfile, secrets
from gitmem.core.decoding import too_large
from gitmem.core.entry import IMPORTANCE, KINDS, Entry, unique_subject
from gitmem.core.problems import Unreadable
from gitmem.core.records import record, replace
from gitmem.core.text import digest, normalise, shorten

FIELDS = (
    "id", "kind", "text", "subject", "importance", "project", "tags", "status", "valid_from", "valid_until",
    "supersedes", "superseded_by", "source_path", "source_line", "created_at", "updated_at",
)  # fmt: skip
OPTIONAL = ("expires", "pinned", "private")  # written only when they are set
LINKS = ("supersedes", "superseded_by")
_KEPT = "imported"
_HARMLESS = r"[\d.:TZ+-]*|(?:[a-z]+:)?[0-9a-f]{1,20}|[a-z]{1,12}"  # dates, ids and kinds: most of the strings


@record
class Item:
    entry: Entry  # with the links that it states, and no path yet
    kept: Mapping[str, Any]
    warnings: tuple[str, ...] = ()
    number: int = 0
    line: int | None = None


def read(raw: object, day: str) -> Item:
    """`day` is for an item that has no date at all."""
    if not isinstance(raw, dict):
        raise Unreadable(None, 'it must be an object, such as {"kind": "fact", "text": "..."}')
    if len(str([raw.get(name) for name in FIELDS])) > entryfile.MAX_BYTES:
        raise too_large(entryfile.MAX_BYTES)
    safe = _without_credentials(raw, "")
    stated = {name: safe[name] for name in (*FIELDS, *OPTIONAL) if safe.get(name) not in (None, "", [])}
    values = {name: _field(name, value) for name, value in stated.items()}
    if not values.get("text"):
        raise Unreadable(None, "`text` is missing or empty")
    if "kind" not in values:
        raise Unreadable(None, f"`kind` is missing; add one of {', '.join(KINDS)}")
    kind, text = values["kind"], values["text"]
    if "id" not in values:  # only from what a later state.json will not have changed
        parts = (kind, values.get("subject", ""), normalise(text), values.get("valid_from", ""))
        values["id"] = "entry:" + digest("import", *parts)
    values["subject"] = values.get("subject") or unique_subject(kind, text, digest(values["id"]))
    values.setdefault("importance", IMPORTANCE[kind])
    values.setdefault("valid_from", dates.from_path(values.get("source_path", "")) or values.get("created_at") or day)
    # As every reader will see it, and only if every reader can.
    entry = entryfile.parse("", entryfile.render(Entry(**values, origin="import", path=""))).entry

    plain = _plain(entry)
    kept = {name: value for name, value in safe.items() if name not in plain and name != "origin"}
    kept |= {name: value for name, value in stated.items() if name not in (*LINKS, "text") and value != plain.get(name)}
    warnings = []
    if str(safe).count(secrets.REDACTED) > str(raw).count(secrets.REDACTED):
        warnings.append(f"something that looks like a credential was replaced by {secrets.REDACTED}")
    try:
        if kept:
            entryfile.parse("", render(entry, kept))
    except Unreadable as error:
        warnings.append(f"its unknown fields were left out: {error}")
        kept = {}
    return Item(entry, kept, tuple(warnings))


def _without_credentials(value: Any, name: str) -> Any:
    if isinstance(value, dict):
        return {_without_credentials(key, ""): _without_credentials(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_credentials(item, name) for item in value]
    known = not name or name in FIELDS
    if not isinstance(value, str) or (known and re.fullmatch(_HARMLESS, value)):
        return value
    value = value.encode("utf-8", "replace").decode().replace("\0", "").replace("\ufeff", "")
    if name == "subject" and " " not in value:  # part by part, or `password:policy` would pass for a credential
        return ":".join(map(secrets.redact, value.split(":")))
    lead = "" if known else f"{name}: "  # the name of an unknown field may be all that marks a credential
    redacted = secrets.redact(lead + value)
    return redacted.removeprefix(lead) if redacted.startswith(lead) else secrets.REDACTED


def _field(name: str, value: Any) -> Any:
    def spelled(part: Any) -> Any:
        if isinstance(part, float) and part.is_integer():
            return str(int(part))
        return json.dumps(part) if isinstance(part, int | float) else part

    parts = [spelled(part) for part in (value if isinstance(value, list) else [value]) if part not in (None, "")]
    single = not isinstance(value, list) and isinstance(parts[0], str)
    try:
        if name == "text":
            if not single:
                raise ValueError("a string")
            # An entry file with a conflict marker at the start of a line could not be read.
            return re.sub(r"(?m)^(<{7}|>{7}) ", r"\1\t", re.sub(r"\r\n?", "\n", parts[0]).strip())
        if name in (*LINKS, "id"):
            if not all(isinstance(part, str) for part in parts) or (name == "id" and not single):
                raise ValueError("an id such as entry:5b80e2c7a41f6d03")
            return safe_id(parts[0]) if name == "id" else tuple(dict.fromkeys(map(safe_id, parts)))
        return entryfile.read_field(name, parts if isinstance(value, list) else parts[0])
    except ValueError as error:
        shown = shorten(json.dumps(value, ensure_ascii=False), 40)
        raise Unreadable(None, f"`{name}` must be {error}, not {shown}") from None


def safe_id(name: str) -> str:
    """The id as it is, unless an entry file could not hold it."""
    with suppress(ValueError):
        if name.strip() != "null":
            return str(entryfile.read_field("id", name))
    return "entry:" + digest("import", name)


def render(entry: Entry, kept: Mapping[str, Any]) -> bytes:
    """JSON is also YAML, once the characters that YAML forbids are escaped."""
    line = json.dumps(kept, ensure_ascii=False)
    line = re.sub(r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda m: f"\\u{ord(m[0]):04x}", line)
    return entryfile.render(entry).replace(b"\n---\n", f"\n{_KEPT}: {line}\n---\n".encode(), 1)


def kept_in(text: str) -> dict[str, Any]:
    """What `render` kept in this file."""
    found = re.search(rf"^{_KEPT}: (\{{.*\}}) *$", text.partition("\n---\n")[0], re.MULTILINE)
    with suppress(ValueError, RecursionError):
        return dict(_without_credentials(json.loads(found[1]), "")) if found else {}
    return {}


def written(entry: Entry, kept: Mapping[str, Any], names: Mapping[str, Any]) -> dict[str, Any]:
    """The item for an entry. `names` has the first spelling of each id that had to be changed."""
    links: dict[str, Any] = {}
    for name in LINKS:
        aside = kept[name] if isinstance(kept.get(name), list) else []
        links[name] = tuple(names.get(i, i) for i in dict.fromkeys([*getattr(entry, name), *map(str, aside)]))
    item = _plain(replace(entry, **links))
    for name, value in kept.items():
        if name not in item or (name not in LINKS and says(entry, name, value)):
            item[name] = value if name not in OPTIONAL or says(entry, name, value) else None
    return item


def says(entry: Entry, name: str, value: Any) -> bool:
    """Whether a kept spelling still stands for the entry's value, which may have been edited since."""
    with suppress(Unreadable):
        return not getattr(entry, name) if value in (None, "") else bool(_field(name, value) == getattr(entry, name))
    return False


def _plain(entry: Entry) -> dict[str, Any]:
    item = {name: getattr(entry, name) for name in FIELDS} | {"tags": list(entry.tags)}
    for name in LINKS:
        item[name] = list(item[name]) if len(item[name]) > 1 else next(iter(item[name]), None)
    return item | {name: value for name in OPTIONAL if (value := getattr(entry, name))}
