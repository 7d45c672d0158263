"""Where the git hooks enter: `python -m gitmem.cli.hook NAME [ARG...]`.

Whatever goes wrong, git goes ahead. Only the checks for credentials, which the settings must ask for, can stop it.
"""

import gc
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path

from gitmem.cli.terminal import Terminal, describe_crash, leave
from gitmem.core.problems import GitmemError

REFUSED = 77  # as `hooks/run` expects it


def run(name: str, *args: str) -> None:
    gc.freeze()
    terminal = Terminal()
    if name.startswith("check-"):
        leave(_check(terminal, name, *args))
    try:
        with _keeping_patterns(name):
            hook = import_module("gitmem.ops.hooks." + name.replace("-", "_"))
            hook.run(Path.cwd(), terminal.warn, terminal.progress, *args)
    except KeyboardInterrupt:
        terminal.clear()
    except BaseException as error:
        work = "commit" if name.endswith("-commit") else "push"
        terminal.warn(f"{_cause(error)}; the {work} is not affected, and `gitmem status` shows what is pending")


def _keeping_patterns(name: str) -> AbstractContextManager[None]:
    if name != "pre-commit" or not (home := os.environ.get("GITMEM_HOOKS")):
        return nullcontext()
    from gitmem.cli import patterns

    return patterns.kept_in(f"{home}/patterns")


def _check(terminal: Terminal, name: str, *args: str) -> int:
    from gitmem.ops import refusing
    from gitmem.ops.hooks import checks

    try:
        if name == "check-commit":
            checks.commit(Path.cwd())
        else:
            checks.push(Path.cwd(), terminal.progress, sys.stdin.buffer.read(), *args)
    except refusing.Refused as refusal:
        terminal.warn_of(refusal.lines)
        return REFUSED
    except Exception as error:
        terminal.warn(_cause(error))
        return 1
    return 0


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, GitmemError | OSError) else describe_crash(error)


if __name__ == "__main__":
    run(*sys.argv[1:])
    leave(0)
