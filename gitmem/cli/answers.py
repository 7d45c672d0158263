"""What `search`, `log` and `brief` print, whether click or the shortcut has read their arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitmem.cli import as_json as json_output
from gitmem.cli import as_text, printing
from gitmem.core.problems import Warn

if TYPE_CHECKING:
    from gitmem import Brief, Hit, Memory

HITS, RECENT = 10, 50


def hits(found: Sequence[Hit], warn: Warn, *, as_json: bool, files: bool, md: bool) -> None:
    if as_json:
        json_output.emit([json_output.hit(hit) for hit in found])
    elif found:
        from gitmem.cli import hits_as_text

        as_text.emit((hits_as_text.paths if files else hits_as_text.markdown if md else hits_as_text.for_people)(found))
    else:
        warn("no hits")


def brief(found: Brief, as_json: bool) -> None:
    if as_json:
        json_output.emit(found)
    else:
        printing.echo(found.text, end="")


def log(memory: Memory, warn: Warn, subject: Sequence[str], limit: int | None, as_json: bool) -> None:
    if limit or subject:
        traces = memory.log(" ".join(subject), limit=limit)
    elif len(traces := memory.log(limit=RECENT + 1)) > RECENT:
        traces = traces[1:]
        warn(f"these are the {RECENT} newest entries; name a subject, or ask for more with -n")
    if as_json:
        json_output.emit([json_output.trace(trace) for trace in traces])
    elif traces:
        as_text.emit(as_text.traces(traces))
    else:
        warn("no entries match; `gitmem subjects` lists the subjects, and `gitmem search` also finds notes")
