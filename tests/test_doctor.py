"""`doctor`: each check is made to fail, and `--fix` changes only what it may."""

import os
import shutil
import time

import pytest
from conftest import Place

from gitmem.git import processes
from gitmem.ops import opening
from gitmem.ops.doctor import rounds

OLD, NEW = "The port is 5432.", "The port is 5433."


@pytest.fixture(autouse=True)
def crontab(at, monkeypatch):
    """In place of the developer's own."""
    place = at("bin")
    place.write("crontab", '#!/bin/sh\ncat "$0.txt"\n', executable=True)
    monkeypatch.setenv("PATH", f"{place.root}:{os.environ['PATH']}")
    return lambda text: place.write("crontab.txt", text)


@pytest.fixture
def known(ws):
    ws.write("memory/2026-01-01.md", f"- Fact(db:port): {OLD}\n")
    ws.day(2, f"Fact(db:port): {NEW}")
    return ws


def examine(place, fix=False):
    with opening.opened(place.root, place.warnings.append) as workspace:
        return rounds.examine(workspace, fix=fix)


def problems(place, fix=False):
    checks = examine(place, fix).checks
    return [f"{c.name}{'*' * problem.fixable} {problem}" for c in checks for problem in c.problems]


def are(found, *starts):
    assert len(found) == len(starts) and all(map(str.startswith, found, starts)), found
    return True


def test_what_it_prints_before_and_after_a_repair(known):
    assert [line.split()[:2] for line in known.gitmem("doctor").stdout.splitlines()] == [
        [name, "ok:"] for name in ("git", "hooks", "index", "ledger", "links", "model", "schedule", "secrets")
    ]
    known.write(".git/hooks/pre-commit", "#!/bin/sh\necho a hook manager was here\n", executable=True)
    known.git("config", "--remove-section", "merge.gitmem")
    known.day(3, "Lesson: Hooks get lost.")
    head = known.head()
    said = known.gitmem("doctor").stdout
    assert "hooks     2 problems\n  * .git/hooks: " in said and "repairs the 3 problems marked with *" in said
    assert known.head() == head and len(known.entries()) == 2

    known.write("app.py", "")
    known.git("add", "app.py")
    done = known.json("doctor", "--fix")
    assert done["ok"] and {c["name"]: len(c["fixed"]) for c in done["checks"] if c["fixed"]} == {
        "hooks": 2,
        "ledger": 1,
    }
    assert known.entry("Hooks get lost.") and known.status() == ["A  app.py"]
    said = known.day(4, "Lesson: And come back.")
    assert "a hook manager was here" in said and "learned 1" in said


def test_it_sees_the_hooks_from_a_linked_worktree_and_knows_old_ones(ws):
    ws.git("worktree", "add", "-q", "../linked")
    linked = Place(ws.root.with_name("linked"))
    assert "learned 1" in linked.day(1, "Fact: It is linked.")
    assert problems(linked) == []
    ws.write(".git/gitmem/run", "exit 0\n")
    assert are(problems(linked), "hooks* ../work/.git/gitmem: the hooks' scripts are not those")
    assert problems(linked, fix=True) == []


def test_a_lock_is_removed_only_on_proof(ws, monkeypatch):
    (lock := ws.root / ".git/index.lock").touch()
    os.utime(lock, (time.time() - 20,) * 2)
    monkeypatch.setattr(processes, "sees_all_users_of", lambda file: False)
    assert are(problems(ws, fix=True), "git .git/index.lock: stops every commit, and no process here holds it")
    monkeypatch.setattr(processes, "sees_all_users_of", lambda file: True)
    with open(lock):
        assert are(problems(ws, fix=True), f"git .git/index.lock: stops every commit; let process {os.getpid()} ")
    assert are(problems(ws), "git* .git/index.lock: was left") and lock.exists()
    assert problems(ws, fix=True) == [] and not lock.exists()


def test_damage_that_no_search_has_run_into(known):
    known.found("port", count_access=True)
    positions = next(known.root.glob(".memory/tantivy/*.pos"))
    times, data = positions.stat(), positions.read_bytes()
    positions.write_bytes(bytes([data[0] ^ 1]) + data[1:])
    os.utime(positions, ns=(times.st_atime_ns, times.st_mtime_ns))
    history = known.root / ".memory/history.sqlite"
    history.write_bytes(history.read_bytes()[:-4096] + bytes(4096))
    known.write(".memory/access.sqlite", "no database " * 100)
    known.write("bank/entries/bad.md", "---\nproject: *Atlas*\n---\nText\n")
    damaged = [f"index* .memory/{name}" for name in ("tantivy/", "history.sqlite: is damaged", "access.sqlite")]
    assert are(problems(known), *damaged, "index bank/entries/bad.md:2")
    assert are(problems(known, fix=True), "index bank/entries/bad.md:2")
    assert known.found("port") == [NEW] and len(list(known.root.glob(".memory/access.sqlite.damaged-*"))) == 1


