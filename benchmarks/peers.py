"""Times gitmem beside QMD and ripgrep, in workspaces of several sizes. It needs Linux, and all three on PATH."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import corpus
from speed import Bench, Sample, medians

ENTRIES_A_NOTE = 100_000 / 36_500
Figures = dict[str, float]


def megabytes_of(pid: int | str) -> float:
    """Resident, with all of the processes that it has started."""
    with suppress(OSError):
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = sum(megabytes_of(child) for file in lists for child in file.read_text().split())
        return children + int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
    return 0


def watched(bench: Bench, *command: str) -> tuple[float, float]:
    """Seconds, and the peak in megabytes."""
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(command, cwd=bench.root, env=bench.env, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            peak = max(peak, megabytes_of(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return round(time.perf_counter() - start, 1), round(peak)


def prepare(folder: Path, notes: int) -> tuple[Bench, Figures]:
    """The first `init` is timed on the way. A workspace that was kept keeps that figure."""
    (folder / "home").mkdir(parents=True, exist_ok=True)
    env = corpus.environment(folder / "home")
    env |= {f"XDG_{name}_HOME": str(folder / "home" / name.lower()) for name in ("CACHE", "CONFIG")}
    root, kept, entries = folder / "workspace", folder / "init.json", round(notes * ENTRIES_A_NOTE)
    env["PWD"] = str(root)  # which QMD takes for the current folder
    if not kept.exists():
        shutil.rmtree(root, ignore_errors=True)
        corpus.write_notes(root, notes, entries, env)
        seconds, peak = watched(Bench(root, env, entries), "gitmem", "init")
        corpus.replay(root, env)
        sizes = {"notes_mb": "memory", "bank_mb": "bank", "git_mb": ".git"}
        found = {name: size_of(root / part) for name, part in sizes.items()}
        kept.write_text(json.dumps({"init_s": seconds, "init_peak_mb": peak} | found))
    return Bench(root, env, entries), json.loads(kept.read_text())


def size_of(folder: Path) -> float:
    return round(sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6, 1)


def rebuild(bench: Bench, runs: int) -> Figures:
    """Both start from nothing."""
    ours, theirs, stores = [], [], [Path(bench.env[f"XDG_{name}_HOME"], "qmd") for name in ("CACHE", "CONFIG")]
    for _ in range(runs):
        for store in (*stores, bench.root / ".memory"):
            shutil.rmtree(store, ignore_errors=True)
        ours.append(watched(bench, "gitmem", "reindex"))
        theirs.append(watched(bench, "qmd", "collection", "add", "memory", "--name", "memory"))
    found = {"caches_mb": size_of(bench.root / ".memory"), "qmd_index_mb": size_of(stores[0])}
    for name, taken in (("reindex", ours), ("qmd_index", theirs)):
        found[f"{name}_s"], found[f"{name}_peak_mb"] = map(statistics.median, zip(*taken, strict=True))
    status = json.loads(subprocess.check_output(["gitmem", "status", "--json"], cwd=bench.root, env=bench.env))
    return found | {"entries": status["entries"]}


def reading(bench: Bench) -> dict[str, Sample]:
    def ripgrep() -> float:
        words = [f"--regexp={word}" for word in bench.writer.question().split()]
        return bench.time("rg", "--ignore-case", "--word-regexp", "--files-with-matches", *words, "memory")

    return {
        "search_ms": lambda: bench.time("gitmem", "search", "--json", "-n", "10", bench.writer.question()),
        "qmd_search_ms": lambda: bench.time("qmd", "search", "--json", "-n", "10", bench.writer.question()),
        "ripgrep_ms": ripgrep,
        "log_ms": bench.log,
    }


def writing(bench: Bench) -> dict[str, Sample]:
    def qmd_update() -> float:
        bench.time("qmd", "update")
        bench.commit_lines()
        return bench.time("qmd", "update")

    return {
        "plain_commit_ms": lambda: bench.commit(note=True, hooks=False),
        "note_commit_ms": lambda: bench.commit(note=True, hooks=True),
        "lines_commit_ms": bench.commit_lines,
        "qmd_update_ms": qmd_update,
    }


def afterwards(bench: Bench) -> dict[str, Sample]:
    return {"search_with_check_ms": bench.search_with_check, "search_after_commit_ms": bench.search_after_commit}


def ratios(found: dict[int, Figures]) -> Figures:
    """How many times quicker gitmem is than QMD at the middle size, and how many times slower at the largest."""
    middle, large = (found[size] for size in sorted(found)[-2:])
    result = {"search_quicker": middle["qmd_search_ms"] / middle["search_ms"]}
    result["reindex_quicker"] = middle["qmd_index_s"] / middle["reindex_s"]
    for name in ("note_commit", "lines_commit"):
        result[f"{name}_quicker"] = middle["qmd_update_ms"] / (middle[f"{name}_ms"] - middle["plain_commit_ms"])
        result[f"large_{name}_to_plain"] = large[f"{name}_ms"] / large["plain_commit_ms"]
    for name in ("search_ms", "log_ms", "search_with_check_ms", "search_after_commit_ms", "reindex_s", "init_s"):
        result[f"{name.rpartition('_')[0]}_slower"] = large[name] / middle[name]
    return {name: round(ratio, 2) for name, ratio in result.items()}


def measure(folder: Path, sizes: list[int], runs: int) -> dict[int, Figures]:
    benches, found = {}, {}
    for size in sizes:
        print(f"Building and indexing {size:,} notes...", file=sys.stderr)
        benches[size], found[size] = prepare(folder / str(size), size)
        found[size] |= rebuild(benches[size], 3 if size <= 5_000 else 1)
    # All sizes take turns, so that a change in the machine's speed does not pass for a difference between them.
    for samples, times in ((reading, 2 * runs + 1), (writing, runs), (afterwards, runs)):
        print(f"Timing: {samples.__name__}...", file=sys.stderr)
        named = {f"{size} {name}": sample for size in sizes for name, sample in samples(benches[size]).items()}
        for key, median in medians(times, **named).items():
            found[int(key.split()[0])][key.split()[1]] = median
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, nargs="+", default=[365, 3_650, 36_500])
    parser.add_argument("--runs", type=int, default=11, help="of each command")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the workspaces here, or use those that are")
    args = parser.parse_args()
    if missing := [name for name in ("gitmem", "qmd", "rg") if not shutil.which(name)]:
        sys.exit(f"not on PATH: {', '.join(missing)}; see docs/benchmarks.md")
    with tempfile.TemporaryDirectory() as scratch:
        found = measure((args.keep or Path(scratch)).resolve(), args.notes, args.runs)
    print(json.dumps({"notes": found} | ({"ratios": ratios(found)} if len(found) > 1 else {}), indent=2))


if __name__ == "__main__":
    main()
