"""`note`, `add` and `retract`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.core import generated, labels, secrets
from gitmem.core.decoding import MAX_FILE_BYTES, TOO_LARGE, encoding_of
from gitmem.core.entry import IMPORTANCE, KINDS, MAX_TEXT, Entry, clean_subject, manual_id, retracted, unique_subject
from gitmem.core.problems import GitmemError, Unreadable
from gitmem.core.records import replace
from gitmem.core.text import one_line
from gitmem.extract import mentions
from gitmem.git.repo import Change
from gitmem.index.recovery import with_catalog
from gitmem.ops import discretion, lookup, refusing, writing
from gitmem.ops.learning import chains, reading, revising, sayings
from gitmem.store import files
from gitmem.store.draft import Draft, Report
from gitmem.store.workspace import Workspace, today


class Fields(NamedTuple):
    """What `add` is told beside the text."""

    kind: str
    subject: str | None
    importance: float | None
    project: str | None
    tags: Sequence[str]
    supersedes: Sequence[str]
    expires: str | None
    pinned: bool
    private: bool


def note(workspace: Workspace, text: str) -> tuple[str, Report]:
    """Returns the note's path too."""
    text, day = _clean(workspace, text, MAX_FILE_BYTES), today()
    path = "/".join(filter(None, [*workspace.settings.notes[:1], f"{day}.md"]))
    if workspace.settings.role(path) != "note":
        raise GitmemError(f"{path} would not be a note; check `notes` and `exclude` in .gitmem.toml")
    repo, tracked = workspace.repo, workspace.prefix + path
    with writing.turn(workspace):
        file = files.inside(workspace.root, path)
        try:
            old = files.read(file)
            data = _appended(old or f"# {day}\n\n".encode(), text)
        except Unreadable as error:
            raise GitmemError(str(error.at(path))) from None
        if old:
            files.append(file, data[len(old) :])
        else:
            files.write(file, data)
        if obstacle := repo.unfinished():
            workspace.warn(f"{path} is written but not committed, because a {obstacle} is in progress")
            return path, Report()
        if repo.ignores(tracked):
            workspace.warn(f"{path} is written but not committed, because git ignores it; it makes no entries")
            return path, Report()

        def work(draft: Draft) -> list[Change]:
            changes = repo.from_disk([tracked])
            refusing.check_own(workspace, changes)
            reading.read_notes(draft, draft.committed.take(changes)[0])
            return changes

        try:
            report = writing.commit(workspace, "note " + text, work)
        except GitmemError as error:
            raise GitmemError(f"{path} is written but not committed: {error}") from None
    return path, discretion.report(workspace, report)


def add(workspace: Workspace, text: str, fields: Fields) -> tuple[Entry, Report]:
    kind, subject, importance, project, tags, supersedes, expires, pinned, private = fields
    text, day = _clean(workspace, text, MAX_TEXT), today()
    if kind not in KINDS:
        raise GitmemError(f"the kind must be one of {', '.join(KINDS)}, not {kind!r}")
    if importance is not None and not 0 <= importance <= 1:
        raise GitmemError("the importance must be a number from 0 to 1")
    if re.search(r"^(?:<{7}|>{7}) ", text, re.MULTILINE):
        raise GitmemError("the text has conflict markers in it")
    if (expires := lookup.as_date(expires)) and expires[:10] < day:
        workspace.warn(f"{expires} has passed, so the entry is expired from the start")
    project = project and one_line(_clean(workspace, project, 200))
    # Part by part, or `password:policy` would pass for a credential.
    subject = clean_subject(":".join(_clean(workspace, p, 200) for p in (subject or "").split(":", 20) if p.strip()))
    entry_id = manual_id(kind, subject, text, day)
    entry = Entry(
        id=entry_id,
        kind=kind,
        subject=subject or unique_subject(kind, text, entry_id),
        importance=IMPORTANCE[kind] if importance is None else float(importance),
        project=project or None,
        tags=tuple(dict.fromkeys([*(one_line(_clean(workspace, tag, 200)) for tag in tags), *mentions.tags(text)])),
        valid_from=day,
        expires=expires,
        pinned=pinned,
        private=private,
        text=text,
        path="",
    )
    made: list[Entry | None] = []

    def work(draft: Draft) -> None:
        older = tuple(lookup.by_id(draft.entries, name).id for name in supersedes)
        saying = sayings.Saying(replace(entry, supersedes=older), entry_id[6:], "manual/1", bool(subject))
        said = sayings.say(draft, saying)
        if said:  # it may have been known already, and only its last day or its marks are news
            news = replace(said, expires=expires or said.expires, pinned=pinned or said.pinned)
            news = replace(news, private=private or said.private)
            said = said if news == said else draft.put(news)
        made.append(said)

    with writing.turn(workspace):
        if workspace.shared:
            supersedes = [_find(workspace, name).id for name in supersedes]
        report = writing.commit(workspace, f"add {kind}" + ("" if private else f": {text}"), work)
    known = made[-1] and discretion.shown(workspace, [made[-1]])
    return known[0] if known else entry, discretion.report(workspace, report)


def retract(workspace: Workspace, name: str) -> tuple[Entry, Report]:
    with writing.turn(workspace):
        entry = _find(workspace, name)

        def work(draft: Draft) -> list[Change]:
            own = []
            if not draft.entries.get(entry.id):  # written by hand, and not committed yet
                own = workspace.repo.from_disk([workspace.prefix + entry.path])
                refusing.check_own(workspace, own)
                workspace.repo.stage(own)
                draft.committed.take(own)
            chains.withdraw(draft, draft.entries.get(entry.id) or entry)
            return [change._replace(before=change.after) for change in own]

        report = writing.commit(workspace, f"retract {entry.id}", work)
    return retracted(entry), discretion.report(workspace, report)


def _find(workspace: Workspace, name: str) -> Entry:
    return with_catalog(workspace, lambda catalog: lookup.by_id(catalog.entries, name, catalog.shows), thorough=True)


def retract_offline(workspace: Workspace) -> Report:
    """They are deleted, since a retracted entry would also mark its line in the note as untrue."""

    def work(draft: Draft) -> None:
        entries = [entry for entry in draft.entries.all() if entry.origin == "offline"]
        revising.drop(draft, [e for e in entries if draft.is_untouched_offline(e)])

    with writing.turn(workspace):
        return writing.commit(workspace, "withdraw the offline entries", work)


def _clean(workspace: Workspace, text: str, limit: int) -> str:
    if len(text) > limit:
        raise GitmemError(f"the text is longer than the limit of {limit:,} characters")
    text = text.encode("utf-8", "replace").decode().replace("\0", "").replace("\ufeff", "")
    text, found = secrets.scan("", "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", text)).strip())
    if not text:
        raise GitmemError("the text is empty")
    if found:
        workspace.warn(f"something that looks like a credential was replaced by {secrets.REDACTED}")
    return text


def _appended(data: bytes, text: str) -> bytes:
    """The note with the text as a bullet at its end, in the note's own encoding and line ends."""
    encoding = encoding_of(data)
    existing = data.decode(encoding, "replace")
    if not (re.match(r"(?:[-*+]|#{1,6}) |```", text) or generated.is_marker(text.partition("\n")[0])):
        first, *rest = text.split("\n")
        text = "\n".join(
            [f"- {first}", *(f"- {line}" if labels.parse(line) else line and f"  {line}" for line in rest)]
        )
    addition = ("" if existing.endswith("\n") else "\n") + text + "\n"
    data += (addition.replace("\n", "\r\n") if "\r\n" in existing else addition).encode(encoding)
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(None, TOO_LARGE)
    return data
