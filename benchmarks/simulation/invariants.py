"""What must hold once all clones have synced. Each check gives its complaints."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from simulation.clone import Clone, Entry, token_in
from simulation.truth import Truth


def broken(clones: Sequence[Clone], remote: Clone, truth: Truth) -> dict[str, list[str]]:
    first, entries = clones[0], clones[0].entries()
    checks = {
        "same tree": same_tree(clones, remote),
        "one active answer": one_active_answer(entries, truth),
        "one chain": one_chain(entries, truth),
        "no cycles": no_cycles(entries),
        "nothing lost": nothing_lost(first, entries, truth),
        "nothing resurrected": nothing_resurrected(first, entries, truth),
    }
    return {name: found for name, check in checks.items() if (found := list(check))}


def same_tree(clones: Sequence[Clone], remote: Clone) -> Iterator[str]:
    for clone in clones:
        if clone.git("rev-parse", "HEAD^{tree}") != remote.git("rev-parse", "HEAD^{tree}"):
            yield f"{clone.root.name} differs from the remote"
        if left := clone.git("status", "--porcelain"):
            yield f"{clone.root.name} has uncommitted files: {left}"


def one_active_answer(entries: list[Entry], truth: Truth) -> Iterator[str]:
    """And it is one from the last day on which anything that still stands was said."""
    said = defaultdict(list)
    for token, statement in truth.statements.items():
        said[statement.subject] += [] if statement.deleted or statement.retracted else [(statement.day, token)]
    for repeat in truth.repeats:
        said[repeat.subject].append((repeat.day, repeat.words))
    for subject, answers in said.items():
        right = {answer for day, answer in answers if day == max(answers)[0]}
        active = [e.token or e.text for e in _on(entries, subject) if e.fields["status"] == "active"]
        if len(active) != bool(right) or not right.issuperset(active):
            yield f"{subject} has {active}, and should have one of {sorted(right)}"


def one_chain(entries: list[Entry], truth: Truth) -> Iterator[str]:
    """In the order of the days, with the mirrored fields to match."""
    for subject in sorted({said.subject for said in (*truth.statements.values(), *truth.repeats)}):
        left = {e.fields["id"]: e for e in _on(entries, subject) if e.fields["status"] != "retracted"}
        last = None
        while following := [e for e in left.values() if e.ids("supersedes") == (last.ids("id") if last else [])]:
            entry = left.pop(following[0].fields["id"])
            mirror = "superseded", entry.fields["id"], entry.fields["valid_from"]
            if last and tuple(map(last.fields.get, ("status", "superseded_by", "valid_until"))) != mirror:
                yield f"{last.path} does not mirror its successor"
            if last and last.fields["valid_from"] > entry.fields["valid_from"]:
                yield f"{entry.path} replaces a later entry"
            last = entry
        if left:
            yield f"off the chain of {subject}: {[entry.path for entry in left.values()]}"


def no_cycles(entries: list[Entry]) -> Iterator[str]:
    try:
        TopologicalSorter({entry.fields["id"]: entry.ids("supersedes") for entry in entries}).prepare()
    except CycleError as error:
        yield " -> ".join(error.args[1])


def nothing_lost(clone: Clone, entries: list[Entry], truth: Truth) -> Iterator[str]:
    yield from (f"{path} lacks {line!r}" for path, line in truth.lines if line not in clone.read(path).split("\n"))
    by_token = {entry.token: entry for entry in entries}
    for token, statement in truth.statements.items():
        if not statement.line_removed and f": {statement.words}\n" not in clone.read(statement.path):
            yield f"{statement.path} lacks {statement.words!r}"
        if statement.deleted:
            continue
        if not (entry := by_token.get(token)):
            yield f"{token} has no entry"
        elif missing := statement.edits.difference(entry.text.split()):
            yield f"{entry.path} lacks the edits {sorted(missing)}"
        elif not (statement.was_edited or statement.line_removed) and entry.text != statement.words:
            yield f"{entry.path} does not say {statement.words!r}"


def nothing_resurrected(clone: Clone, entries: list[Entry], truth: Truth) -> Iterator[str]:
    lines = Counter(token_in(line) for path in clone.paths("memory") for line in clone.read(path).split("\n"))
    for token, statement in truth.statements.items():
        own = [entry for entry in entries if entry.token == token]
        if lines[token] > (not statement.line_removed):
            yield f"an old line of {token} is back in {statement.path}"
        if len(own) > (not statement.deleted):
            yield f"{own[-1].path} is back"
        if statement.retracted:
            yield from (f"{e.path} is no longer retracted" for e in own if e.fields["status"] != "retracted")


def _on(entries: list[Entry], subject: str) -> list[Entry]:
    return [entry for entry in entries if entry.fields["subject"] == subject]
