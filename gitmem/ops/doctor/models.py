"""Whether the models that are set up can be used. Nothing is sent or fetched to find out."""

import os
import re
from collections.abc import Iterator
from shutil import which

from gitmem.models import embedding, settings
from gitmem.models.local import judge, shelf
from gitmem.models.reply import Unavailable
from gitmem.ops import embedders, model_use
from gitmem.ops.doctor.findings import Finding, Result, found
from gitmem.store import runs, vectors
from gitmem.store.workspace import Listener, Workspace

_SHELL_WORDS = ("cd", "exec", "export", "set", "source", "unset", "if", "for", "while", "case", "eval", "command")


def check(workspace: Workspace) -> Result:
    chosen, candidates = settings.load(), embedders.candidates(workspace)
    used = [embedder for embedder, _ in embedders.with_vectors(workspace, candidates)]
    findings = list(_of_language_model(workspace, chosen.command))
    if vectors.others(workspace, []) and not (used and (shelf.is_installed() or not used[0].is_local)):
        findings.append(found(f".memory/{vectors.FOLDER}", embedders.why_none(workspace, candidates[0])))
    if used:
        local = [embedding.source(embedder.name) for embedder in used if embedder.is_local]
        findings += _of_files([*local, *filter(None, [embedders.reranker()]), judge.SOURCE])
    by_meaning = f"vectors from {used[0].name}" if used else "no vectors"
    return f"{chosen.describe() or 'no language model'}; {by_meaning}", findings


def _of_language_model(workspace: Workspace, command: str) -> Iterator[Finding]:
    program = re.match(r"(?:~/)?[\w./-]+(?=\s|$)", command)
    if program and program[0] not in (".", *_SHELL_WORDS) and not which(os.path.expanduser(program[0])):
        yield found(program[0], "is the model's command, but is not a program on the PATH")
    warnings: list[str] = []
    model_use.for_hook(Workspace(workspace.root, Listener(warnings.append), workspace.repo), "push")
    yield from (found(".git/gitmem", f"in a hook, {warning}") for warning in warnings)
    if cause := runs.backlog(workspace)[1]:
        yield found(".memory/logs", f"the model's last run stopped short: {cause}")


def _of_files(sources: list[shelf.Source]) -> Iterator[Finding]:
    for source in sources:
        if card := shelf.card(source):
            try:
                for name in card.checksums:
                    shelf.read(source, card, name)
            except Unavailable as error:
                yield found(str(source.folder), str(error))
