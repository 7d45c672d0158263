"""One clone, seen through git and its files. Nothing here uses gitmem's own parsers, so that their faults show."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

NO_HOOKS = ("-c", "core.hooksPath=/dev/null")


class Violation(AssertionError):
    """A promise is broken. The message begins with its name."""


@dataclass(frozen=True)
class Entry:
    path: str
    fields: dict[str, str]
    text: str

    def ids(self, name: str) -> list[str]:
        return re.findall(r"entry:\w+", self.fields.get(name, ""))

    @property
    def token(self) -> str | None:
        return token_in(self.text)


def token_in(text: str) -> str | None:
    """Each statement has a word of its own, by which it is followed through all its forms."""
    found = re.search(r"\bk\d{4}\b", text)
    return found[0] if found else None


class Clone:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.knows: set[int] = set()  # the numbers of the acts that have reached it

    def run(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *args], cwd=self.root, capture_output=True, text=True, stdin=subprocess.DEVNULL)

    def git(self, *args: str) -> str:
        done = self.run(*args)
        if done.returncode or re.search("could not be started|is not affected|is merged by line", done.stderr):
            raise Violation(f"git works: `git {' '.join(args)}` in {self.root.name}: {done.stdout}{done.stderr}")
        return done.stdout

    def commit(self, *, hooks: bool = True) -> None:
        self.git("add", "-A")
        self.git(*(() if hooks else NO_HOOKS), "commit", "-qm", "Change", "--allow-empty")

    def read(self, path: str) -> str:
        return (self.root / path).read_text() if (self.root / path).exists() else ""

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def paths(self, folder: str) -> list[str]:
        return sorted(str(file.relative_to(self.root)) for file in (self.root / folder).rglob("*.md"))

    def entries(self) -> list[Entry]:
        found = []
        for path in self.paths("bank/entries"):
            _, head, text = self.read(path).split("---\n", 2)
            found.append(Entry(path, dict(line.split(": ", 1) for line in head.splitlines()), text.strip()))
        return found

    def unmerged(self) -> list[str]:
        return self.git("diff", "--name-only", "--diff-filter=U").split()
