"""Kill -9 at random points in commits, consolidations and reindexing, and check what is left. See docs/faults.md."""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from corpus import environment

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from crashing import SMALL_DISK_BYTES, Scene

SHARES = {"commit": 3, "commit -a": 2, "commit PATH": 2, "note": 3, "consolidate": 6, "reindex": 4}
NOTES = {"reindex": 220}  # enough for it to start workers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", action="append", choices=SHARES, help="only this; may be repeated")
    parser.add_argument("--full-disk", action="store_true", help="instead of a kill, a small disk runs out of room")
    parser.add_argument("--mounted", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.full_disk and not args.mounted:
        with tempfile.TemporaryDirectory() as disk:  # the mount is seen only by the child, and ends with it
            script = f'mount -t tmpfs -o size={SMALL_DISK_BYTES} tmpfs "$0" && exec "$@" --mounted "$0"'
            sys.exit(subprocess.call(["unshare", "-rm", "sh", "-c", script, disk, sys.executable, *sys.argv]))
    shares = {work: SHARES[work] for work in args.work or SHARES}
    print("| work | runs | after HEAD moved | left a lock of git's | removed by hand | failed |")
    print("|---|---|---|---|---|---|")
    failures = 0
    for work, share in shares.items():
        runs, tally = round(args.runs * share / sum(shares.values())), Counter[str]()
        with tempfile.TemporaryDirectory(dir=args.mounted) as folder:
            # One disk for all, so that there is no spare folder to turn to.
            env = environment(Path(folder)) | dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"), folder)
            scene = Scene(Path(folder), work, NOTES.get(work, 20), env)
            for seed in range(args.seed, args.seed + runs):
                if sys.stderr.isatty():
                    print(f"\r{work}: {seed - args.seed} of {runs}\x1b[K\r", end="", file=sys.stderr)
                try:
                    outcome = (scene.starve if args.full_disk else scene.crash)(f"{work} {seed}")
                    tally.update(landed=outcome.landed, lock=bool(outcome.lock), aided=outcome.lock == "hand")
                except AssertionError as error:
                    tally.update(failed=1)
                    print(f"{work}, seed {seed}: {error}", file=sys.stderr)
        failures += tally["failed"]
        figures = " | ".join(str(int(tally[name])) for name in ("landed", "lock", "aided", "failed"))
        print(f"| {work} | {runs} | {figures} |", flush=True)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
