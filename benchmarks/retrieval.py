"""What each step of `query` adds, and how well its scores hold, on folders with `memory/` and `questions.jsonl`."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import corpus

import gitmem
from gitmem.index import hybrid, question, signals

RECALL_CHARACTERS, CURRENT_CHARACTERS = 4_000, 1_000
BANDS = (0.05, 0.2, 0.5, 0.8, 1.01)


class Variant(NamedTuple):
    mode: str = "query"
    rerank: bool = False
    fusion: str = "signals"
    without: tuple[str, ...] = ()  # signals
    vectors: bool = True


VARIANTS = {
    "search": Variant("search"),
    "vsearch": Variant("vsearch"),
    "query without vectors": Variant(vectors=False),
    "weighted": Variant(fusion="weighted"),
    "rrf": Variant(fusion="rrf"),
    "rrf, reranked": Variant(fusion="rrf", rerank=True),
    "signals": Variant(),
    "signals, reranked": Variant(rerank=True),
    "signals less context": Variant(without=("words_around", "words_in_file", "meaning_in_file", "reply")),
    "signals less speaker": Variant(without=("speaker",)),
    "signals less dates": Variant(without=("period", "time")),
    "signals less form": Variant(without=("detail", "asking", "exact")),
    "signals less hop": Variant(without=("hop",)),
}


def build(source: Path, root: Path) -> None:
    shutil.copytree(source / "memory", root / "memory")
    subprocess.run("git init -q && git add . && git commit -qm Notes", shell=True, cwd=root, check=True)
    gitmem.init(root)
    gitmem.Memory(root).embed()
    gitmem.Memory(root).consolidate(mode="heuristic", apply=True)


def ask(root: Path, texts: list[str], variant: Variant) -> Iterator[list[gitmem.Hit]]:
    (root / ".gitmem.toml").write_text(
        f'[search]\nfusion = "{variant.fusion}"\nrerank = {json.dumps(variant.rerank)}\n'
    )
    find = getattr(gitmem.Memory(root, on_warning=lambda _: None), variant.mode)
    with ExitStack() as changes:
        changes.enter_context(patch.dict(signals.WEIGHTS, dict.fromkeys(variant.without, (0, 0))))
        changes.enter_context(patch.dict(os.environ, {} if variant.vectors else {"MEMORY_EMBED_MODEL": "no/model"}))
        if "speaker" in variant.without:
            changes.enter_context(patch.object(question, "EVERYWHERE", 2))
        yield from (find(text, limit=hybrid.RERANKED * 2, count_access=False) for text in texts)


def places(hit: gitmem.Hit) -> list[str]:
    if hit.entry:
        return [f"{hit.entry.source_path}:{hit.entry.source_line}"]
    return [] if hit.stale_lines else [f"{hit.path}:{line}" for line in range(hit.line_start, hit.line_end + 1)]


def within(hits: list[gitmem.Hit], characters: int) -> Iterator[str]:
    for hit in hits:
        if (characters := characters - len(hit.text) - 1) >= 0:
            yield from places(hit)


def measure(folders: dict[Path, list[dict[str, Any]]], variant: Variant) -> dict[str, Any]:
    sums: dict[str, float] = defaultdict(float)
    bands: Counter[tuple[float, bool]] = Counter()
    for root, rows in folders.items():
        for row, hits in zip(rows, ask(root, [row["question"] for row in rows], variant), strict=True):
            current, stale = set(row["current"]), set(row.get("stale", []))
            answer = next((at for at in within(hits, CURRENT_CHARACTERS) if at in current | stale), None)
            sums["recall"] += len(current.intersection(within(hits, RECALL_CHARACTERS))) / len(current)
            sums["first"] += bool(hits and current.intersection(places(hits[0])))
            sums["current"] += answer in current
            sums["stale"] += answer in stale
            for hit in hits[:10]:
                bands[next(b for b in BANDS if hit.score < b), bool((current | stale).intersection(places(hit)))] += 1
    total = sum(map(len, folders.values()))
    sizes = {band: bands[band, True] + bands[band, False] for band in BANDS}
    right = {f"<{min(band, 1)}": round(bands[band, True] / size, 2) for band, size in sizes.items() if size}
    return {name: round(value / total, 3) for name, value in sums.items()} | {"answers by score": right}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(corpus.environment(Path(home)))
        folders = {}
        for number, source in enumerate(args.folders):
            build(source, root := Path(home) / str(number))
            folders[root] = list(map(json.loads, (source / "questions.jsonl").read_text("utf-8").splitlines()))
        for name in args.only:
            print(f"{name:<24}", json.dumps(measure(folders, VARIANTS[name])), flush=True)


if __name__ == "__main__":
    main()
