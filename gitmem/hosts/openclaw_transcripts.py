"""OpenClaw's transcripts, in an agent's folder: live ones in SQLite, and JSONL files from before that."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from gitmem.core.problems import GitmemError, Warn
from gitmem.core.turns import USER, Turn
from gitmem.hosts import transcript
from gitmem.hosts.environment import openclaw_state
from gitmem.hosts.transcript import SPEAKERS, Cursor, Listener, Message, Record, Transcript, part

DATABASE = "agent/openclaw-agent.sqlite"
_KNOWN = {
    "session_windows": {"session_id", "session_key"},
    "transcript_events": {"session_id", "seq", "event_json", "created_at"},
    "transcript_rewrite_watermarks": {"session_id", "generation"},
}
_SESSIONS = """
SELECT w.session_id, session_key, coalesce(generation, ''),
    (SELECT max(seq) FROM transcript_events WHERE session_id = w.session_id) AS last
FROM session_windows w LEFT JOIN transcript_rewrite_watermarks USING (session_id)
WHERE last IS NOT NULL ORDER BY w.rowid"""
_UNATTENDED = r"(?:agent:[^:]*:)?(?:cron:|hook:|subagent:|dreaming-narrative-)"  # session keys
_FILES = r"(?!.*\.(?:trajectory|checkpoint)\.|.*\.zst$).*\.jsonl(?:\.reset\..*)?"
_ROUTINE = (
    r"\[cron:|\[OpenClaw heartbeat|Read HEARTBEAT\.md|Follow the heartbeat monitor|Pre-compaction memory flush"
    r"|Write a dream diary entry|A new session was started via|Continue the OpenClaw runtime event"
)
# What the gateway puts around a message: who sent it and where, events since the last one, and how to answer.
_ENVELOPE = r"""(?mx)
    ^Context:\ ⟦openclaw:ctx⟧$(?s:.*)
  | ^.*(?:⟦openclaw:ctx⟧|\(untrusted[^()\n]*\):)\n(?:```json\n(?:.*\n)*?```$|(?:.+\n?)*)
  | ^System(?:\ \(untrusted\))?:\ \[.* | ^Delivery:\ .*`message`\ tool.* | ^Context:\n(?=<active_memory_plugin>)
  | ^\[[A-Z][a-z]{2}\ \d{4}-\d\d-\d\d\ \d\d:\d\d[^\]\n]*\]\ *
"""
_MARKS = {
    "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>": "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>",
    "<active_memory_plugin>": "</active_memory_plugin>",
}


def folder_of(project: Path) -> Path:
    """An agent other than the first works in `workspace-ID`, unless it was set up otherwise."""
    agents = openclaw_state() / "agents"
    named = agents / project.name.removeprefix("workspace-")
    return named if project.name.startswith("workspace-") and named.is_dir() else agents / "main"


def watched(folder: Path) -> list[Path]:
    return [(folder / DATABASE).parent, folder / "sessions"]


def changed(folder: Path, cursors: Mapping[str, Cursor]) -> list[Transcript]:
    found = transcript.changed_files(transcript.files_in(folder / "sessions", _FILES), cursors, _parse)
    file = folder / DATABASE
    if not file.is_file() or (stamp := _stamp(file)) == cursors.get(DATABASE, Cursor()).stamp:
        return found
    with _open(file) as db:
        for table, columns in _KNOWN.items():
            if missing := columns - {column["name"] for column in db.execute(f"PRAGMA table_info({table})")}:
                raise GitmemError(
                    f"{file} is not laid out as in OpenClaw 2026.9 (it has no {table}.{min(missing)}); "
                    "upgrade gitmem or OpenClaw, or run `gitmem transcripts --remove openclaw`"
                )
        for session, key, generation, last in db.execute(_SESSIONS):
            cursor = cursors.get(session, Cursor())
            if (cursor.check, cursor.offset) != (generation, last + 1) and not re.match(_UNATTENDED, key):
                found.append(Transcript(session, session, partial(_read, file, session, generation, last)))
    # Last, so that the database counts as read only when all of its sessions are.
    return [*found, Transcript(DATABASE, "", lambda cursor, warn: iter([([], Cursor(stamp or ""))]))]


def _stamp(file: Path) -> str | None:
    """None while it could change again without its time showing that."""
    infos = [file.stat()]
    with suppress(FileNotFoundError):
        infos.append(os.stat(f"{file}-wal"))
    marks = [(info.st_mtime, info.st_size) for info in infos if info.st_size]
    return None if any(abs(time.time() - changed) < 2 for changed, _ in marks) else repr(marks)


@contextmanager
def _open(file: Path) -> Iterator[sqlite3.Connection]:
    """Read-only, but not immutable: the newest rows are in the write-ahead log."""
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=2)) as db:
            db.row_factory, db.text_factory = sqlite3.Row, partial(bytes.decode, errors="replace")
            yield db
    except sqlite3.Error as error:
        raise GitmemError(f"{file} cannot be read: {error}") from None


def _read(
    file: Path, session: str, generation: str, last: int, cursor: Cursor, warn: Warn
) -> Iterator[tuple[list[Turn], Cursor]]:
    """A page at a time, as a reader that lingers keeps OpenClaw from emptying its log."""
    if cursor.check != generation or cursor.offset > last + 1:
        cursor = Cursor(check=generation)
    query = "SELECT * FROM transcript_events WHERE session_id = ? AND seq BETWEEN ? AND ? ORDER BY seq LIMIT ?"
    while cursor.offset <= last:
        turns, muted, reached = [], cursor.muted, last
        with _open(file) as db:
            for row in db.execute(query, (session, cursor.offset, last, transcript.BATCH)):
                if (record := transcript.decoded(row["event_json"] or _unpacked(dict(row)))) is None:
                    warn(f"{file}: row {row['seq']} of session {session} is skipped: not a JSON object")
                listener = Listener(_parse, muted, row["created_at"])
                listener.hear(record or {})
                turns += listener.turns
                muted, reached = listener.muted, row["seq"]
        cursor = cursor._replace(offset=reached + 1, muted=muted)
        yield turns, cursor


def _unpacked(row: Record) -> bytes:
    """Most rows of over a kilobyte are compressed."""
    import zstandard

    with suppress(zstandard.ZstdError):
        packed = row.get("event_zstd") or b""
        return zstandard.ZstdDecompressor().stream_reader(packed).read(transcript.MAX_RECORD_BYTES)
    return b""


def _parse(record: Record) -> Message | None:
    message = part(record, "message")
    if record.get("type") != "message" or not (speaker := SPEAKERS.get(str(message.get("role")))):
        return None
    text, source = transcript.text_of(message.get("content")), part(message, "provenance")
    text = re.sub(_ENVELOPE if speaker == USER else r"\[\[reply_to[^\[\]]*\]\]", "", text)
    text = transcript.without(text, "|".join(_MARKS), lambda mark: _MARKS[mark[0]]).strip()
    is_routine = speaker == USER and bool(re.match(_ROUTINE, text) or source.get("sourceTool") == "heartbeat")
    if source.get("kind") in ("internal_system", "inter_session") or text == "HEARTBEAT_OK":
        text = ""
    when = message.get("timestamp") or record.get("timestamp")
    return Message(str(record.get("id") or ""), when, speaker, text, is_routine)
