"""Where the git hooks enter: `python -m gitmem.cli.hook NAME [ARG...]`. Whatever goes wrong, git goes ahead."""

import gc
import sys
from importlib import import_module
from pathlib import Path

from gitmem.cli.terminal import Terminal, describe_crash, leave
from gitmem.core.problems import GitmemError


def run(name: str, *args: str) -> None:
    gc.freeze()
    gc.set_threshold(100_000)  # a hook is over before collecting would pay
    terminal = Terminal()
    try:
        hook = import_module("gitmem.ops.hooks." + name.replace("-", "_"))
        hook.run(Path.cwd(), terminal.warn, terminal.progress, *args)
    except KeyboardInterrupt:
        terminal.clear()
    except BaseException as error:
        cause = str(error) if isinstance(error, GitmemError | OSError) else describe_crash(error)
        work = "commit" if name.endswith("-commit") else "push"
        terminal.warn(f"{cause}; the {work} is not affected, and `gitmem status` shows what is pending")


if __name__ == "__main__":
    run(*sys.argv[1:])
    leave(0)
