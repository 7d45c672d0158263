"""The keyword arguments that `search`, `vsearch` and `query` share."""

from collections.abc import Sequence
from typing import Any, TypedDict

from gitmem.index.filters import Filters
from gitmem.ops.lookup import Wanted


class SearchOptions(TypedDict, total=False):
    limit: int
    kind: str | None
    project: str | None
    subject: str | None
    type: str | None
    collection: str | Sequence[str] | None
    since: str | None
    until: str | None
    as_of: str | None
    at: str | None
    include_inactive: bool
    min_score: float
    explain: bool
    count_access: bool


def wanted(options: SearchOptions) -> Wanted:
    if unknown := options.keys() - SearchOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given: dict[str, Any] = {"limit": 10, "count_access": True, **options}
    named = given.get("collection") or ()
    given["collections"] = (named,) if isinstance(named, str) else tuple(named)
    filters = Filters(**{name: given[name] for name in given.keys() & Filters._fields})
    return Wanted(filters, **{name: given[name] for name in given.keys() & Wanted._fields})
