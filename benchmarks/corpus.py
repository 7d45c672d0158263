"""A seeded workspace of any size: committed notes, with the entries that gitmem makes from them."""

import os
import random
import re
import subprocess
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path

CORPUS = Path(__file__).parent.parent / "training/corpus"
ENGLISH = ("aide", "biz", "build", "dev", "flat", "ops", "run", "team")
KINDS = ("Fact", "Decision", "Preference", "Lesson")
MOST_COMMITS = 3_650  # each writes the whole listing of memory/ again, so more notes share their commits
COMMON = "the a of to and in for with on is we that after deploy test review build cache server release"
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Benchmark"), ("EMAIL", "benchmark@example.org"))
}


class Writer:
    """Notes of about 5 kB and 45 bullets, whose words have a Zipf distribution."""

    def __init__(self, seed: int = 1) -> None:
        self.random = random.Random(seed)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
        made_up = ("".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(30_000))
        self.vocabulary = [*COMMON.split(), *made_up]
        self.weights = list(accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))

    def words(self, count: int) -> str:
        return " ".join(self.random.choices(self.vocabulary, cum_weights=self.weights, k=count))

    def question(self) -> str:
        return self.words(4)

    def note(self, day: date, labelled: int, subjects: int) -> str:
        bullets = [f"- {self.words(self.random.randint(8, 28))}" for _ in range(45)]
        for line in self.random.sample(range(45), labelled):
            subject = self.random.randrange(subjects)
            bullets[line] = f"- {self.random.choice(KINDS)}(area{subject % 50}:topic{subject}): {self.words(14)}"
        sections = (f"## {self.words(3)}\n\n" + "\n".join(bullets[n : n + 9]) for n in range(0, 45, 9))
        return f"# {day}\n\n" + "\n\n".join(sections) + "\n"

    def log(self, day: date, labelled: int, subjects: int) -> str:
        """5 kB of an invented English log, on which the offline extractor has its real work to do."""
        files = sorted(file for file in CORPUS.glob("*.txt") if file.name.startswith(ENGLISH))
        text = re.sub(
            r" ?\{\{.*\}\}|(?m:^=== .*|^# .*)|\d{4}-\d\d-\d\d", "", self.random.choice(files).read_text("utf-8")
        )
        start = self.random.randrange(max(1, len(text) - 5000))
        lines = text[start : start + 5000].replace("```", "").split("\n")[1:-1]
        labels = [line for line in self.note(day, labelled, subjects).split("\n") if "(area" in line]
        return "\n".join([f"# {day}", *lines, "", "## Notes", *labels, ""])


def environment(home: Path) -> dict[str, str]:
    kept = {key: value for key, value in os.environ.items() if not key.startswith(("GIT_", "PYTHONDONT"))}
    models = {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")}
    return kept | IDENTITY | models | {"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}


def build(root: Path, notes: int, entries: int, env: dict[str, str]) -> None:
    write_notes(root, notes, entries, env)
    _run(root, env, "gitmem", "init")
    replay(root, env)
    _run(root, env, "gitmem", "reindex")


def write_notes(root: Path, notes: int, entries: int, env: dict[str, str]) -> None:
    """A note a day, in a repository that gitmem has not seen."""
    (root / "memory").mkdir(parents=True)
    writer, days = Writer(), [date(2026, 1, 1) - timedelta(days=notes - n) for n in range(notes)]
    for n, day in enumerate(days):
        labelled = (n + 1) * entries // notes - n * entries // notes
        (root / f"memory/{day}.md").write_text(writer.note(day, labelled, max(1, entries // 4)))
    for command in ("init -q -b main", "config gc.auto 0", "add .", "commit -qm Notes", "gc -q"):
        _run(root, env, "git", *command.split())


def replay(root: Path, env: dict[str, str]) -> None:
    """`init` makes the entries in a few commits. This commits them with their notes, as the hooks would have."""
    rows = [row.split() for row in _run(root, env, "git", "ls-files", "--stage").decode().splitlines()]
    days = [path[7:17] for *_, path in rows if path.startswith("memory/")]
    places = {day: n * min(len(days), MOST_COMMITS) // len(days) for n, day in enumerate(days)}
    commits: list[list[str]] = [[] for _ in range(max(places.values()) + 1)]
    for mode, blob, _, path in rows:
        day = path[7:17] if path.startswith("memory/") else days[0]
        if path.startswith("bank/entries/"):
            day = (root / path).read_text().split("valid_from: ")[1][:10]
        commits[places[day]].append(f"M {mode} {blob} {path}\n")
    commit = "commit refs/heads/replay\ncommitter Benchmark <benchmark@example.org> {} +0000\ndata 5\nNotes\n{}"
    script = (commit.format(1_500_000_000 + n, "".join(files)) for n, files in enumerate(commits))
    _run(root, env, "git", "fast-import", "--quiet", stdin="".join(script).encode())
    for command in ("reset -q --soft replay", "reflog expire --expire=now --all", "gc -q --prune=now"):
        _run(root, env, "git", *command.split())


def _run(root: Path, env: dict[str, str], *command: str, stdin: bytes = b"") -> bytes:
    return subprocess.run(command, cwd=root, env=env, input=stdin, check=True, capture_output=True).stdout
