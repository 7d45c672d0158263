"""Asking a command: the prompt goes to its stdin, and JSON comes from its stdout."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from gitmem.models.reply import MAX_REPLY_BYTES, Reply, Request, Unavailable, quoted, tokens
from gitmem.models.settings import ModelSettings


class Command:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings

    def ask(self, request: Request, seconds: float) -> Reply:
        # An empty folder, so that an agent's CLI does not obey the settings of a cloned workspace. And files, since a
        # child that is left behind would hold a pipe open.
        with (
            TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            TemporaryFile() as prompt,
            TemporaryFile() as out,
            TemporaryFile() as err,
        ):
            prompt.write(f"{request.instructions}\n\n{request.data}\n".encode("utf-8", "replace"))
            prompt.seek(0)
            process = subprocess.Popen(
                ["/bin/sh", "-c", self.settings.command],
                stdin=prompt,
                stdout=out,
                stderr=err,
                cwd=folder,
                env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
                start_new_session=True,
            )
            try:
                _wait(process, seconds, out, err)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            if process.returncode:
                said = (_text(err).strip() or _text(out).strip()).rpartition("\n")[2]
                raise Unavailable(f"the command exited with {process.returncode}" + (said and f": {quoted(said)}"))
            return _unwrapped(_text(out))


def _wait(process: "subprocess.Popen[bytes]", seconds: float, *outputs: IO[bytes]) -> None:
    end = time.monotonic() + seconds
    while process.poll() is None:
        if time.monotonic() > end:
            raise Unavailable(f"no reply within {seconds:.0f} s, so the command was ended")
        if any(os.fstat(output.fileno()).st_size > MAX_REPLY_BYTES for output in outputs):
            raise Unavailable(f"the command printed more than {MAX_REPLY_BYTES:,} bytes, and was ended")
        time.sleep(0.02)


def _text(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read(MAX_REPLY_BYTES).decode("utf-8-sig", "replace")


def _unwrapped(text: str) -> Reply:
    """`claude -p --output-format json` puts the reply in `result`, beside the tokens that it used."""
    with suppress(ValueError, RecursionError):
        found = json.loads(text)
        if isinstance(found, dict) and isinstance(found.get("result"), str):
            usage = found.get("usage")
            read = tokens(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
            return Reply(found["result"], read, tokens(usage, "output_tokens"))
    return Reply(text)
