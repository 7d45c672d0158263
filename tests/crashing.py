"""Kill -9, or a full disk, at a random point of real work. What follows is held against an undisturbed run.

The tests make a few runs, and benchmarks/crashes.py many. It needs Linux, for /proc and inotify.
"""

import json
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from inotify_simple import INotify, flags

NOTED = "Decision(topic:0): Noted by the command."
WORK = {
    "commit": ("git", "commit", "-qm", "Notes"),
    "commit -a": ("git", "commit", "-qam", "Notes"),
    "commit PATH": ("git", "commit", "-qm", "Notes", "memory"),
    "note": ("gitmem", "note", NOTED),
    "consolidate": ("gitmem", "consolidate", "--apply"),
    "reindex": ("gitmem", "reindex"),
}
# As a power cut or a container's end, as a timeout of an agent's shell, and as the kernel when memory runs out.
VICTIMS = ("all", "group", "one")
SUBJECTS = 7
SMALL_DISK_BYTES = 64 << 20
_CHANGES = flags.CREATE | flags.CLOSE_WRITE | flags.MOVED_TO | flags.DELETE


@dataclass
class Outcome:
    landed: bool  # HEAD had moved by the time that all was quiet
    lock: str | None  # if a lock of git's was left, who removed it: "gitmem", or for lack of proof a "hand"