def test_a_ledger_file_is_restored_unless_a_person_changed_it(known):
    (path,) = [path for path in known.committed_paths() if "ledger" in path]
    whole = known.read(path)
    known.write(path, whole.replace("\n", "\r\n"))
    assert problems(known) == []
    known.write(path, whole + "# mine\n")
    assert are(problems(known, fix=True), f"ledger {path}: is not as gitmem wrote it")
    (known.root / path).unlink()
    assert are(problems(known, fix=True), f"ledger {path}: is deleted")

    known.write(path, whole[:70])
    known.commit("--no-verify")
    assert f"ledger* {path}: is cut short or zeroed" in problems(known)
    assert problems(known, fix=True) == []
    assert known.read(path) == whole and not known.status() and len(known.entries()) == 2


def test_links_that_a_commit_without_hooks_has_left(known):
    old, new = known.entry(OLD), known.entry(NEW)
    known.git("rm", "-q", new.path)
    known.write("bank/entries/own.md", "---\nkind: lesson\nsupersedes: entry:0123456789abcdef\n---\nMy own.\n")
    known.commit("--no-verify")
    dangling = "links bank/entries/own.md: supersedes entry:0123456789abcdef, which does not exist"
    assert are(problems(known), f"links* {old.path}: says that it is superseded, but is active", dangling)
    assert are(problems(known, fix=True), dangling)
    assert "status: active" in known.read(old.path) and not known.status()
    shutil.copy(known.root / old.path, known.root / "bank/entries/copy.md")
    assert sum("another file has the id" in problem for problem in problems(known)) == 2


def test_a_model_that_cannot_be_used(ws, model, monkeypatch):
    ws.memory.model(hooks="push")
    assert problems(ws) == [] and not model.requests
    monkeypatch.setenv("MEMORY_LLM_COMMAND", "no-such-program -p")
    assert are(problems(ws), "model no-such-program: is the model's command", "model .git/gitmem: in a hook, ")
    monkeypatch.setenv("MEMORY_LLM_BATCH", "many")
    assert are(problems(ws), "model .: MEMORY_LLM_BATCH must be a whole number")


def test_damaged_vectors_are_named_and_not_paid_for_again(known, endpoint):
    known.memory.embed()
    assert problems(known) == []
    (file,) = known.root.glob(".memory/vectors/*.sqlite")
    file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\0"))
    assert are(problems(known, fix=True), "index .memory/vectors: the vectors in .memory/ are damaged")


def test_the_nightly_job(at, crontab, private_home):
    ws = at("100% it's work")
    ws.init()
    line = ws.memory.schedule("cron")
    crontab(line.replace("work", "other"))
    assert "no job" in examine(ws).checks[6].summary
    crontab(line)
    assert "a job in crontab" in examine(ws).checks[6].summary and problems(ws) == []
    ws.write(".memory/logs/last-success", "2026-01-01T03:30:00+00:00\n")
    assert are(problems(ws), "schedule crontab: has not consolidated since 2026-01-01")
    ws.write(".memory/logs/2026-01-02.log", "2026-01-02T03:30:00+00:00 failed gpg could not sign\n")
    assert are(problems(ws), "schedule .memory/logs: the last consolidation failed: gpg could not sign")
    ws.memory.consolidate(apply=True)
    crontab(line.replace("/gitmem -C", "/gone/gitmem -C"))
    assert are(problems(ws), "schedule crontab: runs /")

    crontab("")
    units = Place(private_home / ".config/systemd/user")
    units.write("nightly.service", ws.memory.schedule("systemd"))
    assert are(problems(ws), f"schedule {units.root}/nightly.service: its timer is not enabled")
    units.write("timers.target.wants/nightly.timer", "")
    assert problems(ws) == []


def test_a_credential_is_named_but_neither_shown_nor_removed(ws):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    ws.write("memory/2026-01-01.md", f"- lunch\n- the token is {token}\n")
    (found,) = problems(ws, fix=True)
    assert found.startswith("secrets memory/2026-01-01.md:2: looks like a credential") and token not in found
    assert token in ws.read("memory/2026-01-01.md")
    ws.settle(f"""allow = ["{found.split('"')[1]}"]\n""")
    assert problems(ws) == []
