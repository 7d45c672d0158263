"""The two classic ways to fuse BM25 with vectors, and the blend with a reranker that goes with them."""

import math
from collections import defaultdict
from collections.abc import Sequence

from gitmem.index import keywords
from gitmem.index.evidence import Evidence

K = 60
TOP_BONUS = (0.05, 0.02, 0.02)  # for a document's best rank in any list
KEPT = ((3, 0.75), (10, 0.6), (math.inf, 0.4))  # up to each rank, the share that retrieval keeps beside the reranker


def by_rank(evidence: Evidence) -> dict[int, float]:
    """Reciprocal rank. The question's own two lists count twice as much as those of its other wordings."""
    scores: dict[int, float] = defaultdict(float)
    bonus: dict[int, float] = defaultdict(float)
    for share, words, meaning in zip(evidence.shares, evidence.bm25_lists, evidence.similarity_lists, strict=True):
        for found in (keywords.with_context(words), meaning):
            for rank, document in enumerate(sorted(found, key=found.__getitem__, reverse=True), 1):
                twice = evidence.meaning and document not in evidence.similarity  # BM25 stands in for its vector
                scores[document] += 2 * share * (2 if twice else 1) / (K + rank)
                bonus[document] = max(bonus[document], TOP_BONUS[rank - 1] if rank <= len(TOP_BONUS) else 0)
    return {document: score + bonus[document] for document, score in scores.items()}


def weighted(evidence: Evidence, vector_weight: float) -> dict[int, float]:
    """Each sort of score as a share of its best."""
    words, meaning = _shares(keywords.with_context(evidence.bm25)), _shares(evidence.similarity)
    return {
        document: (1 - vector_weight) * words.get(document, 0.0)
        + vector_weight * meaning.get(document, words.get(document, 0.0))
        for document in {*words, *meaning}
    }


def blended(scores: Sequence[float], logits: Sequence[float]) -> list[float]:
    """Both are best first, and the logits may stop early."""
    chances = [*(1 / (1 + math.exp(-max(logit, -30))) for logit in logits), *[0.0] * (len(scores) - len(logits))]
    kept = (next(share for last, share in KEPT if rank <= last) for rank in range(1, len(scores) + 1))
    return [k * score + (1 - k) * chance * scores[0] for k, score, chance in zip(kept, scores, chances, strict=True)]


def _shares(scores: dict[int, float]) -> dict[int, float]:
    most = max([1e-9, *scores.values()])
    return {document: max(0.0, score / most) for document, score in scores.items()}
