"""Classes of words that mean the same in anyone's notes. The models learn what each is worth.

Single words tie a model to the habits of its corpus. These carry over, and to languages of which it has seen little.
"""

import re
from functools import cache, lru_cache
from itertools import pairwise

from gitmem.core.notes import Block
from gitmem.extract.phrasing import KEY_VALUE

# A word, two words joined by "_", or in a script without spaces any run of characters.
_IN_TEXT = {
    "rule": """always never must do_not don't should_not shouldn't should_be by_default from_now going_forward
        henceforth rule rules policy standing whenever mandatory forbidden prohibited permission avoid convention
        必须 禁止 不要 以后 不得 一律 务必 永远 规则 всегда никогда нельзя обязательно правило immer niemals sempre
        siempre nunca toujours jamais""",
    "liking": """prefers prefer preferred preference likes wants hates dislikes expects loves values clarified
        corrected insists not_want doesn't_want 喜欢 希望 偏好 讨厌 要求 предпочитает хочет любит bevorzugt prefere
        prefiere préfère""",
    "choice": """decided decision chose chosen switched renamed adopted agreed consensus changed_to set_to now_uses
        instead no_longer default primary replaces replaced migrated moved_to 改为 改用 改成 换成 决定 切换 默认 不再
        решили решение перешли теперь entscheidung""",
    "quirk": """doesn't does_not can't cannot won't requires require fails workaround root_cause because otherwise
        limit limits silently unless breaks gotcha lesson only_works not_supported 不支持 原因 否则 不能 无法 教训
        причина иначе""",
    "whereabouts": """lives stored located runs_on hosted port repo id account timezone username url email phone
        端口 位置 地址 账号 时区 порт адрес""",
    "routine": """every daily weekly nightly monthly weekdays each_morning mondays tuesdays wednesdays thursdays
        fridays 每天 每周 每日 каждый ежедневно""",
    "state": """ok healthy passed passing still ongoing pending awaiting waiting currently so_far remaining blocked
        expired progress progressing idle clean complete completed success successful successfully yet http_200 done
        ready verified sent emailed todo
        正常 待 完成 成功 目前 пока готово""",
    "day": """today tonight tomorrow yesterday this_week this_morning this_afternoon all_day overnight 今天 明天 今日
        昨天 сегодня завтра вчера""",
    "plan": """will next need_to needs_to could might would consider maybe perhaps probably todo recommend
        recommended recommendation idea think 建议 计划 可以 考虑 может""",
    "talk": "you your you're you'll let_me i'll let's 你",
    "praise": """comprehensive excellent great perfect powerful beautiful professional seamless robust amazing
        valuable crucial essential significant""",
}
_OPENING_A_REPORT = frozenset(
    """fixed verified tested ran checked sent pushed committed completed reviewed produced generated deployed updated
    added created built confirmed wrote found read posted drafted researched restarted cleaned delivered
    installed expanded recommended implemented removed helped""".split()  # noqa: SIM905
)
_ABOVE = {
    "lasting": """decision decisions decided lesson lessons learned learnings preference preferences rule rules gotcha
        gotchas people contacts config configuration remember important feedback account accounts identity correction
        corrections credentials policy workaround instructions facts durable conventions consensus conclusion
        规则 教训 决策 决定 偏好 配置 记住 身份 原则 правила решения уроки запомнить""",
    "passing": """status next todo pending heartbeat research findings news idea ideas feature features files content
        contents plan options test tests results metrics stats conversation digest analysis progress examples
        recommendations questions attendance agenda sources commits tomorrow sent briefing delivered deliverable failed
        action actions fixes
        状态 待办 计划 下一步 心跳 新闻 学习 功能 测试 分析 建议 статус планы""",
}
# The last word of the key in `Key: value`.
_KEYS = {
    "setting": """port host hostname domain endpoint region timezone zone provider toolchain engine database model
        timeout ttl limit retention schedule owner contact birthday pronouns language version address url repo path
        location account channel role threshold interval 端口 时区 域名 地址 模型 порт пояс адрес""",
    "reading": """status result results count total duration time date started finished uptime usage now today open
        errors tests build commit source price balance score 状态 结果 时间 статус""",
}
# Whether each value of `of` may only speak for a statement, or only against it.
SIGNS = (1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, 1, -1, 1, -1)


def of(block: Block) -> list[float]:
    words = _words(block.text[:600])
    first = next((word for word in re.findall("[a-z]{3,}", block.text[:40].lower())), "")
    pair = KEY_VALUE.match(block.text)
    key = pair["key"].strip("* ").rpartition(" ")[2] if pair and len(pair["value"].split()) <= 6 else ""
    return [
        *(_has(cues, words, block.text) for cues in _IN_TEXT.values()),
        first in _OPENING_A_REPORT,
        *_above(_nearest(block)),
        *(_has(cues, _words(key), key) for cues in _KEYS.values()),
    ]


def is_passing(block: Block) -> bool:
    """Whether it speaks of the day or of a plan, or stands in a section that does."""
    words = _words(block.text[:600])
    return _above(_nearest(block))[1] or any(_has(_IN_TEXT[name], words, block.text) for name in ("day", "plan"))


def _nearest(block: Block) -> str:
    return " ".join([*block.headings[1:][-1:], *block.parents[-1:]]) or "".join(block.headings)


@lru_cache(maxsize=256)
def _above(text: str) -> tuple[bool, ...]:
    return tuple(_has(cues, _words(text), text) for cues in _ABOVE.values())


def _words(text: str) -> set[str]:
    words = re.findall(r"[\w']+", text.lower().replace("’", "'"))
    return {*words, *map("_".join, pairwise(words))}


def _has(cues: str, words: set[str], text: str) -> bool:
    spaced, unspaced = _split(cues)
    return not spaced.isdisjoint(words) or (not text.isascii() and any(cue in text for cue in unspaced))


@cache
def _split(cues: str) -> tuple[frozenset[str], list[str]]:
    return frozenset(cues.split()), [cue for cue in cues.split() if cue > "\u3000"]
