"""`embed`: fetching the models, and giving a vector to each passage that has none."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from gitmem.core import passages
from gitmem.core.problems import GitmemError, check_limit
from gitmem.core.text import count, shorten
from gitmem.index.passages import Passages
from gitmem.index.recovery import with_catalog
from gitmem.models.embedding import Embedder
from gitmem.models.local import shelf
from gitmem.models.reply import Refused, Unavailable
from gitmem.ops import embedders
from gitmem.store import vectors
from gitmem.store.vectors import Damaged, Vectors
from gitmem.store.workspace import Workspace

BATCH = 200  # passages to a transaction, which an interrupted run resumes from
PAGE = 50 * BATCH  # and to a look at the index
MAX_REFUSED = 20  # beyond this, the fault is not in the texts
SPARE, SPARE_SHARE = 1_000, 0.1  # vectors of text that is gone are kept up to here, as it may be on another branch


@dataclass(frozen=True)
class Embedding:
    """What one run of `embed` did. A text is that of a chunk or an entry; equal ones count once."""

    model: str
    embedded: int  # texts
    cached: int  # that had a vector already
    pending: int  # that still have none
    reranker: str | None  # None if there is none that can run


def embed(workspace: Workspace, model: str | None, limit: int | None, *, force: bool) -> Embedding:
    check_limit(limit)
    workspace.require_writable()
    found, reranker = embedders.candidates(workspace, model), embedders.reranker()
    with workspace.lock("embed"):
        for embedder in found:
            try:
                embedder.fetch(workspace.progress)
                if not embedder.is_local:
                    workspace.warn(f"text without a vector is sent to {embedder.name}")
                if force or model:  # neither the vectors nor the choice of a model is given up for one that fails
                    embedder.embed(["Is the model there?"])
                for identity in vectors.others(workspace, []) if force else []:
                    vectors.delete(workspace, identity)
                if model:
                    embedders.choose(workspace, model)
                done = _fill(workspace, embedder, limit)
                break
            except Unavailable as error:
                # A model that was asked for by name gets no stand-in.
                if embedder is found[-1] or model not in (None, "auto"):
                    raise
                workspace.warn(f"{error}; using {found[-1].name} instead")
    return Embedding(embedder.name, *done, _fetch_reranker(workspace, reranker))


def top_up(workspace: Workspace, limit: int, *, use_endpoint: bool = False) -> tuple[int, int] | None:
    """With a model that is in use here. It fetches nothing, never waits, and sends nothing unless told to.

    Returns how many texts were embedded and how many are pending, or None if no model ran.
    """
    runs = []
    for embedder, _ in embedders.with_vectors(workspace, embedders.candidates(workspace)):
        if (shelf.is_installed() if embedder.is_local else use_endpoint) and not workspace.obstacle():
            with suppress(BlockingIOError), workspace.lock("embed", wait=False):
                runs.append(_fill(workspace, embedder, limit))
    return (sum(run[0] for run in runs), sum(run[2] for run in runs)) if runs else None


def endpoint_in_use(workspace: Workspace) -> str | None:
    used = embedders.with_vectors(workspace, embedders.candidates(workspace))
    return next((embedder.name for embedder, _ in used if not embedder.is_local), None)


def backlog(workspace: Workspace, keys: set[int]) -> tuple[str | None, int]:
    """The model whose vectors are in use, and how many of these passages lack one."""
    for embedder, identity in embedders.with_vectors(workspace, embedders.candidates(workspace)):
        with vectors.opened(workspace, identity) as stored:
            if not stored.is_empty() or not keys:
                return embedder.name, len(keys - stored.keys())
    return None, len(keys)


def _fetch_reranker(workspace: Workspace, source: shelf.Source | None) -> str | None:
    if not (source and shelf.is_installed()):
        return None
    from gitmem.models.local import judge, preparing

    try:
        preparing.ensure(source, workspace.progress)
    except Unavailable as error:
        workspace.warn(f"{error}; `query` works without a reranker")
        return None
    try:
        preparing.ensure(judge.SOURCE, workspace.progress)
    except Unavailable as error:
        workspace.warn(f"{error}; consolidation compares statements only by their words")
    return source.name


@contextmanager
def _writing(workspace: Workspace, identity: str) -> Iterator[Vectors]:
    try:
        with vectors.opened(workspace, identity) as stored:
            yield stored
    except sqlite3.OperationalError as error:  # the disk is full, or the file busy
        raise GitmemError(f"the vectors in .memory/ cannot be written: {error}; those so far are kept") from error


def _fill(workspace: Workspace, embedder: Embedder, limit: int | None) -> tuple[int, int, int]:
    identity = embedder.identity() or ""
    try:
        with _writing(workspace, identity) as stored:
            stored.check()
            return _fill_in(workspace, stored, embedder, limit)
    except Damaged:
        workspace.warn("the vectors in .memory/ were damaged, and are made again")
        vectors.delete(workspace, identity)
    with _writing(workspace, identity) as stored:
        return _fill_in(workspace, stored, embedder, limit)


def _fill_in(workspace: Workspace, stored: Vectors, embedder: Embedder, limit: int | None) -> tuple[int, int, int]:
    from gitmem.index import space

    wanted = with_catalog(workspace, lambda catalog: Passages(catalog).all_by_age(), thorough=True)
    known = stored.keys()
    if known and (wanted.keys() - known or stored.is_doubted("model")):
        if not space.Space(stored).is_from(embedder.embed(space.ANCHORS[:1])[0][0]):
            workspace.warn(f"{embedder.name} is no longer the model that made the vectors, so all are made again")
            known = set()
        stored.doubt("model", False)
    todo = [document for key, document in wanted.items() if key not in known][:limit]
    if todo and not known:
        space.begin(stored, embedder.embed(space.ANCHORS)[0])
    cached, long, refused = len(known & wanted.keys()), 0, list[str]()
    for number, texts in enumerate(_batches(workspace, todo)):
        workspace.progress("Embedding", number * BATCH, len(todo))
        # A note may have changed since the list was made, so each key comes from the text again.
        batch = [text for text in dict.fromkeys(texts) if passages.key(text) not in known]
        for part, rows, cut in _embedded(workspace, embedder, batch, refused):
            space.Space(stored).add(keys := list(map(passages.key, part)), rows)
            known.update(keys)
            long += cut
    workspace.progress("Embedding", len(todo), len(todo))
    if long:
        workspace.warn(f"{count(long, 'text')} did not fit the window of {embedder.name}, and had to be read in parts")
    if len(gone := known - wanted.keys()) > max(SPARE, SPARE_SHARE * len(wanted)):
        stored.remove(gone)
    pending = len(wanted.keys() - known)
    return len(wanted) - cached - pending, cached, pending


def _embedded(
    workspace: Workspace, embedder: Embedder, texts: list[str], refused: list[str]
) -> Iterator[tuple[list[str], Any, int]]:
    """Parts of the texts with their vectors. One text that an endpoint refuses must not hold up the others."""
    try:
        yield from [(texts, *embedder.embed(texts))] if texts else []
    except Refused as error:
        if len(texts) > 1:
            for half in (texts[: len(texts) // 2], texts[len(texts) // 2 :]):
                yield from _embedded(workspace, embedder, half, refused)
            return
        refused += texts
        if len(refused) > MAX_REFUSED:
            raise
        workspace.warn(f"{error}, so this has no vector: {shorten(texts[0], 80)}")


def _batches(workspace: Workspace, documents: list[int]) -> Iterator[list[str]]:
    def read(page: list[int]) -> dict[int, str]:
        return with_catalog(workspace, lambda catalog: Passages(catalog).texts(page))

    for start in range(0, len(documents), BATCH):
        if not start % PAGE:
            texts = read(documents[start : start + PAGE])
        yield [texts[document] for document in documents[start : start + BATCH] if document in texts]
