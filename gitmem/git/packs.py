"""Blobs as a pack. For a few of them, `git unpack-objects` takes less than half the time of `git fast-import`."""

import zlib
from collections.abc import Sequence

from gitmem.core.text import hasher

FEW = 100  # from which on git keeps a pack as it is
_BLOB = 3


def of_blobs(contents: Sequence[bytes], id_length: int) -> tuple[bytes, list[str]]:
    """The pack, and the ids. Their length tells which hash the repository uses."""
    hashed = hasher("sha1" if id_length == 40 else "sha256")
    start = b"PACK" + (2).to_bytes(4) + len(contents).to_bytes(4)
    pack = start + b"".join(_header(len(data)) + zlib.compress(data, 1) for data in contents)
    return pack + hashed(pack).digest(), [hashed(b"blob %d\0%s" % (len(data), data)).hexdigest() for data in contents]


def _header(size: int) -> bytes:
    """The type and four bits of the size, and then seven bits a byte. The top bit says that another follows."""
    parts = [_BLOB << 4 | size & 15]
    size >>= 4
    while size:
        parts[-1] |= 128
        parts.append(size & 127)
        size >>= 7
    return bytes(parts)