class Scene:
    """A workspace on the brink of some work, and what comes of that work when it is left alone."""

    def __init__(self, folder, work, notes, env):
        self.work, self.env = work, env
        self.template, self.root = folder / "template", folder / "run"
        self.root.mkdir(parents=True)
        self._prepare(notes)
        self.before, self.head = self._files(), self._head()
        self.root.rename(self.template)

        self._reset()
        with self._watcher() as watcher:
            start, room = time.monotonic(), shutil.disk_usage(self.root).free
            self._run(*WORK[work])
            self.seconds, self.changes = time.monotonic() - start, len(watcher.read(timeout=0))
        self.needs = max(0, room - shutil.disk_usage(self.root).free) * 2 + 100_000
        self.after, self.answer = self._files(), self._answer()
        self.final = self._finish()

    def crash(self, seed):
        """Raises AssertionError for whatever is lost, half-written or in the way."""
        chance = random.Random(seed)
        self._reset()
        while not self._kill(chance):  # it may be over before its point comes
            self._reset()
        return self._check(chance)

    def starve(self, seed):
        """Likewise. It fills the disk that the scene is on, which must be a small one of its own."""
        chance, filler = random.Random(seed), self.root.with_name("filler")
        assert shutil.disk_usage(self.template).total <= SMALL_DISK_BYTES
        most = self.needs
        while True:
            self._reset()
            self._run("gitmem", "list")  # a copy has other times, which the index would have to note
            room = chance.randint(0, most)
            with open(filler, "wb") as stream:
                os.posix_fallocate(stream.fileno(), 0, max(1, shutil.disk_usage(self.root).free - room))
            done = subprocess.run(WORK[self.work], cwd=self.root, env=self.env, capture_output=True, text=True)
            filler.unlink()
            assert "unexpected" not in done.stderr and "Traceback" not in done.stderr, done.stderr
            assert "rebuilding" not in done.stderr and "damaged" not in done.stderr, done.stderr
            if done.returncode or re.search("(?i)space|full|failed|cannot", done.stderr):
                return self._check(chance)
            assert room, "it did not notice that the disk was full"
            most = room

    def _check(self, chance):
        landed = self._head() != self.head

        found = self._files()
        for path in {*found, *self.before, *self.after}:
            if path.startswith("bank/ledger/") and path not in self.before:  # one that is cut short is damaged, below
                continue
            assert found.get(path) in (self.before.get(path), self.after.get(path)), f"{path} is neither old nor new"
        if chance.random() < 0.6:
            answer = self._answer()
            is_whole = (landed and not self._status()["pending"]) or self.work == "reindex"
            assert answer == self.answer or (answer and not is_whole), f"search found {answer}"
        lock = self._unlock()
        self._repeat(chance)
        final = self._finish()
        differing = sorted(path for path in {*final, *self.final} if final.get(path) != self.final.get(path))
        assert not differing, f"these differ from an undisturbed run: {differing}"
        return Outcome(landed, lock)

    def _prepare(self, notes):
        days = [date(2026, 1, 1) - timedelta(days=notes - n) for n in range(notes + 1)]

        def write(n, word):
            (self.root / "memory").mkdir(exist_ok=True)
            with open(self.root / f"memory/{days[n]}.md", "a") as note:
                note.write(f"- Decision(topic:{n % SUBJECTS}): Take the {word} road number {n}.\n")
                note.write(f"- Lesson: The {word} bridge {n} is closed in winter.\n- went for lunch, day {n}\n")

        for n in range(notes):
            write(n, "old")
        self._run("git", "init", "-q", "-b", "main")
        self._run("git", "add", ".")
        self._run("git", "commit", "-qm", "Old notes")
        self._run("gitmem", "init")
        self._run("gitmem", "search", "old bridge")
        self.counts = self._counts()
        assert self.counts
        if self.work not in ("note", "reindex"):
            write(notes - 1, "later")
            write(notes, "new")
            self._run("git", "add", "memory" if self.work == "commit" else f"memory/{days[-1]}.md")
        if self.work == "consolidate":
            self._run("git", "commit", "-qam", "Pending", "--no-verify")
        if self.work in ("note", "consolidate", "commit PATH"):
            (self.root / "app.py").write_text("print('staged by the user')\n")
            self._run("git", "add", "app.py")

    def _reset(self):
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(self.template, self.root, symlinks=True)

    def _kill(self, chance):
        """Half of the points are times. Those fall mostly into imports, so the others follow a change to a file."""
        victims, by_time = chance.choice(VICTIMS), chance.random() < 0.5
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with (
            self._watcher() as watcher,
            subprocess.Popen(WORK[self.work], cwd=self.root, env=self.env, start_new_session=True, **quiet) as process,
        ):
            if by_time:
                time.sleep(chance.uniform(0, self.seconds))
            else:
                left = chance.randint(1, self.changes)
                while left > 0 and _is_alive(process.pid):
                    left -= len(watcher.read(timeout=20))
            was_running = _is_alive(process.pid)
            if victims == "one":
                with suppress(ProcessLookupError, IndexError):
                    os.kill(chance.choice(_session(process.pid)), signal.SIGKILL)
            elif was_running:
                os.killpg(process.pid, signal.SIGKILL)
                for pid in _session(process.pid) if victims == "all" else []:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            end = time.monotonic() + 60 + 10 * self.seconds
            while (left_over := _session(process.pid)) and time.monotonic() < end:
                time.sleep(0.01)
            for pid in left_over:
                os.kill(pid, signal.SIGKILL)
            assert not left_over, "a process outlived the work"
        return was_running

    def _unlock(self):
        """git itself stops at its own lock. gitmem removes one that it can prove to be dead."""

        def locks():
            names = ("index.lock", "HEAD.lock", "refs/heads/main.lock")
            return [name for name in names if (self.root / ".git" / name).exists()]

        if not locks():
            return None
        for _ in range(2):
            self._run("gitmem", "status")
            if not locks():
                return "gitmem"
            time.sleep(1.1)  # until then, a lock without a journal may be a library's
        for name in locks():
            assert name in self._run("gitmem", "doctor")
            (self.root / ".git" / name).unlink()
        return "hand"

    def _repeat(self, chance):
        """What someone would do who does not know how far it got."""
        if self.work == "note" and any(NOTED.encode() in data for data in self._files("memory").values()):
            self._run("git", "add", "memory")
            self._run("git", "commit", "-qm", "Notes", "memory", ok=(0, 1))
            return
        if self.work in ("commit", "commit -a") and chance.random() < 0.5:
            self._run("git", "add", "-A")
        if self.work != "reindex":
            self._run(*WORK[self.work], ok=(0, 1) if self.work.startswith("commit") else (0,))  # 1: nothing to commit

    def _finish(self):
        """The files without the ledger, which rightly depends on how the work was divided into commits."""
        self._run("gitmem", "consolidate", "--apply")
        expected = ["A  app.py"] if "app.py" in self.before else []
        assert (status := self._run("git", "status", "--porcelain").splitlines()) == expected, status
        report = json.loads(self._run("gitmem", "doctor", "--json"))
        assert report["ok"], [check for check in report["checks"] if check["problems"]]
        self._run("git", "fsck", "--no-dangling")
        counts = self._counts()
        assert all(counts.get(key, 0) >= number for key, number in self.counts.items()), "access counts are lost"
        found = {path: data for path, data in self._files().items() if not path.startswith("bank/ledger/")}
        return found | {"what search finds": self._answer()}

    def _answer(self):
        hits = json.loads(self._run("gitmem", "search", "--subject", "topic", "-n", "50", "--json", "take noted"))
        return sorted((hit["subject"], hit["text"]) for hit in hits)

    def _status(self):
        return json.loads(self._run("gitmem", "status", "--json"))

    def _counts(self):
        with closing(sqlite3.connect(self.root / ".memory/access.sqlite")) as db:
            return dict(db.execute("SELECT entry_key, access_count FROM access_metrics"))

    def _head(self):
        return self._run("git", "rev-parse", "HEAD")

    def _files(self, folder=""):
        found = {}
        for parent, folders, names in os.walk(self.root / folder):
            folders[:] = [name for name in folders if name not in (".git", ".memory")]
            found |= {os.path.relpath(f"{parent}/{n}", self.root): Path(parent, n).read_bytes() for n in names}
        return found

    def _watcher(self):
        watcher = INotify()
        for folder, _, _ in os.walk(self.root):
            if ".git/objects" not in folder:
                watcher.add_watch(folder, _CHANGES)
        return watcher

    def _run(self, *command, ok=(0,)):
        done = subprocess.run(command, cwd=self.root, env=self.env, input="", capture_output=True, text=True)
        said = f"`{' '.join(command)}` gave {done.returncode}: {done.stdout}{done.stderr}"
        assert done.returncode in ok and "unexpected" not in done.stderr, said
        return done.stdout


def _state(pid):
    """A process's state and session."""
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        return fields[0], int(fields[3])
    return b"X", 0


def _is_alive(pid):
    return _state(pid)[0] not in b"ZX"


def _session(leader):
    """The living processes of a session that was started here, whose leader is not reaped yet."""
    states = ((int(name), *_state(name)) for name in os.listdir("/proc") if name.isdecimal())
    return [pid for pid, state, session in states if session == leader and state not in b"ZX"]
