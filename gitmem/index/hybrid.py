"""Retrieval for `query` and `vsearch`: words and meaning fused, a reranker, and the days that the question names."""

import math
import re
from collections.abc import Callable, Sequence

from gitmem.core.ledger import COMPARED
from gitmem.index import confidence, duplicates, fusion, signals
from gitmem.index.evidence import Evidence
from gitmem.index.keywords import Keywords
from gitmem.index.question import without_period
from gitmem.index.ranked import Ranked

TEMPERATURE = 4.0  # the log odds that multiply relevance by e, and so what importance and recency are worth in them
RERANKED = 30
RERANKER_WEIGHT = 0.22  # of its logit
# The likelier a later statement is to have replaced a hit, the less relevant it need be to go ahead of it.
NEARLY, DOUBT, STEEPNESS = 0.9, 0.03, 1.5
UNJUDGED = 0.55  # in place of NEARLY where consolidation has not looked, so that no suspicion says little
_NOT_LATIN = r"[\u0370-\u1cff\u3040-\ud7af]{4}"
# Gives a logit for each passage, or none if it cannot.
Reranker = Callable[[str, Sequence[str]], Sequence[float]]


class Hybrid(Keywords):
    def __init__(self, text: str, evidence: Evidence, fused_by: str, reranker: Reranker | None = None) -> None:
        """`fused_by` is the setting, or "meaning" for `vsearch`."""
        super().__init__(evidence.catalog, text, evidence.filters)
        self.evidence, self.fused_by, self.reranker = evidence, fused_by, reranker
        self.period = evidence.question.period
        self.measured: dict[int, dict[str, float]] = {}
        self.logits: dict[int, float] = {}

    def retrieve(self, depth: int) -> tuple[dict[int, float], bool]:
        evidence = self.evidence
        has_more = evidence.gather(depth) or len(evidence.places) > signals.LOOKED_AT * depth
        self.matched = evidence.bm25
        names = signals.BY_MEANING if self.fused_by == "meaning" else signals.WEIGHTS
        self.measured = signals.measure(evidence, depth, names)
        if self.fused_by in ("signals", "meaning"):
            totals = {document: sum(found.values()) for document, found in self.measured.items()}
            best = max(totals.values(), default=0.0)
            return {n: math.exp(max((total - best) / TEMPERATURE, -500)) for n, total in totals.items()}, has_more
        share = self.catalog.workspace.settings.vector_weight
        scores = fusion.by_rank(evidence) if self.fused_by == "rrf" else fusion.weighted(evidence, share)
        least = max(scores.values(), default=1.0) / 100 or 1.0  # for what only a date or a hop has found
        scores = {n: max(scores.get(n, 0.0), least) for n in {*scores, *self.measured} & evidence.places.keys()}
        for document, found in self.measured.items():
            self.measured[document] = {name: found[name] for name in ("period", "hop") if name in found}
            scores[document] *= math.exp(sum(self.measured[document].values()) / TEMPERATURE)
        return scores, has_more

    def is_asked_about(self, day: str | None) -> bool:
        return self.period is not None and self.period.nearness(day) == 1

    def adds_replacing_lines(self) -> bool:
        return True

    def asks_for_the_present(self) -> bool:
        return not self.period or str(self.period.last) >= (self.filters.as_of or self.catalog.today)

    def share_to_overtake(self, later: Ranked, chance: float) -> float:
        if not self.evidence.meaning:
            return super().share_to_overtake(later, chance)
        path = later.hit.entry.source_path if later.hit.entry else later.hit.path
        judged = not re.search(_NOT_LATIN, later.hit.text[:200]) and self.catalog.ledger.was_read(path or "", COMPARED)
        return float((NEARLY if judged else UNJUDGED) * (1 + chance / DOUBT) ** -STEEPNESS)

    def thin_out(self, found: list[Ranked]) -> list[Ranked]:
        return duplicates.collapse(found, self.text, newest=not self.period)

    def refine(self, found: list[Ranked]) -> list[Ranked]:
        """The reranker reads what matched, not what has replaced that: the replacement inherits its score."""
        if not (self.reranker and found):
            return found
        texts = self.evidence.passages.texts(list({item.document for item in found[:RERANKED]}))
        question = without_period(self.text, self.catalog.today)
        self.logits = dict(zip(texts, self.reranker(question, list(texts.values())), strict=False))
        if not self.logits:
            return found
        logits = [self.logits[item.document] for item in found[:RERANKED]]
        if self.fused_by != "signals":
            for item, score in zip(found, fusion.blended([item.score for item in found], logits), strict=True):
                item.move_to("reranker", score)
            return found
        # Those that it did not read count as its poorer ones.
        usual = sorted(logits)[len(logits) * 3 // 10]
        for item, logit in zip(found, logits, strict=False):
            item.scale("reranker", math.exp(RERANKER_WEIGHT * (logit - usual) / TEMPERATURE))
        return found

    def scale(self, best: list[Ranked]) -> confidence.Scale:
        documents, similarities = [item.document for item in best if item.document], self.evidence.similarity
        if not documents or documents[0] not in similarities:
            return super().scale(best)
        similarity = max(similarities.get(document, 0.0) for document in documents)
        if self.fused_by == "meaning":
            return confidence.of_meaning(similarity)
        logit = max((self.logits[document] for document in documents if document in self.logits), default=None)
        return confidence.of_meaning(similarity, self.coverage(best), logit)

    def signals(self, document: int) -> dict[str, float]:
        raw = {"bm25": self.matched, "similarity": self.evidence.similarity, "reranker": self.logits}
        found = {name: values[document] for name, values in raw.items() if document in values}
        return found | {f"+{name}": value for name, value in self.measured.get(document, {}).items()}
