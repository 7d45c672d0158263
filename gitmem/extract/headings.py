"""What a statement is about, going by the headings and the lead-in above it."""

import re
from functools import lru_cache

from gitmem.core import dates, terms
from gitmem.core.notes import Block
from gitmem.core.text import plain, shorten

MAX_NAME = 110
# Words for a kind, as a heading, a lead-in or a prefix.
_KINDS = {
    "decision": r"decisions?|decided|consensus|conclusions?|agreed|agreements?|resolved|决定|决策|решения|решили",
    "lesson": r"lessons?|learnings?|learned|takeaways?|gotchas?|pitfalls?|教训|经验教训|踩坑|урок|уроки",
    "preference": r"preferences?|偏好|предпочтени[ея]",
    "fact": r"facts?|事实|факты?",
}
_KIND = (
    r"(?i)\W{0,4}(?:(?:key|final|new|important|main|major|critical|user|team|meeting|design|technical|\w+'s) "
    r"|重要|关键|用户)?(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in _KINDS.items()) + r")"
    r"(?: (?:made|learned|learnt|logged|confirmed|noted|captured|today|(?:from|in|of) (?:this |the )?meeting))?"
)
# A name made of these alone says what sort of lines follow, but not what they are about.
_VAGUE = frozenset(
    """accomplished accomplishment achievement action active activity added additional admin afternoon agenda answer
    applied approach architecture background bit bob briefing built call captured catch cause change changed chat check
    checkpoint cleanup compaction complete completed conclusion config configuration configured confirmed consensus
    content context continued conversation core created critical current daily day decided decision delivered detail
    discovered discovery discussed discussion done durable early else end entry etc evening event everything executed
    feature final finding first fix fixed flush follow full future general gotcha ground happened heartbeat highlight
    housekeeping identified impact implementation implemented important info information insight issue item key known
    late later learned learning lesson log logged long loose made main major meeting memory memories midday milestone
    minute misc miscellaneous morning new next night note notable noted now observation odd ongoing open other outcome
    overnight overview pattern pending point pre preference problem progress quick random recap recent reference
    reflection remember reminder report resolution resolved result review root rule scratch second self session
    setting setup solution standing state status step stuff summary sync takeaway task technical term thing thought
    timeline today todo topic up update updated various weekly work worked working workaround wrap fact consensus
    side worth holding remembering keeping file found activities discoveries
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun am pm
    utc gmt est pst cet cst edt pdt mst jan feb mar apr jun jul aug sep oct nov dec
    заметки итоги разное прочее сессия утро вечер день решения решение проблема результат статус важное выводы
    сделано контекст уроки детали задачи""".split()  # noqa: SIM905
) | frozenset(dates.MONTHS)
_VAGUE_CHINESE = (
    r"今[日天]|[上中下]午|晚[上间]|早[上晨]|重要|关键|其[他它]|主要|[记纪]录|笔记|日[志记]|备[注忘]|总结|小结|工作|完成|事[项件]|任务|"
    r"决[定策]|经验|教训|问题|解决|方案|原因|结果|状态|进[展度]|内容|信息|配置|更新|说明|注意|要点|记忆|技术|细节|"
    r"[周星]期?[一二三四五六日天]|[年月日的与和及已]"
)
# A name with one of these says when something was said, rather than what it is about.
_OCCASION = (
    r"(?i)\b(?:call|meeting|sync|stand-?up|retro|review|chat|planning|catch-?up|check-?in|sit-?down|lunch|visit|session"
    r"|recap|debrief|conversation|handover|night|incident|postmortem|1:1|созвон|встреча)\b|会议|例会"
)
_CLOCK = r"~?\d\d?(?::\d\d)+(?: ?[AaPp]\.?[Mm]\b\.?)?|~?\b\d\d? ?[AaPp][Mm]\b"
_ZONE = r"(?: ?(?:UTC|GMT|MSK|IST|JST|KST|SGT|HKT|WIB|BST|CES?T|[ECMP][SD]?T|AE[SD]T|SAST)\b(?:[+-]\d+)?)?"
_WHEN = rf"(?:(?:{_CLOCK})(?: ?[-–—~] ?(?:{_CLOCK}))?{_ZONE}|\d{{4}}[-/.]\d\d?[-/.]\d\d?)"
_SYMBOLS = "[\u2190-\u2191\u2193-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\ufe0f\u200d\u20e3\U0001f000-\U0001faff]"
_NUMBERING = r"^\W*(?:\d+(?:\.\d+)*[.)、]|\d+\.\d+ |\d (?= )|[一二三四五六七八九十]+、)"
_STATE = (
    r"(?i:\b(?:complete[d]?|done|fixed|resolved|solved|success(?:ful)?|continued|in progress|live|final)\b|已?完成)"
)


