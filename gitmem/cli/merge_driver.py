"""Where git's merges enter: `python -m gitmem.cli.merge_driver BASE OURS THEIRS MARKER_SIZE PATH`."""

import sys
from pathlib import Path
from typing import NoReturn

from gitmem.cli.terminal import Terminal, describe_crash, leave
from gitmem.core.problems import GitmemError
from gitmem.ops.hooks import merge


def main(*args: str) -> NoReturn:
    try:
        leave(merge.run(Path.cwd(), *args))
    except Exception as error:
        cause = str(error) if isinstance(error, GitmemError | OSError) else describe_crash(error)
        Terminal().warn(f"{cause}; {args[-1]} is merged by line")
        leave(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
