"""A small disk of a test's own, which can be filled or made read-only, for root too."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import Place

_CAN_MOUNT = shutil.which("unshare") and not subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode
needs_mounts = pytest.mark.skipif(not _CAN_MOUNT, reason="this system gives a user no mounts of their own")


class Disk(Place):
    """It is mounted only for the commands that run here. The test itself reaches its files through /proc."""

    def __init__(self, holder, folder):
        super().__init__(Path(f"/proc/{holder}/root{folder}"))
        self.folder = folder
        self._enter = ("nsenter", f"--target={holder}", "--user", "--mount", "--preserve-credentials")

    def run(self, *command, **options):
        return super().run(*self._enter, "env", "-C", self.folder, *command, **options)

    def make_read_only(self):
        self.run("mount", "-o", "remount,bind,ro", self.folder)

    @contextmanager
    def full(self):
        with open(filler := self.root / ".git/filler", "wb") as stream:
            os.posix_fallocate(stream.fileno(), 0, shutil.disk_usage(self.root).free)
        yield
        filler.unlink()


@contextmanager
def mounted(folder):
    folder.mkdir()
    script = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo ready && exec cat'
    pipe = subprocess.PIPE
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script, folder], stdin=pipe, stdout=pipe) as holder:
        assert holder.stdout.readline() == b"ready\n"
        yield Disk(holder.pid, folder)
