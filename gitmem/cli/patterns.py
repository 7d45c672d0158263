"""Compiled regular expressions, kept from one commit to the next. Compiling them would be a sixth of a commit's time.

`re` has no public way to store one, so this notes what it hands to its engine. In a Python where that cannot be done,
they are compiled as usual.
"""

import marshal
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any
from zlib import crc32

MOST = 600  # beyond that, most are of earlier releases


@contextmanager
def kept_in(file: str) -> Iterator[None]:
    compiler: Any = getattr(re, "_compiler", None)
    if not (hasattr(compiler, "compile") and hasattr(compiler, "_sre")):
        yield
        return
    engine, compile_anew, known = compiler._sre, compiler.compile, _load(file)
    size = len(known)

    def compile_once(pattern: Any, flags: int = 0) -> Any:
        if type(pattern) not in (str, bytes):
            return compile_anew(pattern, flags)
        if (key := (pattern, int(flags))) in known:
            return engine.compile(*known[key])

        def note(source: Any, all_flags: int, code: list[int], *rest: Any) -> Any:
            known[key] = source, int(all_flags), list(map(int, code)), *rest
            return engine.compile(*known[key])

        compiler._sre = SimpleNamespace(**vars(engine) | {"compile": note})
        try:
            return compile_anew(pattern, flags)
        finally:
            compiler._sre = engine

    compiler.compile = compile_once
    try:
        yield
    finally:
        compiler.compile = compile_anew
        if len(known) > size:
            _save(file, known if len(known) <= MOST else {})


def _seal(data: bytes) -> bytes:
    """Of the content and of this very Python."""
    return crc32(data, crc32(sys.version.encode())).to_bytes(4)


def _load(file: str) -> dict[tuple[Any, int], tuple[Any, ...]]:
    with suppress(OSError), open(file, "rb") as stream:
        seal, data = stream.read(4), stream.read()
        return dict(marshal.loads(data)) if seal == _seal(data) else {}
    return {}


def _save(file: str, known: dict[tuple[Any, int], tuple[Any, ...]]) -> None:
    """In place, as a file that is half written fails its seal."""
    with (
        suppress(OSError, ValueError),
        open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream,
    ):
        stream.write(_seal(data := marshal.dumps(known)) + data)
