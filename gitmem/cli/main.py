"""The `gitmem` command, and its one error boundary."""

import io
import os
import sys

from gitmem import GitmemError
from gitmem.cli import shortcut
from gitmem.cli.terminal import Terminal, describe_crash, leave


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # an entry's file name is UTF-8 whatever the locale
        os.execv(sys.executable, [sys.executable, "-P", "-X", "utf8", "-m", "gitmem", *sys.argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    at = 3 if sys.argv[1:2] == ["-C"] else 1
    if sys.argv[at : at + 1] == ["host-hook"]:  # not through click, whose exit status 2 would erase the user's prompt
        from gitmem.cli import host_hook

        host_hook.main([*sys.argv[at + 1 :], *sys.argv[1:at]])
    terminal = Terminal()
    try:
        code = _run(terminal)
    except BaseException as error:
        terminal.warn(str(error) if isinstance(error, GitmemError | OSError) else describe_crash(error))
        sys.exit(1)
    terminal.clear()
    leave(code)


def _run(terminal: Terminal) -> int:
    try:
        if call := shortcut.read(sys.argv[1:]):
            shortcut.run(call, terminal)
        else:
            from gitmem.cli.commands import cli

            cli(prog_name="gitmem", obj=terminal)
    except SystemExit as done:
        return int(done.code or 0)
    except BrokenPipeError:  # this and the next are as click ends them
        return 1
    except KeyboardInterrupt:
        print("\nAborted!", file=sys.stderr)
        return 1
    return 0
