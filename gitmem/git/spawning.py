"""A running git. Importing `subprocess` would cost each of a commit's hooks as much as two calls of git."""

import os
import selectors
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import IO

_ATOMIC_BYTES = 512  # any system takes this much into a pipe in one piece
_SIGKILL, _IGNORED_BY_PYTHON = 9, (13, 25)  # SIGPIPE and SIGXFSZ


class Process:
    """`stdin` is all of its input, or None to write that bit by bit. `apart` gives it a process group of its own."""

    def __init__(self, args: Sequence[str], env: Mapping[str, str], stdin: bytes | None, *, apart: bool) -> None:
        with ExitStack() as theirs, ExitStack() as ours:
            if stdin is not None and len(stdin) > _ATOMIC_BYTES:
                # From a pipe, git would act on half of it if gitmem were killed meanwhile.
                source = self.stdin = theirs.enter_context(_as_file(stdin))
            else:
                source, self.stdin = _pipe(theirs, ours if stdin is None else theirs)
                self.stdin.write(stdin or b"")
                self.stdin.flush()
            (self.stdout, out), (self._stderr, err) = _pipe(ours, theirs), _pipe(ours, theirs)
            ends = [(os.POSIX_SPAWN_DUP2, end.fileno(), n) for n, end in enumerate((source, out, err))]
            group = {"setpgroup": 0} if apart else {}
            self._pid = os.posix_spawnp(args[0], args, env, file_actions=ends, setsigdef=_IGNORED_BY_PYTHON, **group)  # type: ignore[arg-type]
            self._open = ours.pop_all()

    def finish(self) -> tuple[int, bytes, bytes]:
        """Its exit status, and what is left of its output and its errors."""
        out, err = bytearray(), bytearray()
        try:
            with selectors.DefaultSelector() as selector:
                selector.register(self.stdout, selectors.EVENT_READ, out)
                selector.register(self._stderr, selectors.EVENT_READ, err)
                while selector.get_map():
                    for key, _ in selector.select():
                        key.data.extend(data := os.read(key.fd, 1 << 16))
                        if not data:
                            selector.unregister(key.fd)
        finally:
            code = self._wait()
        return code, bytes(out), bytes(err)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, _SIGKILL)
        self._wait()

    def _wait(self) -> int:
        with suppress(BrokenPipeError):
            self._open.close()
        try:
            return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        except ChildProcessError:  # the calling program ignores SIGCHLD
            return 0


def _pipe(reader: ExitStack, writer: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    """Each end is closed with the stack that it is given to."""
    ends = os.pipe()
    return reader.enter_context(open(ends[0], "rb")), writer.enter_context(open(ends[1], "wb"))


def _as_file(data: bytes) -> IO[bytes]:
    stream: IO[bytes]
    if hasattr(os, "memfd_create"):
        stream = open(os.memfd_create("gitmem"), "w+b")  # noqa: SIM115
    else:
        from tempfile import TemporaryFile

        stream = TemporaryFile()  # noqa: SIM115
    stream.write(data)
    stream.seek(0)
    return stream
