"""`query` and `vsearch`. Whatever is missing or down, one line says so, and the rest goes on without it."""

from collections.abc import Sequence
from typing import Any

from gitmem.core import secrets
from gitmem.core.problems import GitmemError
from gitmem.core.records import record, replace
from gitmem.core.text import count
from gitmem.index import question
from gitmem.index.catalog import Catalog
from gitmem.index.evidence import Evidence, Meaning
from gitmem.index.filters import Filters
from gitmem.index.hit import Hit
from gitmem.index.hybrid import Hybrid, Reranker
from gitmem.index.passages import Passages
from gitmem.index.recovery import with_catalog
from gitmem.models import embedding, settings
from gitmem.models.embedding import Embedder
from gitmem.models.local import shelf
from gitmem.models.reply import Unavailable
from gitmem.ops import embedders, lookup
from gitmem.ops.lookup import Wanted
from gitmem.store import vectors
from gitmem.store.vectors import Vectors
from gitmem.store.workspace import Workspace, today


@record
class Steps:
    by_meaning_alone: bool = False
    rerank: bool | None = None  # None leaves these to the settings
    expand: bool | None = None


def ask(workspace: Workspace, text: str, wanted: Wanted, steps: Steps) -> list[Hit]:
    text, wanted = lookup.checked_search(workspace, text, wanted)
    if not text.strip():
        return lookup.search(workspace, text, wanted)
    try:
        found, _ = embedders.candidates(workspace), embedders.reranker()
    except GitmemError as error:
        workspace.warn(f"searching by keywords alone, as the settings of the models cannot be used: {error}")
        return _Asking(workspace, text, wanted, replace(steps, rerank=False)).by_keywords()
    asking = _Asking(workspace, text, wanted, steps)
    usable = embedders.with_vectors(workspace, found)
    trouble = None if usable and usable[0][0] is found[0] else embedders.why_none(workspace, found[0])
    for embedder, identity in usable:
        try:
            with vectors.opened(workspace, identity) as stored:
                hits = None if stored.is_empty() else asking.with_vectors(embedder, stored)
            if hits is None:
                if not with_catalog(workspace, lambda catalog: Passages(catalog).all_keys()):
                    return lookup.search(workspace, text, wanted)  # `embed` has nothing to do
                raise Unavailable(f"there are no vectors from {embedder.name} yet; run `gitmem embed`")
        except (Unavailable, vectors.Damaged) as error:
            trouble = str(error)
            continue
        if trouble:
            workspace.warn(f"using {embedder.name}, as {trouble}")
        return hits
    workspace.warn(f"searching by keywords alone, as {trouble}")
    return asking.by_keywords()


class _Asking:
    def __init__(self, workspace: Workspace, text: str, wanted: Wanted, steps: Steps) -> None:
        self.workspace, self.text, self.wanted, self.steps = workspace, text, wanted, steps
        self.day = wanted.filters.as_of or (workspace.revision.day if workspace.revision else today())
        self.wordings = self._wordings()

    def _wordings(self) -> list[str]:
        try:
            if settings.load().expand if self.steps.expand is None else self.steps.expand:
                from gitmem.ops import expansion

                return expansion.wordings(self.workspace, self.text)
        except GitmemError as error:
            self.workspace.warn(f"the query was not expanded: {error}")
        return []

    def by_keywords(self) -> list[Hit]:
        reranker = self._reranker(expected=False)

        def method(catalog: Catalog, filters: Filters) -> Hybrid:
            evidence = Evidence(catalog, question.read(catalog, self.text, self.day), self.wordings, filters, None)
            return Hybrid(self.text, evidence, self.workspace.settings.fusion, reranker)

        return lookup.find(self.workspace, self.wanted, method)

    def with_vectors(self, embedder: Embedder, stored: Vectors) -> list[Hit]:
        """The index is locked while it is read, so a model is loaded, or an endpoint waited for, before that."""
        from gitmem.index.space import ANCHORS, Space

        space, alone = stored.space or Space(stored), self.steps.by_meaning_alone

        def embedded(gist: str, *, check: bool) -> Any:
            texts = [text if embedder.is_local else secrets.redact(text) for text in (gist, *self.wordings)]
            rows, long = embedder.embed(ANCHORS[:check], texts)
            if check and not space.is_from(rows[0]):
                stored.doubt("model")
                raise Unavailable(f"{embedder.name} is no longer the model that made the vectors; run `gitmem embed`")
            if long:
                self.workspace.warn(f"the query does not fit the window of {embedder.name}, and was read in parts")
            return space.centred(rows[check:])

        first = question.without_period(self.text, self.day)
        if not embedder.knows_language_of(self.text):  # it would find any two texts in that script alike
            advice = f"`gitmem embed --model {embedding.MULTILINGUAL}` knows many"
            raise Unavailable(f"{embedder.name} does not know the query's language; {advice}")
        rows = embedded(first, check=not (stored.space and embedder.is_local))
        stored.space, reranker = space, self._reranker(expected=True)
        if change := embedder.change():
            self.workspace.warn(change)

        def method(catalog: Catalog, filters: Filters) -> Hybrid:
            asked = question.read(catalog, self.text, self.day)
            again = embedder.is_local and asked.gist != first
            meaning = Meaning(space, embedded(asked.gist, check=False) if again else rows)
            if alone and (waiting := len(Passages(catalog).all_keys() - stored.keys())):
                self.workspace.warn(
                    f"{count(waiting, 'text')} can only be found by keywords until `gitmem embed` is run"
                )
            evidence = Evidence(catalog, asked, self.wordings, filters, meaning)
            return Hybrid(self.text, evidence, "meaning" if alone else self.workspace.settings.fusion, reranker)

        return lookup.find(self.workspace, self.wanted, method)

    def _reranker(self, *, expected: bool) -> Reranker | None:
        """Where the models were never set up, one line about that is enough."""
        asked = self.steps.rerank
        if not (self.workspace.settings.rerank if asked is None else asked) or not (source := embedders.reranker()):
            return None
        if not (asked or (expected and shelf.is_installed()) or shelf.card(source)):
            return None
        from gitmem.models.local import network

        def skip(error: GitmemError) -> list[float]:
            self.workspace.warn(f"the hits were not reranked: {error}")
            return []

        def logits(text: str, passages: Sequence[str]) -> list[float]:
            try:
                return list(model.logits([(text, passage) for passage in passages])[:, -1].tolist())
            except Unavailable as error:
                return skip(error)

        try:
            model = network.load(source)
        except Unavailable as error:
            skip(error)
            return None
        return logits if model.knows_language_of(self.text) else None
