"""Fitting the two sorts of model with scikit-learn, and writing them as `gitmem.extract.weights` reads them."""

import json
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from gitmem.extract.weights import HEADER

LEAST_AGAINST = 0.7  # in log odds, for a cue that speaks against a statement: the corpus has too few of some


def matrix(rows: Sequence[Sequence[int]], bits: int) -> Any:
    """Each row has unit length, as in `Linear.share`."""
    sizes = np.array([len(row) for row in rows])
    columns = np.fromiter(chain.from_iterable(rows), np.int64) & ((1 << bits) - 1)
    values = np.repeat(np.maximum(sizes, 1) ** -0.5, sizes)
    found = csr_matrix((values, columns, np.append(0, sizes.cumsum())), shape=(len(rows), 1 << bits))
    found.sum_duplicates()
    return found


def logistic(x: Any, y: Any, strength: float, weight: Any = None) -> Any:
    return LogisticRegression(C=strength, solver="liblinear", dual=True, max_iter=500, random_state=0).fit(x, y, weight)


def signed_logistic(x: Any, y: Any, signs: Sequence[int]) -> Any:
    """Weights that keep their signs, so that a quirk of the corpus cannot turn a cue around."""

    def loss(weights: Any) -> tuple[float, Any]:
        z = x @ weights
        return (np.logaddexp(0, z) - y * z).sum() + 2 * weights @ weights, x.T @ (expit(z) - y) + 4 * weights

    bounds = [(0 if sign > 0 else None, -LEAST_AGAINST if sign < 0 else None) for sign in signs]
    return minimize(loss, np.zeros(x.shape[1]), jac=True, bounds=bounds, method="L-BFGS-B").x


def out_of_fold(folds: Any, predict: Callable[[Any, Any], Any]) -> Any:
    """Each row's scores from a model that never saw its fold, which is what the next model will get in use."""
    parts = {fold: predict(folds != fold, folds == fold) for fold in np.unique(folds)}
    found = np.zeros((len(folds), *next(iter(parts.values())).shape[1:]))
    for fold, part in parts.items():
        found[folds == fold] = part
    return found


def write_linear(file: Path, weights: Any, bias: float) -> None:
    step = float(np.abs(weights).max()) / 127
    file.write_bytes(HEADER.pack(bias, step) + np.round(weights / step).astype(np.int8).tobytes())


def write_forest(file: Path, x: Any, y: Any, weight: Any, *, trees: int, depth: int) -> None:
    model = GradientBoostingClassifier(
        n_estimators=trees, max_depth=depth, min_samples_leaf=20, max_features=0.3, subsample=0.8, random_state=0
    ).fit(x, y, weight)

    def node(tree: Any, n: int) -> Any:
        if tree.children_left[n] < 0:
            return round(float(tree.value[n, 0, 0]) * model.learning_rate, 3)
        below, above = node(tree, tree.children_left[n]), node(tree, tree.children_right[n])
        return [int(tree.feature[n]), round(float(tree.threshold[n]), 3), below, above]

    share = np.average(y, weights=weight)
    found = {"bias": round(float(np.log(share / (1 - share))), 3), "trees": [node(e[0].tree_, 0) for e in model]}
    file.write_text(json.dumps(found, separators=(",", ":")) + "\n")
