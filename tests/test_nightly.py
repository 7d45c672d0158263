"""The jobs that `gitmem schedule` prints, and the log of runs."""

import json
import re
import shutil
import sys
from datetime import date, datetime, timedelta
from itertools import pairwise

import pytest

from gitmem import GitmemError
from gitmem.ops import schedule
from gitmem.store import runs
from gitmem.store.workspace import Listener, Workspace

BARE = {"PATH": "/usr/bin:/bin"}


def opened(place):
    return Workspace(place.root, Listener(place.warnings.append))


@pytest.fixture
def odd(at):
    """A workspace with a pending note, in a folder whose name means something to every scheduler."""
    place = at("""it's "100%" $HOME \\% \\\\ `x` @NAME@ é""")
    place.init()
    place.day(1, "Fact: one", args=["--no-verify"])
    return place


def test_the_cron_line_runs(odd, at):
    (line,) = [line for line in odd.gitmem("schedule", "cron").stdout.splitlines() if not line.startswith("#")]
    command = line.split(" ", 5)[5]
    assert "%" not in re.sub(r"\\.", "", command)
    as_debian_reads_it = re.sub(r"\\(.)", lambda m: m[1] if m[1] in "%\\" else m[0], command)
    assert as_debian_reads_it == command.replace("\\%", "%")
    assert at("home").run("sh", "-c", as_debian_reads_it, env=BARE).stdout == ""
    assert odd.states() == [("one", "active")]


def test_the_systemd_units(odd, at):
    text = odd.gitmem("schedule", "systemd").stdout
    quoted = r"""/it's \"100%%\" $$HOME \\%% \\\\ `x` @NAME@ é" consolidate --apply"""
    assert re.search(r"(?m)^ExecStart=\S+ -C \"/.*" + re.escape(quoted) + "$", text)
    units = at("units")
    names = [units.write(*unit) for unit in re.findall(r"(?s)# Save as \S+/(\S+)\n(.*?)(?=# Save as|$)", text)]
    assert names[1] == names[0].replace(".service", ".timer") and f"--now {names[1]}" in text
    if shutil.which("systemd-analyze"):
        said = units.run("systemd-analyze", "verify", *(f"./{name}" for name in names))
        assert "gitmem-" not in said.stderr


def test_the_openclaw_jobs_run(odd, at):
    home = at("home")
    home.write("bin/openclaw", f"#!{sys.executable}\nimport json, sys\nprint(json.dumps(sys.argv[1:]))\n", True)
    script = odd.gitmem("schedule", "openclaw").stdout
    printed = home.run("/bin/sh", "-ec", script, env={"PATH": str(home.root / "bin")}).stdout
    summary, nightly = (dict(pairwise(args)) for args in map(json.loads, printed.splitlines()))
    assert (summary["--cron"], nightly["--cron"]) == ("45 23 * * *", "30 3 * * *")
    home.run("sh", "-c", summary["--system-event"].partition("commits it: ")[2], stdin="Fact: two\n", env=BARE)
    home.run(*json.loads(nightly["--command-argv"]), env=BARE)
    assert odd.states() == [("one", "active"), ("two", "active")]


def test_a_job_finds_a_gitmem_and_a_git_in_unusual_places(ws, at, monkeypatch):
    folder = at("tools").root
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(schedule, "_SYSTEM_PATH", "/nonexistent")
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    assert f"env PATH={folder}:/nonexistent {folder}/python -P -m gitmem -C " in schedule.render(opened(ws), "cron")


def test_an_unknown_scheduler_is_refused(ws):
    assert ws.gitmem("schedule", "launchd", ok=False).returncode == 2
    with pytest.raises(GitmemError, match="one of cron"):
        schedule.render(opened(ws), "launchd")


def test_runs_are_logged_without_secrets_and_old_logs_go(ws):
    shutil.rmtree(ws.root / ".memory/logs", ignore_errors=True)
    workspace = opened(ws)
    runs.record(workspace, "cannot reach\nhttps://ana:hunter2x9@example.org/x", ok=False)
    assert runs.last_success(workspace) is None
    kept, old = (ws.write(f".memory/logs/{date.today() - timedelta(days=n)}.log", "x\n") for n in (14, 15))
    runs.record(workspace, "learned 1", ok=True)
    log, time = f".memory/logs/{date.today()}.log", runs.last_success(workspace)
    first, second = ws.read(log).splitlines()
    assert " failed cannot reach https://" in first and "hunter2x9" not in first
    assert second == f"{time} ok learned 1" and datetime.fromisoformat(time).tzinfo
    assert [(ws.root / path).exists() for path in (kept, old)] == [True, False]
    (ws.root / log).rename(ws.root / old)
    runs.record(workspace, "broken", ok=False)
    assert (runs.last_success(workspace), (ws.root / old).exists(), ws.status()) == (time, False, [])


def test_a_log_that_cannot_be_written_is_only_a_warning(ws):
    shutil.rmtree(ws.root / ".memory/logs", ignore_errors=True)
    ws.write(".memory/logs", "a file")
    runs.record(opened(ws), "learned 1", ok=True)
    assert "not in .memory/logs" in ws.warnings[-1] and runs.last_success(opened(ws)) is None
