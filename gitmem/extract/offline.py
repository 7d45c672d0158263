"""The offline extractor: unlabelled statements that are plainly meant to last, told by wording and structure.

It is choosy on purpose. Junk is committed for ever, while a line that is passed over can still be searched.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from gitmem.core import dates, labels
from gitmem.core.entry import IMPORTANCE
from gitmem.core.notes import Block, Note
from gitmem.core.secrets import REDACTED
from gitmem.core.text import plain, shorten, slug
from gitmem.extract import cues
from gitmem.extract.candidate import Candidate, Extractor

MAX_CHARACTERS = 400
DISCOUNT = 0.1  # off the importance of the same kind with a label
_DECORATION = r"^\[[ x]\] |^[^\w\"`(\[#]+|^\d+[.)] |\(?\b\d\d?:\d\d\b.{0,12}?(?:\)|$| [-–—] )"  # and times of day
_KINDS = "|".join(f"(?P<{kind}>{words})" for kind, words in cues.SYNONYMS.items())
_CUE = rf"(?i)\W{{0,4}}{cues.BEFORE_SYNONYM}(?:{_KINDS}){cues.AFTER_SYNONYM}"


def _run(note: Note, statements: Iterable[Block]) -> dict[str, Candidate]:
    found = {block.key: candidate for block in statements if block.key and (candidate := _judge(block))}
    if any(candidate.subject for candidate in found.values()):
        # One key with two values in one note is two things that the heading does not tell apart.
        settings = (_setting(block, plain(block.text)) for block in note.statements().values())
        uses = Counter(setting.subject for setting in settings if setting)
        found = {key: replace(c, subject=None) if uses[c.subject] > 1 else c for key, c in found.items()}
    return found


def _judge(block: Block) -> Candidate | None:
    text = plain(block.text)
    if block.quoted or block.form == "row" or len(text) > MAX_CHARACTERS or text.endswith((":", "：")):
        return None
    candidate = _announced(block, text) or _worded(block, text) or _setting(block, text)
    if not candidate or REDACTED in text or re.search(r"(?i)[?？]|^\[.\]|^~~|" + cues.TRANSIENT, text):
        return None
    # "Candidate:" is how a host's own memory process marks its scraps.
    if any(labels.parse(above) or above.startswith("Candidate:") for above in (text, *block.parents)):
        return None
    return candidate


def _candidate(kind: str, text: str, subject: str | None = None) -> Candidate:
    return Candidate(kind, text, round(IMPORTANCE[kind] - DISCOUNT, 2), subject)


def _announced(block: Block, text: str) -> Candidate | None:
    """After "Consensus:", or directly below a lead-in or heading such as "Lessons learned"."""
    parents, headings = [plain(parent) for parent in block.parents], list(block.headings)
    if cue := re.match(_CUE + r" ?[:：] ?", text):
        text = text[cue.end() :]
    elif parents:
        cue = re.fullmatch(_CUE + r"\W{0,3}", parents.pop())
    elif headings and block.form == "item":
        cue = re.fullmatch(_CUE + r"\W{0,3}", headings.pop())
        headings = headings[1:]  # the note's title is not what a list of decisions is about
    if not cue or not cue.lastgroup or not _has_substance(text) or re.search("(?i)" + cues.ASSIGNMENT, text):
        return None
    if _is_passing(headings[-1:]):
        return None
    # A meeting's "Consensus: close it" means nothing without the item that it was about.
    topic = _topic([*headings, *parents[:1]]) if cue.lastgroup == "decision" else None
    candidate = _candidate(cue.lastgroup, text)
    return replace(candidate, text=f"{topic}: {text}", topic=_topic_name(topic), gist=text) if topic else candidate


def _worded(block: Block, text: str) -> Candidate | None:
    kind = next((kind for kind, pattern in cues.WORDING if re.search("(?i)" + pattern, text)), None)
    if not kind or len(block.parents) > 1 or not _has_substance(text) or _is_passing(block.headings):
        return None
    if re.match(r"@?[\w.-]+: ", text) or re.search(r"(?i)\b(?:this|that|it)\W*$|\b(?:would|could|if)\b", text):
        return None  # somebody's turn in a discussion, a remark that points at one, or a mere possibility
    return _candidate(kind, text)


def _setting(block: Block, text: str) -> Candidate | None:
    """`Port: 5433` below "Staging database"."""
    match = re.fullmatch(r"([\w -]{2,30}) ?[:：] ?(\S.{0,60})", text) if block.form == "item" else None
    if not match or not re.search(rf"(?i)(?:^| )(?:{cues.SETTING_KEYS})$", match[1].strip()):
        return None
    nearest = [*block.headings[-1:], *(plain(parent) for parent in block.parents)]
    names = [_topic([name]) for name in nearest]
    if not names or not all(names) or len(match[2].split()) > 4 or _is_passing(block.headings):
        return None
    # Every heading below the title is part of the subject: "Staging > Database" is not "Production > Database".
    outer = [name for heading in block.headings[:-1] if (name := _topic([heading]))]
    place = [name for name in (*outer, *names) if name]
    key = match[1].strip()
    subject = ":".join(filter(None, map(slug, (*place, key))))
    return _candidate("fact", f"{', '.join(place[-2:])}: {key.lower() if key.istitle() else key} {match[2]}", subject)


def _has_substance(text: str) -> bool:
    text = re.sub(r"\w+://\S+", "", text)
    return len(text.split()) >= 4 or len(re.findall("[\u3040-\u9fff]", text)) >= 8


def _is_passing(headings: Iterable[str]) -> bool:
    return any(re.search("(?i)" + cues.PASSING_SECTIONS, heading) for heading in headings)


def _topic(names: list[str]) -> str | None:
    """The innermost of these headings or bullets that names something."""
    for name in reversed(names):
        name = re.sub(_DECORATION, "", name).strip(" :：-–—")
        vague = re.fullmatch(f"(?i){cues.VAGUE_HEADINGS}", name) or re.fullmatch(_CUE, name)
        if slug(name) and len(name) <= 140 and not vague and not dates.from_heading(name):
            return shorten(name, 140)
    return None


def _topic_name(topic: str) -> str:
    """An issue or pull request is a steadier name than its title, and lets `gitmem log` follow it."""
    number = re.search(r"(?:([A-Za-z][\w-]*)#|#)(\d+)", topic)
    return f"{(number[1] or 'issue').lower()}:{number[2]}" if number else slug(topic, 40)


OFFLINE = Extractor("offline", 1, _run)
