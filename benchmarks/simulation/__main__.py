"""From `benchmarks/`: `python -m simulation [--steps N] [--seed N...] [--keep FOLDER]`. Prints a JSON line a seed."""

import argparse
import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from simulation import invariants
from simulation.clone import Violation
from simulation.world import World

GITCONFIG = "[user]\nname = Simulation\nemail = simulation@example.org\n[gc]\nauto = 0\n"


def run(folder: Path, seed: int, steps: int) -> dict[str, object]:
    folder.mkdir(parents=True)
    start, world = time.monotonic(), World(folder, seed)
    try:
        for done in range(1, steps + 1):
            world.step()
            if sys.stderr.isatty():
                print(f"step {done:,} of {steps:,}", end="\r", file=sys.stderr)
        world.settle()
        broken = invariants.broken(world.clones, world.remote, world.truth)
    except Violation as violation:
        broken = {f"step {world.number}": [str(violation)]}
    return {
        "seed": seed,
        "steps": world.number,
        "broken": broken,
        "seconds": round(time.monotonic() - start),
        "commits": int(world.remote.git("rev-list", "--count", "HEAD")),
        "entries": len(world.clones[0].paths("bank/entries")),
        "counts": dict(sorted(world.counts.items())),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--seed", type=int, nargs="+", default=[1])
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the clones")
    args, failed = parser.parse_args(), False
    with TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "MEMORY_", "OPENAI_"))]:
            del os.environ[name]
        os.environ.update(HOME=home, GIT_CONFIG_NOSYSTEM="1")
        Path(home, ".gitconfig").write_text(GITCONFIG)
        for seed in args.seed:
            result = run((args.keep or Path(home)).resolve() / f"seed-{seed}", seed, args.steps)
            print(json.dumps(result), flush=True)
            failed |= bool(result["broken"])
    sys.exit(failed)


if __name__ == "__main__":
    main()
