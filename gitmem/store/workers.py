"""Long work spread over the machine's cores.

The workers are fresh interpreters. `multiprocessing` would fork a server's threads and locks, or else run the calling
program's main module again. A worker ends as soon as nobody reads its results.
"""

import fcntl
import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, TypeVar

J = TypeVar("J")
T = TypeVar("T")
MOST = 4  # more would only wait for the process that takes their results
_PIPE_BYTES = 1 << 20


def available() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST) if cores > 1 and sys.executable else 0


@contextmanager
def mapped(function: Callable[[J], T], jobs: Sequence[J], workers: int) -> Iterator[Iterator[T]]:
    """The results in order. What a worker fails to give is worked out here, and so are its errors."""
    with ExitStack() as stack:
        streams: list[IO[bytes]] = []
        with suppress(OSError):
            processes = [stack.enter_context(_worker()) for _ in range(workers)]
            for number, (tasks, _) in enumerate(processes):
                pickle.dump(sys.path, tasks)
                pickle.dump((function, jobs[number::workers]), tasks)
                tasks.close()
            streams = [results for _, results in processes]
        yield _results(function, jobs, streams)


def _results(function: Callable[[J], T], jobs: Sequence[J], streams: list[IO[bytes]]) -> Iterator[T]:
    for number, job in enumerate(jobs):
        try:
            result = pickle.load(streams[number % len(streams)]) if streams else None
        except (EOFError, pickle.UnpicklingError):
            streams = []
        yield result if streams else function(job)  # type: ignore[misc]


@contextmanager
def _worker() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    start = f"import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); import {__name__} as w; w.serve()"
    pipe, command = subprocess.PIPE, [sys.executable, "-P", "-X", "utf8", "-c", start]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        assert process.stdin and process.stdout
        with suppress(AttributeError, OSError):  # so that it works on while the reader is busy
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        try:
            yield process.stdin, process.stdout
        finally:
            process.kill()


def serve() -> None:
    gc.set_threshold(100_000)
    task: tuple[Callable[[Any], object], Sequence[Any]] = pickle.load(sys.stdin.buffer)
    function, jobs = task
    with open(sys.stdout.fileno(), "wb") as results:  # under PYTHONUNBUFFERED, stdout itself may take only a part
        for job in jobs:
            results.write(pickle.dumps(function(job)))
