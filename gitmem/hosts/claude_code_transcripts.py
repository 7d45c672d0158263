"""Claude Code's transcripts: a JSONL file for each session, in a folder for each project."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from gitmem.core.problems import GitmemError
from gitmem.core.turns import USER
from gitmem.hosts import transcript
from gitmem.hosts.environment import from_environment
from gitmem.hosts.transcript import SPEAKERS, Cursor, Message, Record, Transcript, part

MAX_NAME = 200  # a longer one is cut there, and gets a hash that differs between builds
_NOT_SPEECH = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "teamName")
# What Claude Code itself puts into the user's turns.
_WRAPPER = (
    r"<(system-reminder|command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)|ide_\w+"
    r"|[\w-]{1,40}-hook|task-notification|teammate-message|tick|goal)(?: [^<>]{0,500})?>"
)


def folder_of(project: Path) -> Path:
    projects = (from_environment("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"
    # JavaScript counts a character beyond the first plane as two.
    path = unicodedata.normalize("NFC", str(project))
    name = re.sub("[^a-zA-Z0-9]", lambda other: "--" if other[0] > "\uffff" else "-", path)
    if len(name) <= MAX_NAME:
        return projects / name
    if len(found := list(projects.glob(f"{name[:MAX_NAME]}-*"))) != 1:
        raise GitmemError(f"cannot tell which folder in {projects} is that of {project}; name it with --path")
    return found[0]


def watched(folder: Path) -> list[Path]:
    return [folder]


def changed(folder: Path, cursors: Mapping[str, Cursor]) -> list[Transcript]:
    return transcript.changed_files(transcript.files_in(folder, r"(?!agent-).*\.jsonl"), cursors, _parse)


def of_file(file: Path) -> Transcript:
    return transcript.of_file(file, _parse)


def _parse(record: Record) -> Message | None:
    message, attached = part(record, "message"), part(record, "attachment")
    speaker, content = SPEAKERS.get(str(record.get("type"))), message.get("content")
    if attached.get("type") == "queued_command" and attached.get("commandMode", "prompt") == "prompt":
        speaker, content = USER, attached.get("prompt")  # typed while the agent was working
    if not speaker or any(map(record.get, _NOT_SPEECH)) or attached.get("isMeta"):
        return None
    text = transcript.text_of(content)
    if speaker == USER:
        if part(attached or record, "origin").get("kind", "human") != "human":  # another agent, or a finished task
            return None
        text = transcript.without(text, _WRAPPER, lambda tag: f"</{tag[1]}>")
        text = re.sub(r"(?m)^\[Request interrupted by user[ \w]*\]$", "", text)
    elif message.get("model") == "<synthetic>":
        return None
    first = part(record, "forkedFrom").get("messageUuid") or record.get("uuid")
    return Message(str(first or ""), record.get("timestamp"), speaker, text)
