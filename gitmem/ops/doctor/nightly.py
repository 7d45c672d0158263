"""Whether a job consolidates this workspace, and how the last run went."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime

from gitmem.ops.doctor.findings import Finding, Result, found
from gitmem.store import runs
from gitmem.store.workspace import Workspace
from gitmem.user import jobs
from gitmem.user.jobs import Job

OVERDUE_DAYS = 3


def check(workspace: Workspace) -> Result:
    own = [job for job in jobs.installed() if _is_for(workspace, job)]
    findings = [finding for job in own for finding in _of_job(job)]
    last = runs.last_success(workspace)
    if failure := runs.last_failure(workspace):
        findings.append(found(".memory/logs", f"the last consolidation failed: {failure}"))
    elif own and last and (datetime.now(UTC) - datetime.fromisoformat(last).astimezone()).days >= OVERDUE_DAYS:
        findings.append(found(own[0].place, f"has not consolidated since {last[:10]}; see the scheduler's own log"))
    where = f"a job in {own[0].place}" if own else "no job in cron or systemd"
    return f"{where}; " + (f"last consolidated {last[:10]}" if last else "never consolidated here"), findings


def _is_for(workspace: Workspace, job: Job) -> bool:
    places = (os.path.realpath(os.path.expanduser(word)) for word in job.words if word.startswith(("/", "~")))
    return _program(job) is not None and str(workspace.root) in places


def _program(job: Job) -> str | None:
    """gitmem, or the Python that runs it."""
    before = job.words[: next((n for n, word in enumerate(job.words) if word in ("consolidate", "sync")), 0)]
    for n, word in reversed(list(enumerate(before))):
        if os.path.basename(word) == "gitmem" and before[n - 1 : n] not in (["-C"], ["cd"]):
            return next((w for w in before[:n] if os.path.basename(w).startswith("python")), word)
    return None


def _of_job(job: Job) -> Iterator[Finding]:
    if (program := _program(job) or "").startswith("/") and not os.access(program, os.X_OK):
        yield found(job.place, f"runs {program}, which is gone; `gitmem schedule` prints the job as it should be")
    if job.disabled:
        yield found(job.place, f"its timer is not enabled; run: systemctl --user enable --now {job.disabled}")
