"""A few seeded runs of the harness that benchmarks/crashes.py runs at length."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from crashing import Scene
from disks import needs_mounts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc and inotify")


@pytest.mark.parametrize("work", ["commit -a", "consolidate", "reindex"])
def test_a_kill_loses_nothing(tmp_path, work):
    Scene(tmp_path / "scene", work, 4, dict(os.environ)).crash(seed=3)


@needs_mounts
def test_a_disk_that_fills_up_during_a_commit_loses_nothing():
    script = Path(__file__).parent.parent / "benchmarks/crashes.py"
    options = ["--full-disk", "--work", "commit", "--runs", "1"]
    done = subprocess.run([sys.executable, script, *options], capture_output=True, text=True)
    assert done.returncode == 0 and "| commit | 1 |" in done.stdout, done.stderr