def about(block: Block) -> tuple[str, ...]:
    """One or two names, the outer first. None at all if nothing above the statement names anything."""
    parents = block.parents[:-1] if block.form == "row" else block.parents
    return _about(block.headings, parents, block.date is None)


def announced_kind(block: Block) -> str | None:
    """The kind that the lead-in or the heading directly above announces."""
    above = [*block.headings[-1:], *block.parents][-1:]
    return _kind_named(above[0]) if above else None


def prefixed_kind(text: str) -> tuple[str | None, str]:
    """The kind in "Consensus: ..." or the like, and the text after it."""
    prefix, _, rest = text.replace("：", ":", 1).partition(":")
    kind = _kind_named(prefix) if len(prefix) < 40 and rest.strip() else None
    return (kind, text[len(prefix) + 1 :].strip()) if kind else (None, text)


def without_marks(text: str) -> str:
    """Without a ticked box, emoji or a time at its start, and emoji at its end."""
    while True:
        before = text
        text = text.removeprefix("[x] ").removeprefix("[X] ").strip()
        if not text.isascii():
            text = text[re.match(_SYMBOLS, text[:1]) is not None : -1 if re.match(_SYMBOLS, text[-1:]) else None]
        if re.match(r"\[?~?\d", text) and (when := re.match(_WHEN, text.removeprefix("["))):
            rest = text.removeprefix("[")[when.end() :].removeprefix("]")
            text = rest.lstrip(" -–—:") if re.match(r" ?[-–—:] | [A-Z]", rest) else text
        if text == before:
            return text


@lru_cache(maxsize=1_024)
def _kind_named(name: str) -> str | None:
    match = re.fullmatch(_KIND, _bare(name).rstrip("*_!. "))
    return match.lastgroup if match else None


@lru_cache(maxsize=256)
def _about(headings: tuple[str, ...], parents: tuple[str, ...], undated: bool) -> tuple[str, ...]:
    names = list(dict.fromkeys(filter(None, map(name, (*headings, *parents)))))
    if not names:
        return ()
    # "Database" needs the "Staging" above it. A whole sentence needs nothing, and a day's title is no topic.
    titled = len(names) == 2 and headings and name(headings[0]) == names[0] and not undated and not parents
    short = len(terms.words(names[-1])) <= (3 if parents and name(parents[-1]) else 2)
    both = short and not titled and len("".join(names[-2:])) <= MAX_NAME and not is_occasion(names[-2:][0])
    return tuple(names[-2:] if both else names[-1:])


@lru_cache(maxsize=1_024)
def name(heading: str) -> str:
    """Without times, numbering, emoji and vague parts. Empty if that is all there is."""
    parts = re.split(r" [-–—|·]+ |: |：", _bare(heading))
    named = [part.strip(" -–—:：,.") for part in parts if not is_vague(part) and not re.fullmatch(_STATE, part.strip())]
    return shorten(" - ".join(named), MAX_NAME)


def is_occasion(name: str) -> bool:
    return len(name.split()) <= 5 and "," not in name and bool(re.search(_OCCASION, name))


def is_vague(text: str) -> bool:
    words = terms.words(text if text.isascii() else re.sub(_VAGUE_CHINESE, " ", text))
    numbered = re.search(r"#\d|(?i:\b(?:issue|pr|rfc)s? ?\d)", text)
    return not numbered and all(
        word in _VAGUE or word.removesuffix("s") in _VAGUE or word in terms.STOP_WORDS or word.isdigit()
        for word in words
        if word.removesuffix("es") not in ("fix", "flush")
    )


def _bare(heading: str) -> str:
    """Each pattern is tried only where it can match, as compiling them all would be a tenth of a commit."""
    text = plain(heading) if heading.isascii() else re.sub(_SYMBOLS, " ", plain(heading))
    for aside in re.findall(r"[(（\[][^()（）\[\]]{1,80}[)）\]]", text):
        if re.search(_STATE, aside) or (re.search(r"\d", aside) and re.search(_WHEN, aside)) or len(aside) == 3:
            text = text.replace(aside, " ")
    if re.search(r"\d|、", text):
        text = re.sub(_NUMBERING, "", re.sub(_WHEN, " ", text).strip())
    text = " ".join(word for word in text.split() if "://" not in word).strip(" -–—:：|~")
    start, _, last = text.rpartition(" ")
    return start if start and last in ("at", "on", "from", "for") else text
