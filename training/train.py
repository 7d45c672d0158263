"""Train the offline extractor's models: `python -m training.train`. It takes a few minutes, and is repeatable."""

import argparse
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

from gitmem.core.entry import KINDS
from gitmem.core.notes import Block, Note
from gitmem.extract import features, rivalry, weights, worth
from training import corpus, fitting, pairs
from training.corpus import Workspace

FOLDS = 5
LINE_BLUR, SECTION_BLUR = 2.0, 1.0  # in log odds
BORROWED = {"busy": 0.15, "plain": 0.03}  # what a note of the other sort counts for
# In log odds, for busy and plain notes: the corpus has more to keep than real notes do, and is easier to judge.
CAUTION = (0.3, 0.8)
LEVELS = {1: 0.6, 2: 0.78, 3: 0.95}  # the importance that each mark stands for


def train_worth(workspaces: list[Workspace], folder: Path) -> dict[Block, float]:
    """Returns each statement's chance of being kept, by a model that did not see it."""
    fold_of = corpus.folds(workspaces, FOLDS)
    rows = [(fold_of[w.name], block, mark) for w in workspaces for _, block, mark in w.statements()]
    folds, blocks, kept = np.array([r[0] for r in rows]), [r[1] for r in rows], np.array([bool(r[2]) for r in rows])
    wording = fitting.matrix([features.wording(block) for block in blocks], 18)
    place = fitting.matrix([features.place(block) for block in blocks], 18)
    both = (wording + place).tocsr()
    busy = np.array([b for w in workspaces for note in w.notes for b in _busyness(note)])
    shares = {"busy": busy, "plain": 1 - busy}

    def fit(name: str, rows: Any) -> Any:
        return fitting.logistic(both[rows], kept[rows], 15, (shares[name] + BORROWED[name])[rows])

    def predict(train: Any, test: Any) -> Any:
        models = {name: fit(name, train) for name in shares}
        return sum(
            shares[name][test, None] * np.c_[model.decision_function(wording[test]), place[test] @ model.coef_[0]]
            for name, model in models.items()
        )

    for name in shares:
        model = fit(name, folds >= 0)
        fitting.write_linear(folder / f"{name}.bin", model.coef_[0], model.intercept_[0])
    scores = fitting.out_of_fold(folds, predict)
    x = _blend_rows(workspaces, {id(block): score for block, score in zip(blocks, scores, strict=True)})
    found = fitting.signed_logistic(np.c_[x * busy[:, None], x * (1 - busy[:, None])], kept, worth.SIGNS * 2)
    found[[x.shape[1] - 1, -1]] -= CAUTION
    blend = dict(zip(("busy", "plain"), found.round(3).reshape(2, -1).tolist(), strict=True))
    (folder / "blend.json").write_text(json.dumps(blend) + "\n")
    return dict(zip(blocks, 1 / (1 + np.exp(-scores.sum(axis=1))), strict=True))


def _busyness(note: Note) -> list[float]:
    blocks = list(note.statements().values())
    return [worth.busyness(blocks)] * len(blocks)


def _blend_rows(workspaces: list[Workspace], scores: dict[int, Any]) -> Any:
    """Wording tells far more in an invented log than in a real one, so the blend learns from blurred scores."""
    random, rows = np.random.default_rng(0), []
    for note in (note for workspace in workspaces for note in workspace.notes):
        blocks, found = list(note.statements().values()), {}
        busy = worth.busyness(blocks)
        for section in worth.sections(blocks):
            blur = busy * (random.normal(0, SECTION_BLUR) + random.normal(0, LINE_BLUR, len(section)))
            blurred = [(scores[id(b)][0] + off, scores[id(b)][1]) for b, off in zip(section, blur, strict=True)]
            found |= dict(zip(map(id, section), worth.rows(section, blurred), strict=True))
        rows += [found[id(block)] for block in blocks]
    return np.array(rows, float)


def write_vocabulary(workspaces: list[Workspace], folder: Path) -> None:
    bits = bytearray(1 << 16)
    for word in {
        word for w in workspaces for _, block, _ in w.statements() for word in features.vocabulary(block.text)
    }:
        bits[word >> 3 & len(bits) - 1] |= 1 << (word & 7)
    (folder / "vocabulary.bin").write_bytes(bits)


def train_kinds(workspaces: list[Workspace], folder: Path) -> None:
    marked = [(block, mark) for w in workspaces for _, block, mark in w.statements() if mark]
    x = fitting.matrix([features.wording(block) + features.place(block) for block, _ in marked], 15)
    for kind in KINDS:
        model = fitting.logistic(x, [mark.kind == kind for _, mark in marked], 10)
        fitting.write_linear(folder / f"{kind}.bin", model.coef_[0], model.intercept_[0])
    model = Ridge(alpha=1.0, solver="sparse_cg").fit(x, [LEVELS[mark.importance] for _, mark in marked])
    fitting.write_linear(folder / "importance.bin", model.coef_, model.intercept_)


def train_rivalry(workspaces: list[Workspace], worths: dict[Block, float], folder: Path) -> None:
    natural = [example for workspace in workspaces for example in pairs.from_workspace(workspace, worths)]
    examples = natural + list(pairs.written())
    folds = np.array([zlib.crc32(example.source.encode()) % FOLDS for example in examples])
    labels = np.array([example.label for example in examples])
    weight = np.where(np.arange(len(examples)) < len(natural), 1.0, 0.3)  # written pairs are far too often related

    def stacked(name: str, x: Any, y: Any) -> Any:
        model = fitting.logistic(x, y, 5)
        fitting.write_linear(folder / f"{name}.bin", model.coef_[0], model.intercept_[0])
        return fitting.out_of_fold(folds, lambda a, b: fitting.logistic(x[a], y[a], 5).decision_function(x[b]))

    wording = fitting.matrix([features.of_text(example.new.body) for example in examples], 15)
    aligned = fitting.matrix([rivalry.alignment(example.old, example.new) for example in examples], 16)
    x = np.c_[
        np.array([[*rivalry.features(e.old, e.new), *e.standing] for e in examples], float),
        stacked("change", wording, np.array([example.explicit for example in examples])),
        stacked("replaces", aligned, labels == pairs.REPLACES),
        stacked("restates", aligned, labels == pairs.RESTATES),
    ]
    fitting.write_forest(folder / "replaces.json", x, labels == pairs.REPLACES, weight, trees=200, depth=5)
    fitting.write_forest(folder / "restates.json", x, labels == pairs.RESTATES, weight, trees=100, depth=4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to", type=Path, default=weights.FOLDER, help="where the models are written")
    parser.add_argument("--without", nargs="*", default=[], metavar="WORKSPACE", help="leave these out, to test on")
    options = parser.parse_args()
    workspaces = [workspace for workspace in corpus.load() if workspace.marks and workspace.name not in options.without]
    options.to.mkdir(parents=True, exist_ok=True)
    print(f"{len(workspaces)} workspaces: what is worth keeping")
    worths = train_worth(workspaces, options.to)
    write_vocabulary(workspaces, options.to)
    print("kinds and importance")
    train_kinds(workspaces, options.to)
    print("what replaces what")
    train_rivalry(workspaces, worths, options.to)


if __name__ == "__main__":
    main()
