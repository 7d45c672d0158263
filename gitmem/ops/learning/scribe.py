"""From an extractor's candidate to the entry that it would make."""

from functools import cached_property

from gitmem.core import notes
from gitmem.core.collections import is_session
from gitmem.core.entry import Entry, unique_subject
from gitmem.core.notes import Block, Note
from gitmem.core.problems import Unreadable
from gitmem.core.text import digest
from gitmem.extract import mentions
from gitmem.extract.candidate import Candidate
from gitmem.git import history
from gitmem.ops.learning import burying
from gitmem.ops.learning.sayings import Saying
from gitmem.store.committed import Committed, NoteVersion
from gitmem.store.draft import Draft


def load(committed: Committed, path: str, blob: str) -> Note:
    try:
        return notes.parse(path, committed.read(blob))
    except Unreadable as error:
        return Note(path, [], None, False, [error.at(path)])


class Scribe:
    """For one version of a note, or for a flushed session: its labels if `labelled`, or else its other lines."""

    def __init__(self, draft: Draft, version: NoteVersion, *, labelled: bool = False) -> None:
        self.draft, self.version = draft, version
        if is_session(version.path):
            from gitmem.ops.learning import chat  # a commit has no use for it

            self.note = chat.note(draft.committed.workspace, version.path, labelled=labelled)
        else:
            self.note = load(draft.committed, version.path, version.blob)
        self.note = burying.readable(draft, self.note)
        self.last = draft.ledger.last_reading(version.path)

    def saying(self, block: Block, extractor: str, candidate: Candidate) -> Saying:
        key, origin = block.key or "", extractor.partition("/")[0]
        day = block.date or self._committed_days.get(block.source.split("\n")[0].strip().encode(), self.draft.day)
        entry_id = "entry:" + (key if block.date else digest(key, day))
        topic, gist = candidate.topic or candidate.kind, candidate.gist or candidate.text
        subject = candidate.subject or unique_subject(topic, gist, entry_id)
        named = subject.split(":")[1] if subject.startswith("project:") else None
        entry = Entry(
            id=entry_id,
            kind=candidate.kind,
            subject=subject,
            importance=candidate.importance,
            project=self.note.project or named or candidate.project,
            tags=mentions.tags(candidate.text, candidate.tags),
            valid_from=day,
            supersedes=candidate.supersedes,
            source_path=self.note.path,
            source_line=block.line,
            origin=origin,
            expires=candidate.expires or mentions.last_day(candidate.text, day),
            private=self.note.private,
            text=candidate.text,
            path="",
        )
        return Saying(entry, key, extractor, candidate.subject is not None, candidate.worth, candidate.busy)

    @cached_property
    def _committed_days(self) -> dict[bytes, str]:
        """For a note without a date: the days of the lines that were committed, but not read at the time."""
        workspace, commit = self.draft.committed.workspace, self.draft.committed.commit
        path = workspace.prefix + self.note.path
        blob = workspace.repo.blobs(commit, [path]).get(path) if commit else None
        if not commit or not blob or (self.last and self.last.blob == blob != self.version.blob):
            return {}
        return history.line_days(workspace.repo, commit, path)
