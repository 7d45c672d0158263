"""The wording that the offline extractor goes by. Each pattern is matched without regard to case."""

# Words that stand for a kind, as a heading, a lead-in or a prefix.
SYNONYMS = {
    "decision": r"decisions?|decided|consensus|conclusions?|agreed|agreements?|决定|决策|решения|решили",
    "lesson": r"lessons?|learnings?|takeaways?|gotchas?|pitfalls?|教训|经验教训|踩坑|урок|уроки",
    "preference": r"preferences?|偏好|предпочтени[ея]",
    "fact": r"facts?|事实|факты?",
}
BEFORE_SYNONYM = (
    r"(?:(?:key|final|new|important|main|major|critical|user|team|meeting|design|technical|\w+'s) |重要|关键|用户)?"
)
AFTER_SYNONYM = r"(?: (?:made|learned|learnt|logged|confirmed|noted|today|(?:from|in|of) (?:this |the )?meeting))?"

# A sentence that says by itself that it will last. The first that matches gives the kind.
WORDING = (
    ("decision", r"^(?:we|i|the team|team)?(?: have|'ve)? ?(?:decided|agreed) (?:to|on|that|against|not to) "),
    ("decision", r"^(?:we |i )?(?:have )?(?:switched|migrated|standardi[sz]ed)\b.{0,60}\b(?:from .{1,60} to|on) \w"),
    ("decision", r"\b(?:from now on|going forward|henceforth)\b|^(?:从现在起|以后都|今后)|^(?:отныне|с этого момента)"),
    ("lesson", r"^(?:we |i )?(?:learned|learnt) (?:the hard way )?that |^note to self\b"),
    ("preference", r"^(?:the user|user|(?-i:[A-Z])[\w-]+) (?:strongly |really )?(?:prefers|dislikes|hates) "),
    ("preference", r"^(?:i|we) prefer |^\w{1,6}(?:更喜欢|不喜欢|偏好)\w|^\w+ предпочитает "),
    ("preference", r"^(?:always|never) (?:use|run|send|ask|check|push|commit|deploy|share|delete|reply|keep|store)\b"),
)

# `key: value` is a setting, not a reading of the day, when the key ends in one of these.
SETTING_KEYS = (
    r"port|host(?:name)?|domain|endpoint|region|time ?zone|provider|toolchain|database|"
    r"default \w+|timeout|ttl|pool size|rate limit|birthday|pronouns|端口|时区|域名|порт|часовой пояс"
)

# Sections whose lines are about the day, about plans, or about other people's work.
PASSING_SECTIONS = (
    r"\b(?:heartbeat|to-?dos?|action items?|next steps?|tomorrow|pending(?! proposals)|open questions?|attendance|"
    r"inbox|news|trending|digest|research|options?|ideas?|examples?|templates?|session|conversation summary)\b"
    r"|待办|下一步|心跳"
)
# Headings that do not say what their lines are about.
VAGUE_HEADINGS = (
    r"(?:daily |meeting |other |technical |key )?(?:notes?|log|misc\w*|summary|details?|overview|updates?|status|"
    r"memory.*|morning|afternoon|evening|today|setup|config\w*|settings|context|discussion|agenda|minutes|other)"
)
TRANSIENT = (
    r"\b(?:today|tonight|tomorrow|yesterday|this (?:morning|afternoon|week)|next (?:week|meeting|time)|for now|"
    r"after lunch|maybe|perhaps|might|not sure|unclear|tbd|todo)\b|今天|明天|сегодня|завтра"
)
# "Ana to file an issue": a task, even under "Conclusion".
ASSIGNMENT = (
    r"^@?(?!(?:we|ok|okay|fine|good|happy|agreed?|decided?|prefer|switch\w*|move\w*|not|how)\b)[\w-]+ (?:to|will) \w"
    r"|^(?:ping|action)\b"
)
