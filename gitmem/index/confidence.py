"""Scores from 0 to 1 that mean the same from query to query: about the chance that a hit answers the question.

Relevance is only good for ordering one query's hits. So the first hit's score comes from what is absolute in the best
matches, and the others fall from there with their relevance. The numbers are logistic regressions, and
`benchmarks/retrieval.py` shows how well they hold.
"""

import math
from typing import NamedTuple

LEAST = 0.0001


class Scale(NamedTuple):
    odds: float  # of the first hit, as a logarithm
    slope: float

    def score(self, share: float) -> float:
        """For a hit with this share of the first one's relevance."""
        odds = self.odds + self.slope * math.log(max(share, 1e-9))
        return max(LEAST, round(1 / (1 + math.exp(-max(odds, -20))), 4))


def of_keywords(coverage: float) -> Scale:
    """`coverage` is the share of the question's BM25 weight that a line has."""
    return Scale(-2.85 + 3.2 * coverage, 4.9)


def of_meaning(similarity: float, coverage: float | None = None, reranked: float | None = None) -> Scale:
    if coverage is None:
        return Scale(-4.1 + 6.9 * similarity, 5.7)
    if reranked is None:
        return Scale(-3.7 + 4.8 * similarity + 1.6 * coverage, 3.9)
    return Scale(-2.6 + 3.3 * similarity + 1.05 * coverage + 0.09 * reranked, 2.7)
