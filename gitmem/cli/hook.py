"""Where the git hooks enter: `python -m gitmem.cli.hook NAME`. Whatever goes wrong, the commit goes ahead."""

import sys
from importlib import import_module
from pathlib import Path

from gitmem.cli.terminal import Terminal, describe_crash, leave
from gitmem.core.problems import GitmemError


def run(name: str) -> None:
    terminal = Terminal()
    try:
        import_module("gitmem.ops.hooks." + name.replace("-", "_")).run(Path.cwd(), terminal.warn, terminal.progress)
    except KeyboardInterrupt:
        terminal.clear()
    except BaseException as error:
        cause = str(error) if isinstance(error, GitmemError | OSError) else describe_crash(error)
        terminal.warn(f"{cause}; the commit is not affected, and `gitmem status` shows what is pending")


if __name__ == "__main__":
    run(sys.argv[1])
    leave(0)
