"""When a model is asked. A key in the environment is enough for a command, but a hook needs the user's word."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.core.problems import GitmemError
from gitmem.core.records import record
from gitmem.core.text import digest
from gitmem.store import files, runs
from gitmem.store.workspace import Workspace, today

# pre-commit comes through here, and imports the rest only for someone who has opted in.
if TYPE_CHECKING:
    from gitmem.ops.modelling import ModelRun

MODES = ("auto", "llm", "heuristic")
HOOKS = ("off", "push", "commit")
CHARACTERS_A_TOKEN = 3  # with the JSON around them
_SET_UP = "set OPENAI_API_KEY, OPENAI_BASE_URL or MEMORY_LLM_COMMAND"


@record
class ModelStatus:
    model: str | None  # where notes would be sent; None if no model is set up
    hooks: str  # "off", "push", or "commit", which includes pushes
    statements: int  # that the model has not seen
    notes: int
    tokens: int  # a rough count of what sending those would take


def for_command(workspace: Workspace, mode: str) -> ModelRun | None:
    if mode not in MODES:
        raise GitmemError(f"the mode must be one of {', '.join(MODES)}, not {mode!r}")
    if mode == "heuristic":
        return None
    from gitmem.models import settings
    from gitmem.ops.modelling import ModelRun

    chosen = settings.load()
    if mode == "llm" and not chosen.describe():
        raise GitmemError(f"no model is set up; {_SET_UP}, or use --mode heuristic")
    return ModelRun(workspace, chosen, chosen.deadline) if chosen.describe() else None


def for_hook(workspace: Workspace, hook: str) -> ModelRun | None:
    """Whatever is wrong with the model, the hook's other work goes ahead."""
    when, agreed = _consent(workspace)
    if HOOKS.index(when) < HOOKS.index(hook):
        return None
    try:
        run = for_command(workspace, "auto")
        if not run:
            raise GitmemError(f"none is set up in this environment; {_SET_UP}")
        if agreed != digest(run.settings.destination()):
            raise GitmemError(f"it is now {run.settings.describe()}; agree to that with `gitmem model --hooks {when}`")
    except GitmemError as error:
        workspace.warn(f"the model was not asked: {error}")
        return None
    run.seconds = run.settings.hook_deadline
    return run


def status(workspace: Workspace, hooks: str | None) -> ModelStatus:
    """With `hooks`, the user's choice is recorded first."""
    from gitmem.extract import prompt
    from gitmem.models import settings
    from gitmem.ops.learning import backlog
    from gitmem.ops.learning.scribe import Scribe
    from gitmem.store.committed import Committed, NoteVersion, with_committed
    from gitmem.store.draft import Draft

    chosen = settings.load()
    if hooks not in (None, *HOOKS):
        raise GitmemError(f"hooks must be one of {', '.join(HOOKS)}, not {hooks!r}")
    if hooks == "off":
        _file(workspace).unlink(missing_ok=True)
        runs.note_backlog(workspace, 0, None)
    elif hooks and not chosen.describe():
        raise GitmemError(f"no model is set up; {_SET_UP}")
    elif hooks:
        files.write(_file(workspace), f"{hooks} {digest(chosen.destination())}\n".encode())

    def survey(committed: Committed) -> list[list[int]]:
        draft, sizes = Draft(committed, today()), []
        notes = {NoteVersion(*note[:2]) for note in (*committed.notes_for_model(), *committed.pending_notes())}
        notes.update(backlog.waiting_sessions(draft))
        for done, note in enumerate(notes, 1):
            workspace.progress("Checking notes", done, len(notes))
            sizes.append([min(len(s.block.text), prompt.MAX_SHOWN) + 30 for s in backlog.waiting(Scribe(draft, note))])
        return list(filter(None, sizes))

    sizes = with_committed(workspace, workspace.repo.head(), survey)
    statements = sum(map(len, sizes))
    characters = sum(map(sum, sizes)) + -(-statements // chosen.batch) * 3 * len(prompt.INSTRUCTIONS)
    return ModelStatus(
        chosen.describe(), _consent(workspace)[0], statements, len(sizes), characters // CHARACTERS_A_TOKEN
    )


def _file(workspace: Workspace) -> Path:
    """Inside `.git`, where no clone or pull can put it."""
    return workspace.repo.common_dir / "gitmem" / f"model-{digest(workspace.name, size=8)}"


def _consent(workspace: Workspace) -> tuple[str, str]:
    when, _, agreed = (files.read(_file(workspace)) or b"").decode(errors="replace").strip().partition(" ")
    return (when, agreed) if when in HOOKS else ("off", "")
