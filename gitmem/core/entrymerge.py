"""Two versions of an entry, merged by field. The result is the same whichever side is ours."""

from collections.abc import Callable, Sequence
from typing import Any

from gitmem.core import entryfile
from gitmem.core.appends import ByLine, Merged
from gitmem.core.entry import CONTENT_FIELDS, Entry, content_digest, with_content_of
from gitmem.core.problems import Unreadable
from gitmem.core.records import replace

IsUnedited = Callable[[Entry], bool]  # whether a ledger says that gitmem wrote it so
_INCIDENTAL = ("source_path", "source_line", "origin", "created_at", "updated_at")
_TRUST = ("label", "manual", "import", "model", "offline")


def merge(path: str, base: bytes, ours: bytes, theirs: bytes, by_line: ByLine, is_unedited: IsUnedited) -> Merged:
    """An empty base means that both sides made the entry."""
    try:
        old = _parsed(path, base)
        sides = [_read(path, data, old) for data in (ours, theirs)]
        if old and (same := [side for side in sides if side.id == old.id]) and len(same) == 1:
            # git took a deleted entry and a similar new one for a rename.
            if is_disposable(path, base, ours if same[0] is sides[0] else theirs, is_unedited):
                return Merged(theirs if same[0] is sides[0] else ours)
            return by_line(b"", ours, theirs)
        merged, disputed = _fields(old, sides, is_unedited)
        # With the settled fields written into all three, only disputes, comments and unknown keys still differ.
        before, one, other = (
            entryfile.update(data, replace(merged, **_values(entry, disputed))) if entry else b""
            for data, entry in zip((base, ours, theirs), (old, *sides), strict=True)
        )
    except Unreadable:
        return by_line(base, ours, theirs)
    if disputed:
        result = by_line(before, one, other)
        return by_line(b"", one, other) if result.clean else result  # two edits of one text, if on different lines
    before = before or entryfile.render(merged)
    return Merged(one if other == before else other) if before in (one, other) else by_line(before, one, other)


def is_disposable(path: str, base: bytes, changed: bytes, is_unedited: IsUnedited) -> bool:
    """Whether the other side's deletion may take this change with it, as nobody's words would go."""
    try:
        old, new = (entryfile.parse(path, data).entry for data in (base, changed))
        same_frame = entryfile.update(base, new).splitlines() == changed.splitlines()
    except Unreadable:
        return False
    return same_frame and (content_digest(old) == content_digest(new) or is_unedited(new))


def _parsed(path: str, data: bytes) -> Entry | None:
    try:
        return entryfile.parse(path, data).entry
    except Unreadable:
        return None


def _read(path: str, data: bytes, old: Entry | None) -> Entry:
    """An id or a subject that a file leaves out comes from its text, and an edit of that must not change them."""
    file = entryfile.parse(path, data)
    return replace(
        file.entry, **{name: getattr(old, name) for name in ("id", "subject") if old and name in file.missing}
    )


def _values(entry: Entry, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in names}


def _fields(old: Entry | None, sides: list[Entry], is_unedited: IsUnedited) -> tuple[Entry, list[str]]:
    """The merged entry, and the fields that two people changed in different ways."""
    sides = sorted(sides, key=lambda side: _rank(old, side))
    contents = [content_digest(side) for side in sides]
    winner = None
    if contents[0] != contents[1] and not (old and content_digest(old) in contents):
        edited = [side for side in sides if not is_unedited(side)]
        if not edited:  # one of them whole, as a mixture is in no ledger, and would pass for a hand edit
            sides[1] = with_content_of(sides[1], sides[0])
        winner = edited[0] if len(edited) == 1 else None
    merged, disputed = sides[0], []
    for name in ("id", *CONTENT_FIELDS, *_INCIDENTAL):
        changed = _changed([getattr(side, name) for side in sides], getattr(old, name) if old else ...)
        filled_in = name in _INCIDENTAL or (name == "valid_from" and old and not old.valid_from)
        if changed[1:] and not (winner or filled_in):
            disputed.append(name)
        merged = replace(merged, **{name: getattr(winner, name) if changed[1:] and winner else changed[0]})
    rulings = _changed([_ruling(side) for side in sides], _ruling(old) if old else None)
    if rulings[1:] and None not in rulings:
        disputed += ["status", "superseded_by", "valid_until"]
    return _linked(merged, old, sides, rulings[0] or rulings[-1]), disputed


def _rank(old: Entry | None, side: Entry) -> tuple[object, ...]:
    """A sort key, for where either side would do: the more discreet, the newer wording, the earlier saying."""
    unchanged = bool(old and old.text == side.text)
    place = (side.valid_from or "9", side.source_path or "", side.source_line or 0)
    return not side.private, _TRUST.index(side.origin), unchanged, place, repr(side)


def _changed(values: list[Any], before: object) -> list[Any]:
    """The distinct new values, or else the old one."""
    return [value for value in dict.fromkeys(values) if value != before] or values[:1]


def _ruling(entry: Entry) -> str | None:
    """A status that only a person can have set. Any other follows from the links and the last day."""
    derived = {"active": not entry.superseded_by, "superseded": entry.superseded_by, "expired": entry.expires}
    return None if derived.get(entry.status) else entry.status


def _linked(merged: Entry, old: Entry | None, sides: list[Entry], ruling: str | None) -> Entry:
    """Links are sets: each side's additions and removals hold. Consolidation then makes one chain of them."""
    older, later = (
        _as_sets(getattr(old, name) if old else (), *(getattr(side, name) for side in sides))
        for name in ("supersedes", "superseded_by")
    )
    if ruling:
        ruled = next(side for side in sides if _ruling(side) == ruling)
        older = ruled.supersedes if ruling == "retracted" else older
        return replace(merged, supersedes=older, **_values(ruled, ("status", "superseded_by", "valid_until")))
    ends = [side.valid_until for side in sides if not later or set(side.superseded_by) & set(later)]
    if len(ends) == 2 and old and old.superseded_by == later:
        ends = _changed(ends, old.valid_until)  # no link explains it, so it may be a person's
    elif not later:
        ends = []
    until = min(filter(None, ends), default=None)
    expired = any(side.status == "expired" and merged.expires and side.expires == merged.expires for side in sides)
    status = "superseded" if later else "expired" if expired else "active"
    return replace(merged, status=status, supersedes=older, superseded_by=later, valid_until=until)


def _as_sets(before: tuple[str, ...], one: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(i for i in dict.fromkeys(one + other) if i not in before or (i in one and i in other))
