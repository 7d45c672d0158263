"""Wording that says by itself that it will last. It is kept whatever the models think, as its author would expect."""

import re

from gitmem.core.notes import Block
from gitmem.extract import cues
from gitmem.extract.phrasing import Phrase

_PERSON = r"(?:(?i:the user|user)|[A-Z][\w-]+)"
_WORDING = {
    "decision": r"^(?i:(?:we|the team)(?: have|'ve)? (?:decided|agreed) (?:to|on|that|against|not to) )"
    r"|^(?i:(?:we |i )?(?:have )?(?:switched|migrated)\b).{0,50} from [A-Z`].{0,40} to [A-Z`]"
    r"|(?i:\b(?:from now on|going forward|no longer uses?)\b)|^(?:从现在起|以后都|今后)",
    "preference": rf"^{_PERSON} (?:strongly |really |always )?(?:prefers|dislikes|hates) (?!to |that |the \w+ one)"
    rf"|^{_PERSON} always wants |^(?i:(?:always|never) (?:use|run|send|ask|push|commit|deploy|share|delete|store))\b",
    "lesson": r"^(?i:(?:we |i )?(?:learned|learnt) (?:the hard way )?that )",
}
_SETTING = r"(?:.*-)?(?:port|host|hostname|endpoint|region|timezone|ttl|timeout|pool-size|rate-limit|端口|时区|порт)"
_HINT = (
    r"decided|agreed|switched|migrated|now on|forward|longer|prefers|likes|hates|always|never|learn|从现在|以后|今后"
    r"|(?:port|host|name|point|region|zone|ttl|timeout|size|limit|口|区|порт)\W{0,2}[:：]"
)


def may_have(block: Block) -> bool:
    """A quick look, to spare most statements the rest."""
    return bool(re.search(_HINT, block.text.lower()))


def kind(block: Block, phrase: Phrase) -> str | None:
    if not may_have(block) or cues.is_passing(block) or len(block.parents) > 1 or len(block.text) > 300:
        return None
    if phrase.key and phrase.topic and re.fullmatch(_SETTING, phrase.key) and len(phrase.body.split()) <= 6:
        return "fact"
    if len(phrase.body) < 20 or re.search(r"(?i)\b(?:if|after all|for now|this one)\b", phrase.body):
        return None
    return next((name for name, pattern in _WORDING.items() if re.search(pattern, phrase.body)), None)
