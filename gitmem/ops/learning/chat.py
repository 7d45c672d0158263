"""Which lines of a flushed session are offered for extraction, and how they look as a private note."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import groupby

from gitmem.core import labels, notes, terms, turns
from gitmem.core.notes import Block, Note
from gitmem.core.turns import USER
from gitmem.store import sessions
from gitmem.store.workspace import Workspace

MAX_OFFERED = 60  # by one flush: a model's batch
MIN_WORDS = 4, 7  # in a line of the user's, and of the assistant's
PASTED, AROUND_PASTE = 20, 3  # of a turn with more lines than the first, only so many at each end were typed
CONTEXT = "Chat"
_CUES = (
    r"(?i)\b(?:always|never|prefer\w*|rather|instead|because|remember|decid\w+|agreed|from now on|going forward"
    r"|don['’]t|do not|must|we use|we['’]re using|no longer|switch\w*|moved|root cause|caused by|turn(?:s|ed) out)\b"
)
_CODE = r"[{};]$|^[$>|{<\[]|^\d{4}-\d\d-\d\d[T ]\d|^at \S+ \(|^Traceback"


def choose(grown: Mapping[str, tuple[int, bytes]]) -> list[sessions.Waiting]:
    """From each file's content after its first so many bytes: the user's labels, and the likeliest other lines."""
    labelled, offered = [], []
    for path, (size, data) in grown.items():
        flushed = data.count(b"\n", 0, size)
        for block, is_aside in _lines(notes.parse(path, data)):
            if block.key and block.line > flushed:
                speaker, words = turns.spoken(block.text)
                label = labels.parse(words) if speaker == USER and not words.startswith(">") else None
                if label and label.text.strip("*_ "):
                    labelled.append((path, block.key, sessions.LABEL))
                elif not is_aside and (promise := _promise(speaker, words)):
                    offered.append((promise, path, block.line, block.key, words))
    once = {line[-1]: line for line in sorted(offered)}  # the last time that each was said
    best = sorted(once.values(), reverse=True)[:MAX_OFFERED]
    return labelled + [(path, key, sessions.MODEL) for _, path, _, key, _ in best]


def note(workspace: Workspace, path: str, *, labelled: bool) -> Note:
    """With only the statements that wait for a model, or only the labels.

    Each has its time, and an answer stands below the question that it follows.
    """
    states = sessions.queue(workspace, path=path).get(path, {})
    wanted, found = {key for key, state in states.items() if (state == sessions.LABEL) == labelled}, []
    asked: tuple[str, ...] = ()
    for _, turn in groupby(notes.parse(path, sessions.read(workspace, path)).blocks, key=lambda block: block.headings):
        blocks = list(turn)
        found += [
            block._replace(headings=(CONTEXT,), parents=asked, date=_time(block))
            for block in blocks
            if block.key in wanted
        ]
        speaker, words = turns.spoken(blocks[-1].text)
        asked = (blocks[-1].text[:300],) if speaker != USER and words.endswith(("?", "？")) else ()
    sessions.drop(workspace, ((path, key) for key in wanted - {block.key for block in found}))  # deleted by hand
    return Note(path, found, None, True, [])


def _lines(said: Note) -> Iterator[tuple[Block, bool]]:
    """Each line of prose, and whether it is an aside: in a paste, or a remark of the assistant's between its tools."""
    prose = (block for block in said.blocks if block.key)
    spoken = [(key[1], list(turn)) for key, turn in groupby(prose, lambda b: (b.headings, turns.spoken(b.text)[0]))]
    for (speaker, blocks), (following, _) in zip(spoken, [*spoken[1:], (USER, [])], strict=False):
        for number, block in enumerate(blocks):
            is_pasted = len(blocks) > PASTED and AROUND_PASTE <= number < len(blocks) - AROUND_PASTE
            yield block, is_pasted if speaker == USER else following != USER


def _promise(speaker: str, words: str) -> int:
    """Zero for a line that is not worth a model's time. What the user says goes before what the assistant does."""
    has_cue = bool(re.search(_CUES, words) or labels.parse(words))
    is_question = words.endswith(("?", "？")) and not re.search(r"[.!。！] |。", words)
    if is_question or re.search(_CODE, words) or (speaker != USER and words.rstrip("*").endswith((":", "："))):
        return 0
    if len(terms.words(words)) < MIN_WORDS[speaker != USER] - has_cue:
        return 0
    return 1 + (speaker == USER) + 2 * has_cue


def _time(block: Block) -> str | None:
    try:
        return datetime.fromisoformat(block.headings[-1]).astimezone().isoformat()
    except (ValueError, IndexError):  # someone has edited the file
        return block.date
