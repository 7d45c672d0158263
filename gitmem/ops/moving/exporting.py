"""`export`: the entries in the shape of a `bank/state.json`."""

import json
from functools import cmp_to_key
from pathlib import Path
from typing import Any

from gitmem.core import dates, statefile, stateitem
from gitmem.core.decoding import decode
from gitmem.core.entry import Entry
from gitmem.core.problems import GitmemError
from gitmem.index.filters import Filters
from gitmem.ops import lookup
from gitmem.store import files
from gitmem.store.workspace import Workspace


def export_state(workspace: Workspace, file: Path | None) -> dict[str, Any]:
    entries = lookup.entries(workspace, Filters(include_inactive=True), None)[::-1]
    pairs = [(entry, _kept(workspace, entry)) for entry in entries]
    times = [entry.updated_at for entry in entries if entry.updated_at]
    names = {e.id: own["id"] for e, own in pairs if "id" in own and stateitem.says(e, "id", own["id"])}
    state = {
        "version": statefile.VERSION,
        "entries": [stateitem.written(entry, own, names) for entry, own in pairs],
        # Not the time of the run, so that the same memory gives the same bytes.
        "updated_at": max(times, key=cmp_to_key(dates.compare), default=None),
    }
    if file:
        _write(file, (json.dumps(state, indent=2, ensure_ascii=False) + "\n").encode())
    return state


def _kept(workspace: Workspace, entry: Entry) -> dict[str, Any]:
    return stateitem.kept_in(decode(entry.path, files.read(workspace.root / entry.path) or b"")[0])


def _write(file: Path, data: bytes) -> None:
    try:
        if file.exists() and not file.is_file():  # a pipe or a device must be written to, not replaced
            file.write_bytes(data)
        else:
            files.write(file.resolve(), data)
    except OSError as error:
        raise GitmemError(f"{files.display_name(str(file))}: cannot be written: {error.strerror}") from None
