"""Refusing a commit or a push that brings a credential, where `refuse` in the settings asks for that.

A commit brings one that none of its parents had in the files that it changes. So an old one blocks nothing.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitmem.core import alarms, settings
from gitmem.core.alarms import Alarm
from gitmem.core.problems import GitmemError, Problem, Progress, Unreadable
from gitmem.core.settings import SETTINGS, Settings
from gitmem.git import hooks, outgoing
from gitmem.git.repo import Change, Repo
from gitmem.store import files
from gitmem.store.workspace import Workspace, read_settings

SHOWN = 20
Update = tuple[str, str | None]  # what is pushed to a ref, and what the remote has there


class Finding(NamedTuple):
    path: str  # from the repository's root
    alarm: Alarm
    settings: str  # the path of the file that can allow it
    commit: str | None = None

    def __str__(self) -> str:
        where = f", in commit {self.commit[:7]}" if self.commit else ""
        return f"{Problem(files.display_name(self.path), self.alarm.line, self.alarm.message)}{where}"


class Refused(GitmemError):
    def __init__(self, found: Sequence[Finding], advice: str) -> None:
        shown = found[:SHOWN]
        codes = json.dumps(list(dict.fromkeys(finding.alarm.code for finding in shown)))
        places = " and ".join(dict.fromkeys(finding.settings for finding in shown))
        self.lines = [
            *dict.fromkeys(map(str, shown)),
            *([f"and {len(found) - SHOWN:,} more"] if found[SHOWN:] else []),
            advice,
            f"for a false alarm, add to [secrets] in {places}: allow = {codes}",
        ]
        super().__init__("; ".join(self.lines))


def check_staged(repo: Repo) -> None:
    guards = [guard for guard in _guards(repo) if guard.settings.refuse == "commit"]
    parents = [repo.head()]
    with suppress(FileNotFoundError):
        parents += (repo.git_dir / "MERGE_HEAD").read_text().split()
    _refuse_commit([f for g in guards for f in g.brought([repo.staged(parent, g.places) for parent in parents])])


def check_own(workspace: Workspace, changes: Sequence[Change]) -> None:
    """For files of the user's that go into one of gitmem's own commits, which run no hooks."""
    if workspace.settings.refuse == "commit":
        repo = workspace.repo
        before = repo.blobs(head, [change.path for change in changes]) if (head := repo.head()) else {}
        against_head = [change._replace(before=before.get(change.path)) for change in changes]
        _refuse_commit(list(_Guard(repo, workspace.prefix, workspace.settings).brought([against_head])))


def check_push(
    repo: Repo, remote: str, url: str, updates: Sequence[Update], progress: Progress, also: Sequence[str] = ()
) -> None:
    """`also` names workspaces that the hooks may not know of."""
    tips = [new for new, _ in updates]
    if not (guards := _guards(repo, tips, also)):
        return

    def scan(known: list[str]) -> list[Finding]:
        commits, found = outgoing.commits(repo, tips, known), list[Finding]()
        for guard in guards:
            changed = outgoing.changes(repo, commits, guard.places)
            for done, (commit, diffs) in enumerate(changed.items(), 1):
                progress("Looking for credentials", done, len(changed))
                found += (finding._replace(commit=commit) for finding in guard.brought(diffs))
        return found

    # The remote is asked what else it has only if that can matter, as it may want a password again.
    known = [old for _, old in updates if old]
    if len(known) == len(updates) and not scan(known):
        return
    if found := scan(known + outgoing.on_remote(repo, remote, url)):
        first = found[0].commit or ""
        rebase = f"git rebase -i {first[:7]}~" if repo.parents(first) else "git rebase -i --root"
        advice = f"the push is refused; a later commit that removes it is not enough, so edit that one: {rebase}"
        raise Refused(found, advice)


def _refuse_commit(found: Sequence[Finding]) -> None:
    if found:
        raise Refused(found, "the commit is refused; take the credential out, and commit again")


class _Guard:
    """For one workspace."""

    def __init__(self, repo: Repo, prefix: str, chosen: Settings) -> None:
        self.repo, self.prefix, self.settings = repo, prefix, chosen
        self.places = [prefix + path or "." for path in (*chosen.notes, "bank/entries", "MEMORY.md")]
        self._alarms: dict[tuple[str, str], list[Alarm]] = {}

    def brought(self, diffs: Sequence[Sequence[Change]]) -> Iterator[Finding]:
        """`diffs` has a commit's changes against each of its parents."""
        others = [{change.path for change in diff} for diff in diffs[1:]]
        own = [c for c in diffs[0] if c.mode.startswith("100") and all(c.path in paths for paths in others)]
        found = [(c.path, alarm) for c in own for alarm in self._in(c.path, c.after)]
        if found := [(path, alarm) for path, alarm in found if alarm.code not in self.settings.allow]:
            old = {alarm.code for diff in diffs for c in diff for alarm in self._in(c.path, c.before)}
            yield from (Finding(path, alarm, self.prefix + SETTINGS) for path, alarm in found if alarm.code not in old)

    def _in(self, path: str, blob: str | None) -> list[Alarm]:
        path = path.removeprefix(self.prefix)
        if not blob or self.settings.role(path) not in ("note", "entry"):
            return []
        if (path, blob) not in self._alarms:
            try:
                if (data := self.repo.read(blob)) is None:
                    raise Unreadable(None, "this clone lacks its content")
                self._alarms[path, blob] = alarms.in_file(path, data)
            except Unreadable as error:
                cause = str(error).removeprefix("skipped: ")
                self._alarms[path, blob] = [Alarm(None, f"cannot be checked for credentials ({cause})", blob[:8])]
        return self._alarms[path, blob]


def _guards(repo: Repo, tips: Sequence[str] = (), also: Sequence[str] = ()) -> list[_Guard]:
    """By the settings in the working tree, or where those refuse nothing, by those of a commit that is pushed."""
    found = []
    for name in dict.fromkeys([*hooks.workspaces(repo), *also]):
        prefix = "" if name == "." else name + "/"
        here = read_settings(repo.root / name)
        stated = [here, *(_settings_at(repo, f"{tip}:{prefix}{SETTINGS}") for tip in tips if here.refuse == "never")]
        if chosen := next((some for some in stated if some.refuse != "never"), None):
            found.append(_Guard(repo, prefix, chosen._replace(allow=chosen.allow + here.allow)))
    return found


def _settings_at(repo: Repo, name: str) -> Settings:
    try:
        return settings.parse(repo.read(name) or b"")
    except GitmemError as error:
        raise GitmemError(f"in commit {name[:7]}, {error}") from None
