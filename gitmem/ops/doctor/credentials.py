"""Credentials in the notes and entries that git has or would add. Only their owner can take them out."""

from contextlib import suppress

from gitmem.core import alarms
from gitmem.core.problems import GitmemError, Problem
from gitmem.core.text import count
from gitmem.ops.doctor.findings import Finding, Result
from gitmem.store import files
from gitmem.store.workspace import Workspace


def check(workspace: Workspace) -> Result:
    repo, settings, places = workspace.repo, workspace.settings, workspace.pathspecs()
    known = (p.removeprefix(workspace.prefix) for p in {*repo.blobs(None, places), *repo.others(places, ignored=False)})
    paths = sorted(path for path in known if settings.role(path) in ("note", "entry"))
    findings = []
    for done, path in enumerate(paths, 1):
        workspace.progress("Looking for credentials", done, len(paths))
        with suppress(GitmemError):  # the check of the index names what cannot be read
            for alarm in alarms.in_file(path, files.read(files.inside(workspace.root, path)) or b""):
                if alarm.code not in settings.allow:
                    advice = f'take it out and revoke it, or add "{alarm.code}" to `allow` in [secrets]'
                    findings.append(
                        Finding(Problem(files.display_name(path), alarm.line, f"{alarm.message}; {advice}"))
                    )
    return f"no credential in {count(len(paths), 'file')}", findings
