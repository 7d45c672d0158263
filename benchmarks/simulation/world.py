"""The clones, and the steps that they take. Commits, pulls and pushes are real git with the real hooks and driver."""

import random
import re
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import gitmem
from gitmem.ops import opening, syncing
from simulation.clone import NO_HOOKS, Clone, Entry, Violation, token_in
from simulation.truth import Act, Repeat, Statement, Truth

WEIGHTS = {
    "note": 24, "repeat": 6, "chat": 5, "curate": 2, "squash": 2, "reword": 6, "strike": 2,
    "edit": 6, "delete": 5, "retract": 3, "consolidate": 6, "sync": 15, "pull": 12, "push": 6,
}  # fmt: skip
STEPS_A_DAY = 12
SUBJECTS = ["db:engine", "person:ana:city", "project:atlas:host", "deploy:day", "editor:theme", "pr:412:approach"]
WORDS = "amber basil cedar delta ember fjord grove heron indigo jasper kelp lotus maple nickel onyx pearl".split()  # noqa: SIM905


def _quiet(message: str) -> None:
    pass


class World:
    """The first clone merges, the second rebases, and the third is shallow."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.random, self.truth, self.counts, self.number = random.Random(seed), Truth(), Counter[str](), 0
        self.remote, *self.clones = (Clone(folder / name) for name in ("remote.git", "merges", "rebases", "shallow"))
        first, top = self.clones[0], Clone(folder)
        top.git("init", "-q", "--bare", "-b", "main", "remote.git")
        top.git("init", "-q", "-b", "main", "merges")
        gitmem.init(first.root, on_warning=_quiet)
        first.git("remote", "add", "origin", self.remote.root.as_uri())
        self.note(first)
        self.sync(first)
        for clone, options in zip(self.clones[1:], ([], ["--depth=1"]), strict=True):
            top.git("clone", "-q", *options, self.remote.root.as_uri(), clone.root.name)
            gitmem.init(clone.root, on_warning=_quiet)
            clone.knows |= self.remote.knows
        for clone in self.clones:
            clone.git("config", "pull.rebase", str(clone is self.clones[1]).lower())

    def step(self) -> None:
        self.number += 1
        (name,) = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
        self.counts[name] += 1
        getattr(self, name)(self.random.choice(self.clones))

    def settle(self) -> None:
        """Two rounds bring everything everywhere, so a third must make no commit."""
        for clone in self.clones * 2:
            self.sync(clone)
        tip = self.remote.git("rev-parse", "HEAD")
        for clone in self.clones:
            self.sync(clone)
        if self.remote.git("rev-parse", "HEAD") != tip:
            raise Violation("at rest: a sync with nothing new has made a commit")

    # Writing

    def note(self, clone: Clone) -> None:
        token, day, subject = f"k{len(self.truth.statements):04}", self._day(), self.random.choice(SUBJECTS)
        words = " ".join([*self.random.sample(WORDS, 3), token, *self.random.choice([[], [], [], ["@bo"], ["@cy"]])])
        self.truth.statements[token] = Statement(subject, day, f"memory/{day}.md", words)
        self._append(clone, f"memory/{day}.md", f"- {self.random.choice(['Fact', 'Decision'])}({subject}): {words}")

    def repeat(self, clone: Clone) -> None:
        said = Repeat("lunch:place", self._day(), f"Lunch is at the {self.random.choice(WORDS[:3])} place.")
        self.truth.repeats.append(said)
        self._write_lines(clone, f"memory/{said.day}.md", f"- Preference({said.subject}): {said.words}")

    def chat(self, clone: Clone) -> None:
        n = self.number
        forms = [
            [f"- Read {n} pages of the manual."],
            [f"- The staging database listens on port {5000 + n}."],
            ["", f"## Call {n}", f"- Lesson: Never skip check {n} before a release."],
            ["```sh", f"make target{n}", "```"],
        ]
        self._write_lines(clone, f"memory/{self._day()}.md", *self.random.choice(forms))

    def curate(self, clone: Clone) -> None:
        self._write_lines(clone, "MEMORY.md", f"- Shelf {self.number} holds the {self.random.choice(WORDS)} papers.")

    def squash(self, clone: Clone) -> None:
        clone.git("switch", "-qC", "topic")
        self.note(clone)
        self.note(clone)
        clone.git("switch", "-q", "main")
        clone.git("merge", "-q", "--squash", "topic")
        self._commit(clone)

    def reword(self, clone: Clone) -> None:
        if found := self._line(clone):
            statement, line = found
            label, words = line.split(": ", 1)
            statement.words = f"{re.sub(' r[0-9]+$', '', words)} r{self.number}"
            self._rewrite(clone, statement.path, line, f"{label}: {statement.words}\n")

    def strike(self, clone: Clone) -> None:
        """Only a line that has its entry, and not one that a correction could be taken for."""
        if (found := self._line(clone)) and token_in(found[1]) in {entry.token for entry in clone.entries()}:
            gitmem.Memory(clone.root, on_warning=_quiet).consolidate(mode="heuristic", apply=True)
            found[0].line_removed = True
            self._rewrite(clone, found[0].path, found[1], "", hooks=True)

    def edit(self, clone: Clone) -> None:
        if entry := self._entry(clone):
            statement = self.truth.statements[entry.token or ""]
            statement.edits.add(f"e{self.number}")
            statement.was_edited = True
            clone.write(entry.path, f"{clone.read(entry.path).rstrip()} e{self.number}\n")
            self._act(clone, "edit", entry.path)
            self._commit(clone)

    def delete(self, clone: Clone) -> None:
        if entry := self._entry(clone):
            self.truth.statements[entry.token or ""].deleted = True
            (clone.root / entry.path).unlink()
            self._act(clone, "delete", entry.path)
            clone.commit()

    def retract(self, clone: Clone) -> None:
        if entry := self._entry(clone):
            self.truth.statements[entry.token or ""].retracted = True
            gitmem.Memory(clone.root, on_warning=_quiet).retract(entry.fields["id"])

    def consolidate(self, clone: Clone) -> None:
        gitmem.Memory(clone.root, on_warning=_quiet).consolidate(mode="heuristic", apply=True)

    # Exchanging

    def sync(self, clone: Clone) -> None:
        try:
            self._sync(clone)
        except gitmem.GitmemError as error:
            if not (named := re.match("conflict in (.*?): ", str(error))):
                raise
            if unjust := [path for path in named[1].split(", ") if not self._is_disputed(clone, path)]:
                raise Violation(f"only real conflicts: sync in {clone.root.name} stopped on {unjust}") from None
            self.pull(clone, resolve=True)
            self._sync(clone)
        clone.knows |= self.remote.knows
        self.remote.knows |= clone.knows

    def pull(self, clone: Clone, *, resolve: bool = False) -> None:
        kind = "rebase" if clone is self.clones[1] else "merge"
        done = clone.run("pull", "-q", "--no-edit")
        while done.returncode:
            paths = clone.unmerged()
            real = [path for path in paths if self._is_disputed(clone, path)]
            if not paths or not all(self._has_one_side(clone, path) for path in {*paths} - {*real}):
                raise Violation(f"only real conflicts: pull in {clone.root.name}: {done.stdout}{done.stderr}")
            self.counts["real conflicts" if real else "pulls stopped by a deletion"] += 1
            if not (real or resolve):
                clone.git(kind, "--abort")
                return self.sync(clone)
            for path in paths:
                self._resolve(clone, path, f"{kind.upper()}_HEAD")
            clone.git("add", "-A")
            done = clone.run("-c", "core.editor=true", kind, "--continue")
        clone.knows |= self.remote.knows

    def push(self, clone: Clone) -> None:
        """Half of them as from a clone without gitmem, which leaves notes for two others to extract."""
        self.pull(clone)
        clone.git(*self.random.choice([(), NO_HOOKS]), "push", "-q")
        self.remote.knows |= clone.knows

    def _sync(self, clone: Clone) -> None:
        with opening.opened(clone.root, _quiet) as workspace:
            syncing.sync(workspace)

    def _is_disputed(self, clone: Clone, path: str) -> bool:
        """Whether people have done to this file, unknown to each other, what no program should settle."""
        sides = clone.knows - self.remote.knows, self.remote.knows - clone.knows
        ours, theirs = ({act.kind for n in side if (act := self.truth.acts[n]).path == path} for side in sides)
        return bool(ours and theirs and {"rewrite", "edit"} & (ours | theirs))

    def _has_one_side(self, clone: Clone, path: str) -> bool:
        """git asks no driver about an entry that one side has deleted, and may take it for renamed to another."""
        stages = clone.git("ls-files", "--unmerged", "--format=%(stage)", "--", path).split()
        is_whole = {"2", "3"} <= set(stages)
        return path.startswith("bank/entries/") and (not is_whole or len(set(_ids(clone.read(path)))) > 1)

    def _resolve(self, clone: Clone, path: str, other: str) -> None:
        """As a careful person would: every line in its newest wording, and of two edits to an entry, one."""
        self._act(clone, "rewrite" if path.startswith("memory/") else "edit", path)
        if path.startswith("memory/"):
            return clone.write(path, self._newest(*(clone.run("show", f":{n}:{path}").stdout for n in (1, 2, 3))))
        versions = [text for commit in ("HEAD", other) if (text := clone.run("show", f"{commit}:{path}").stdout)]
        statement = self.truth.statements.get(token_in("".join(versions)) or "")
        if not versions or (statement and statement.deleted):
            return (clone.root / path).unlink(missing_ok=True)
        kept = max(versions, key=lambda text: ("status: retracted" in text, len(_edits(text))))
        if statement:
            statement.edits -= _edits("".join(versions)) - _edits(kept)
        clone.write(path, kept)

    def _newest(self, base: str, ours: str, theirs: str) -> str:
        old, mine, others = (_units(text) for text in (base, ours, theirs))
        struck = {name for name in old if name not in mine or name not in others}
        both = {name: max(mine.get(name, ""), others.get(name, ""), key=_revision) for name in {**mine, **others}}
        return "".join(text for name, text in both.items() if name not in struck)

    # Small steps

    def _day(self) -> str:
        """Mostly today, so that clones meet in one note, and sometimes a late one."""
        back = self.random.choice([0, 0, 0, 0, 1, 4])
        return str(date(2025, 1, 25) + timedelta(days=self.number // STEPS_A_DAY - back))

    def _act(self, clone: Clone, kind: str, path: str) -> None:
        clone.knows.add(len(self.truth.acts))
        self.truth.acts.append(Act(kind, path))

    def _commit(self, clone: Clone) -> None:
        clone.commit(hooks=self.random.random() < 0.65)

    def _append(self, clone: Clone, path: str, *lines: str) -> None:
        clone.write(path, (clone.read(path) or f"# {Path(path).stem}\n\n") + "".join(line + "\n" for line in lines))
        self._act(clone, "append", path)
        self._commit(clone)

    def _write_lines(self, clone: Clone, path: str, *lines: str) -> None:
        self.truth.lines.update((path, line) for line in lines)
        self._append(clone, path, *lines)

    def _rewrite(self, clone: Clone, path: str, line: str, new: str, *, hooks: bool = False) -> None:
        clone.write(path, clone.read(path).replace(line + "\n", new))
        self._act(clone, "rewrite", path)
        clone.commit() if hooks else self._commit(clone)

    def _line(self, clone: Clone) -> tuple[Statement, str] | None:
        lines = [line for path in clone.paths("memory")[-3:] for line in clone.read(path).split("\n") if token_in(line)]
        line = self.random.choice(lines) if lines else ""
        return (self.truth.statements[token_in(line) or ""], line) if line else None

    def _entry(self, clone: Clone) -> Entry | None:
        """One of the last few, so that clones meet in one entry."""
        entries = sorted((entry for entry in clone.entries() if entry.token), key=lambda entry: entry.token or "")
        return self.random.choice(entries[-8:]) if entries else None


def _ids(text: str) -> list[str]:
    return re.findall(r"(?m)^id: (.*)", text)


def _edits(text: str) -> set[str]:
    return set(re.findall(r"(?<= )e\d+\b", text))


def _revision(line: str) -> int:
    return int(found[1]) if (found := re.search(r" r(\d+)$", line)) else len(line) - 10_000


def _units(note: str) -> dict[str, str]:
    """Its lines and fenced blocks, each by its token or else by its text and occurrence."""
    seen = Counter[str]()
    found = {}
    for unit in re.findall(r"```sh\n.*\n```\n|.*\n", note):
        seen[unit] += 1
        found[token_in(unit) or f"{seen[unit]} {unit}"] = unit
    return found
