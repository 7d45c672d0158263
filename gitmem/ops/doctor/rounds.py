"""Running every check, and the repairs that are safe."""

from collections.abc import Callable

from gitmem.core.problems import GitmemError, Problem
from gitmem.core.records import record
from gitmem.ops.doctor import bank, caches, credentials, models, nightly, repository
from gitmem.ops.doctor.findings import Finding, Result, found
from gitmem.store.workspace import Workspace

# A repair may need those before it.
CHECKS: dict[str, Callable[[Workspace], Result]] = {
    "git": repository.check_git,
    "hooks": repository.check_hooks,
    "index": caches.check,
    "ledger": bank.check_ledger,
    "links": bank.check_links,
    "model": models.check,
    "schedule": nightly.check,
    "secrets": credentials.check,
}


@record
class Ailment:
    path: str
    line: int | None
    message: str
    fixable: bool  # by `--fix`

    def __str__(self) -> str:
        return str(Problem(self.path, self.line, self.message))


@record
class Check:
    name: str
    summary: str
    problems: tuple[Ailment, ...]
    fixed: tuple[Problem, ...]


@record
class Diagnosis:
    ok: bool  # no problem is left
    checks: tuple[Check, ...]


def examine(workspace: Workspace, *, fix: bool) -> Diagnosis:
    if fix:
        workspace.require_writable()
    checks = tuple(_check(workspace, name, fix) for name in CHECKS)
    return Diagnosis(not any(check.problems for check in checks), checks)


def _check(workspace: Workspace, name: str, fix: bool) -> Check:
    """Something counts as fixed only if a second look no longer finds it."""
    summary, first = _look(workspace, name)
    left = first
    if repairs := dict.fromkeys(finding.repair for finding in first if fix and finding.repair):
        for repair in repairs:
            try:
                repair(workspace)
            except (GitmemError, OSError) as error:
                workspace.warn(f"{name}: a repair failed: {error}")
        summary, left = _look(workspace, name)
    remaining = {finding.problem.path for finding in left if finding.repair} | {finding.problem for finding in left}
    fixed = tuple(problem for problem, _ in first if not {problem, problem.path} & remaining)
    return Check(name, summary, tuple(Ailment(**vars(p), fixable=bool(repair)) for p, repair in left), fixed)


def _look(workspace: Workspace, name: str) -> tuple[str, list[Finding]]:
    try:
        return CHECKS[name](workspace)
    except (GitmemError, OSError) as error:
        return "could not be checked", [found(".", str(error))]
