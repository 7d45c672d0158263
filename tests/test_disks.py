"""A full disk, and a workspace that cannot be written."""

import os
import sqlite3
from contextlib import closing

import pytest
from disks import mounted, needs_mounts

OLD, NEW = "The port is 5432.", "The port is 5433."


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with mounted(tmp_path / "disk") as place:
        place.gitmem("init")
        place.day(1, f"Fact(db:port): {OLD}")
        place.gitmem("search", "port")
        yield place


def answers(place, query, **options):
    return [hit["text"] for hit in place.json("search", query, **options)]


def caches(place):
    return {file.name: file.read_bytes() for file in (place.root / ".memory").glob("*.sqlite")}


@needs_mounts
def test_a_full_disk_is_not_taken_for_damage(disk):
    disk.write("memory/2026-01-02.md", "- the zebra is not indexed yet\n")
    one_disk = dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME"), str(disk.folder / ".git"))
    before, head = caches(disk), disk.head()
    with disk.full():
        assert answers(disk, "zebra") == ["- the zebra is not indexed yet"]  # from a spare folder
        done = disk.gitmem("search", "port")
        assert OLD in done.stdout and "access counts are not available" in done.stderr
        done = disk.gitmem("search", "zebra", env=one_disk, ok=False)
        assert "no space left" in done.stderr and not done.stdout
        assert "the disk is full" in disk.gitmem("doctor").stdout
        assert "No space left" in disk.gitmem("note", "Fact: one more", ok=False).stderr
        assert caches(disk) == before
    assert (disk.head(), disk.status()) == (head, ["?? memory/2026-01-02.md"])
    disk.gitmem("note", "Fact: one more")
    done = disk.gitmem("search", "zebra more")
    assert "zebra" in done.stdout and "one more" in done.stdout and not done.stderr


@needs_mounts
def test_a_read_only_mount_answers_from_a_stale_index(disk):
    disk.day(2, f"Fact(db:port): {NEW}")
    disk.make_read_only()
    assert "Read-only file system" in disk.run("touch", "x", ok=False).stderr
    done = disk.gitmem("search", "port")
    assert NEW in done.stdout and OLD not in done.stdout and not done.stderr
    assert [entry["status"] for entry in disk.json("log", "db")] == ["superseded", "active"]
    assert disk.json("status")["ok"]
    assert "is read-only, so nothing was written" in disk.gitmem("note", "x", ok=False).stderr


def test_a_folder_without_write_permission_answers_with_no_index_and_no_home(ws, private_home, tmp_path):
    ws.day(1, f"Fact(db:port): {OLD}")
    ws.day(2, f"Fact(db:port): {NEW}")
    entry = ws.entry(NEW)
    ws.run("rm", "-r", ".memory")
    (temporary := tmp_path / "tmp").mkdir()
    user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []

    def run(*command, **options):
        return ws.run(*user, *command, env={"TMPDIR": str(temporary)}, **options)

    ws.run("chmod", "-R", "a-w", ".", private_home)
    try:
        run("touch", "x", ok=False)
        for command in (["search", "port"], ["log", "db"], ["show", entry.id], ["brief"]):
            done = run("gitmem", *command)
            assert NEW in done.stdout and not done.stderr
        assert OLD in run("gitmem", "search", "port", "--at", "HEAD~").stdout
        assert "read-only" in run("gitmem", "doctor").stdout
        assert "read-only" in run("gitmem", "reindex", ok=False).stderr
    finally:
        ws.run("chmod", "-R", "u+w", ".", private_home)
    (spares,) = temporary.iterdir()
    assert spares.stat().st_mode & 0o077 == 0 and any(spares.iterdir()) and not (ws.root / ".memory").exists()
    run("gitmem", "reindex")
    assert not any(spares.iterdir())


def test_a_busy_access_table_is_not_set_aside(ws, monkeypatch):
    ws.day(1, f"Fact(db:port): {OLD}")
    ws.found("port", count_access=True)
    monkeypatch.setattr("gitmem.store.access.WAIT_SECONDS", 0)
    with closing(sqlite3.connect(ws.root / ".memory/access.sqlite")) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert ws.found("port", count_access=True) == [OLD]
    assert "locked" in ws.warnings[-1] and not list(ws.root.glob(".memory/*damaged*"))


@needs_mounts
def test_vectors_outlast_a_full_disk_and_serve_on_a_read_only_one(disk, endpoint):
    disk.gitmem("embed")
    disk.day(2, "Fact: The hound barks.")
    disk.gitmem("list")
    with disk.full():
        assert "the vectors in .memory/ cannot be written" in disk.gitmem("embed", ok=False).stderr
    disk.make_read_only()
    assert "is read-only" in disk.gitmem("embed", ok=False).stderr
    assert OLD in disk.gitmem("vsearch", "port").stdout
