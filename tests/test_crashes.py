"""A few seeded runs of the harness that benchmarks/crashes.py runs at length."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from crashing import Scene
from disks import needs_mounts

from gitmem.git import commits, journal
from gitmem.git import repo as git_repo
from gitmem.store import landing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc and inotify")


@pytest.mark.parametrize("work", ["commit -a", "consolidate", "reindex"])
def test_a_kill_loses_nothing(tmp_path, work):
    Scene(tmp_path / "scene", work, 4, dict(os.environ)).crash(seed=3)


def test_a_git_that_dies_in_the_middle_of_an_object_leaves_no_part_of_a_file(ws, monkeypatch):
    def size_and_kill(reader, name):
        size = size_of(reader, name)
        if size and size > 1_000_000:  # more than the pipe holds
            os.kill(reader._pid, signal.SIGKILL)
        return size

    size_of, text = git_repo._size, b"walrus\n" * 300_000
    with git_repo.Repo(ws.root) as repo:
        changes = [git_repo.Change("bank/large.md", None, repo.write([text])[0])]
        new = commits.build(repo, repo.head(), changes, commits.new_draft(repo, repo.head(), "Large", {}))
        with monkeypatch.context() as patch:
            patch.setattr(git_repo, "_size", size_and_kill)
            landing.advance(repo, journal.begun(repo.head(), changes), new, "test", {}, ws.warnings.append)
            with pytest.raises(git_repo.GitError, match="could not read object"):
                list(repo.read_ahead([changes[0].after]))
    assert "the next command tries again" in ws.warnings[-1] and not (ws.root / "bank/large.md").exists()
    ws.gitmem("status")
    assert (ws.read("bank/large.md"), ws.status()) == (text.decode(), [])


@needs_mounts
def test_a_disk_that_fills_up_during_a_commit_loses_nothing():
    script = Path(__file__).parent.parent / "benchmarks/crashes.py"
    options = ["--full-disk", "--work", "commit", "--runs", "1"]
    done = subprocess.run([sys.executable, script, *options], capture_output=True, text=True)
    assert done.returncode == 0 and "| commit | 1 |" in done.stdout, done.stderr
