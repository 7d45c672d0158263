"""Times the `gitmem` on PATH in a generated workspace. Run it with the Python that gitmem is installed in."""

import argparse
import json
import os
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from itertools import count
from pathlib import Path
from typing import Any

import corpus

Sample = Callable[[], float]


class Bench:
    def __init__(self, root: Path, env: dict[str, str], entries: int) -> None:
        self.root, self.env, self.subjects = root, env, max(1, entries // 4)
        self.writer, self.serial = corpus.Writer(), count(len([*root.glob("memory/202[6-9]*"), *root.glob("other/*")]))
        self.writer.random.seed(time.time_ns())

    def time(self, *command: str) -> float:
        start = time.perf_counter()
        subprocess.run(command, cwd=self.root, env=self.env, check=True, capture_output=True)
        return (time.perf_counter() - start) * 1000

    def peak_megabytes(self, *command: str) -> float:
        """Through a small process, because a child's peak starts from the size of its parent."""
        script = "import os,sys; print(os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
        out = subprocess.check_output([sys.executable, "-c", script, *command], cwd=self.root, env=self.env)
        return int(out.split()[-1]) * (1 if sys.platform == "darwin" else 1024) / 1e6

    def search(self) -> float:
        return self.time("gitmem", "search", "--json", "what did we decide on " + self.writer.words(4))

    def search_with_check(self) -> float:
        with sqlite3.connect(self.root / ".memory/catalog.sqlite") as db:
            db.execute("DELETE FROM meta WHERE key = 'checked'")
        db.close()
        return self.search()

    def search_after_commit(self) -> float:
        self.search()
        self.commit(note=True, hooks=True)
        return self.search()

    def log(self) -> float:
        subject = self.writer.random.randrange(self.subjects)
        return self.time("gitmem", "log", f"area{subject % 50}:topic{subject}")

    def commit(self, *, note: bool, hooks: bool) -> float:
        """Without the hooks, a note goes to another folder, so that it leaves gitmem nothing to catch up on."""
        day = date(2026, 1, 1) + timedelta(days=next(self.serial))
        path = f"memory/{day}.md" if note and hooks else f"other/{day}.txt"
        (self.root / path).parent.mkdir(exist_ok=True)
        (self.root / path).write_text(self.writer.log(day, 3, self.subjects))
        self.time("git", "add", path)
        return self.time("git", *([] if hooks else ["-c", f"core.hooksPath={os.devnull}"]), "commit", "-qm", path)

    def commit_lines(self) -> float:
        """Three more lines in the newest note, one of them with a label."""
        path = max(self.root.glob("memory/2*"))
        lines = self.writer.log(date.today(), 1, self.subjects).split("\n")
        added = [line for line in lines if line.startswith("- ") and len(line) > 40][-3:]
        with path.open("a") as note:
            note.write("".join(line + "\n" for line in added))
        self.time("git", "add", str(path))
        return self.time("git", "commit", "-qm", "More")


def medians(runs: int, **samples: Sample) -> dict[str, float]:
    """Taken in turns, in a new order each round, so that a busy moment of the machine slows all of them alike."""
    order = random.Random(1)
    rounds = [{name: samples[name]() for name in order.sample([*samples], len(samples))} for _ in range(runs + 1)][1:]
    return {name: round(statistics.median(taken[name] for taken in rounds), 1) for name in samples}


def measure(bench: Bench, runs: int) -> dict[str, float]:
    found = medians(
        runs,
        baseline_ms=lambda: bench.time(sys.executable, "-c", "import click, tantivy"),
        search_ms=bench.search,
        search_with_full_check_ms=bench.search_with_check,
        log_ms=bench.log,
        log_by_words_ms=lambda: bench.time("gitmem", "log", bench.writer.words(3)),
        log_without_subject_ms=lambda: bench.time("gitmem", "log"),
    )
    found["search_peak_mb"] = round(bench.peak_megabytes("gitmem", "search", "the deploy review of the server"), 1)
    found |= medians(
        runs,
        baseline_again_ms=lambda: bench.time(sys.executable, "-c", "import click, tantivy"),
        plain_note_commit_ms=lambda: bench.commit(note=True, hooks=False),
        note_commit_ms=lambda: bench.commit(note=True, hooks=True),
        search_after_commit_ms=bench.search_after_commit,
    )
    found |= medians(
        3 * runs,
        plain_other_commit_ms=lambda: bench.commit(note=False, hooks=False),
        other_commit_ms=lambda: bench.commit(note=False, hooks=True),
    )
    for name in ("search", "search_with_full_check"):
        found[f"{name}_ratio"] = round(found[f"{name}_ms"] / found["baseline_ms"], 2)
    found["search_after_commit_ratio"] = round(found["search_after_commit_ms"] / found.pop("baseline_again_ms"), 2)
    for name in ("note_commit", "other_commit"):
        found[f"{name}_added_ms"] = round(found[f"{name}_ms"] - found[f"plain_{name}_ms"], 1)
    return found


def measure_vectors(bench: Bench, runs: int) -> dict[str, float]:
    """The first run fetches the models and embeds the whole workspace, which is not timed."""

    def query(*options: str) -> Sample:
        return lambda: bench.time("gitmem", *options, "--json", "what did we decide on " + bench.writer.words(4))

    bench.time("gitmem", "embed")
    found = medians(
        runs,
        vsearch_ms=query("vsearch"),
        query_without_reranking_ms=query("query", "--no-rerank"),
        query_ms=query("query"),
        query_with_a_date_ms=query("query", "in March"),
        search_beside_them_ms=bench.search,
    )
    found["query_peak_mb"] = round(bench.peak_megabytes("gitmem", "query", "the deploy review of the server"), 1)
    for name, write in (("made_up", bench.writer.note), ("english", bench.writer.log)):
        with tempfile.TemporaryDirectory() as folder:
            year = Bench(Path(folder), bench.env, 1_000)
            year.time("gitmem", "init")
            for day in (date(2025, 1, 1) + timedelta(days=n) for n in range(365)):
                # The English lines recur, so each gets a mark that makes it a text of its own.
                text = re.sub(r"(?m)(?<=\w)$", f" {day:%j}" if name == "english" else "", write(day, 3, 250))
                (year.root / f"memory/{day}.md").write_text(text)
            found[f"embed_{name}_year_s"] = round(year.time("gitmem", "embed") / 1000, 1)
    return found


def arguments(description: str, vectors: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--notes", type=int, default=3650)
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=21, help="of each command")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the workspace here, or use the one that is")
    parser.add_argument("--vectors", action="store_true", help=vectors)
    return parser


def report(args: argparse.Namespace, work: Callable[[Bench], dict[str, Any]]) -> None:
    with tempfile.TemporaryDirectory() as home:
        root, env = args.keep or Path(home) / "workspace", corpus.environment(Path(home))
        if not root.exists():
            print("Building the workspace...", file=sys.stderr)
            corpus.build(root, args.notes, args.entries, env)
        status = json.loads(subprocess.check_output(["gitmem", "status", "--json"], cwd=root, env=env))
        size = {"notes": status["notes"], "entries": status["entries"]}
        print(json.dumps(size | work(Bench(root, env, args.entries)), indent=2))


def main() -> None:
    args = arguments(__doc__, "time `query`, `vsearch` and `embed` instead").parse_args()
    report(args, lambda bench: (measure_vectors if args.vectors else measure)(bench, args.runs))


if __name__ == "__main__":
    main()
