"""`eval`: how well each mode of search answers a user's own questions."""

import statistics
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gitmem.core import questions
from gitmem.core.entry import Entry
from gitmem.core.problems import GitmemError, Problem, Unreadable, check_limit
from gitmem.core.questions import Asked, Place
from gitmem.index.catalog import Catalog
from gitmem.index.filters import Filters
from gitmem.index.hit import Hit
from gitmem.index.recovery import with_catalog
from gitmem.ops import asking, lookup
from gitmem.ops.asking import Steps
from gitmem.store import files
from gitmem.store.workspace import Workspace

MODES = {"search": None, "vsearch": Steps(by_meaning_alone=True, rerank=False, expand=False), "query": Steps()}


@dataclass(frozen=True)
class Evaluation:
    """The shares are from 0 to 1, and count only the first hits of each question."""

    mode: str
    questions: int
    recall: float  # of a question's current places, the share that was found
    first: float  # the questions whose first hit is a current place
    mrr: float  # the mean of 1 / the rank of the first current place
    current: float  # the questions with a current place ahead of every stale one
    stale: float  # and those with a stale one first
    milliseconds: float  # the median for a question, in a running process
    misses: tuple[str, ...]  # the questions that are not current


class _Outcome(NamedTuple):
    recall: float
    rank: int | None
    stale: bool
    seconds: float


def evaluate(workspace: Workspace, path: Path, modes: Sequence[str], limit: int) -> list[Evaluation]:
    check_limit(limit)
    if unknown := [mode for mode in modes if mode not in MODES]:
        raise GitmemError(f"the mode must be one of {', '.join(MODES)}, not {unknown[0]!r}")
    try:
        if (data := files.read(path)) is None:
            raise Unreadable(None, "no such file")
    except Unreadable as error:
        raise GitmemError(str(error.at(str(path)))) from None
    asked = questions.parse(str(path), data, str(workspace.root))
    if long := next((one for one in asked if len(one.question) > lookup.MAX_QUERY), None):
        raise GitmemError(
            str(Problem(str(path), long.line, f"longer than the limit of {lookup.MAX_QUERY:,} characters"))
        )
    entries = with_catalog(workspace, lambda catalog: _entries_at(catalog, str(path), asked), thorough=True)
    found = []
    for mode in dict.fromkeys(modes):
        outcomes = []
        for done, one in enumerate(asked, 1):
            workspace.progress(f"Asking with {mode}", done, len(asked))
            outcomes.append(_outcome(workspace, one, MODES[mode], limit, entries))
        found.append(_summed(mode, asked, outcomes))
    return found


def _entries_at(catalog: Catalog, file: str, asked: list[Asked]) -> dict[Place, set[str]]:
    """The ids of the entries that each place made or restated. A search gives those in place of its lines."""
    found: dict[Place, set[str]] = {}
    for one in asked:
        for place in (place for place in (*one.current, *one.stale) if place not in found):
            chunks = [c for c in catalog.chunks_of(place.path) if place.meets(Place(c.path, c.line, c.last))]
            named = None if chunks else _entry_named(catalog, place.path)
            found[place] = {entry.id for entry in (named, *map(catalog.entry_of_chunk, chunks)) if entry}
            if not (chunks or named):
                catalog.workspace.warn(
                    str(Problem(file, one.line, f"nothing in {place.path} is indexed at that place"))
                )
    return found


def _entry_named(catalog: Catalog, name: str) -> Entry | None:
    with suppress(GitmemError):
        return lookup.by_id(catalog.entries, name)
    return None


def _outcome(
    workspace: Workspace, asked: Asked, steps: Steps | None, limit: int, entries: dict[Place, set[str]]
) -> _Outcome:
    def is_at(hit: Hit, place: Place) -> bool:
        if hit.entry:
            return hit.entry.id in entries[place]
        repeats = (repeat.rpartition(":") for repeat in hit.duplicates)
        spans = [Place(hit.path, hit.line_start, hit.line_end), *(Place(p, int(n), int(n)) for p, _, n in repeats)]
        return not hit.stale_lines and any(map(place.meets, spans))

    def rank(places: tuple[Place, ...]) -> int | None:
        return next((n for n, hit in enumerate(hits, 1) if any(is_at(hit, place) for place in places)), None)

    wanted, start = lookup.Wanted(Filters(), limit), time.perf_counter()
    text = asked.question
    hits = asking.ask(workspace, text, wanted, steps) if steps else lookup.search(workspace, text, wanted)
    seconds, current, stale = time.perf_counter() - start, rank(asked.current), rank(asked.stale)
    recall = statistics.fmean(rank((place,)) is not None for place in asked.current)
    return _Outcome(recall, current, stale is not None and stale < (current or limit + 1), seconds)


def _summed(mode: str, asked: list[Asked], outcomes: list[_Outcome]) -> Evaluation:
    def mean(values: list[float]) -> float:
        return round(statistics.fmean(values), 3)

    right = [bool(outcome.rank) and not outcome.stale for outcome in outcomes]
    return Evaluation(
        mode,
        len(asked),
        recall=mean([outcome.recall for outcome in outcomes]),
        first=mean([outcome.rank == 1 for outcome in outcomes]),
        mrr=mean([1 / outcome.rank if outcome.rank else 0 for outcome in outcomes]),
        current=mean([*right]),
        stale=mean([outcome.stale for outcome in outcomes]),
        milliseconds=round(1000 * statistics.median(outcome.seconds for outcome in outcomes), 1),
        misses=tuple(one.question for one, is_right in zip(asked, right, strict=True) if not is_right),
    )
