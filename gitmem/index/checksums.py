"""tantivy ends each file with a checksum, and never looks at it when it reads."""

import json
import struct
import zlib
from pathlib import Path

_TAIL = struct.Struct("<II")  # the length of the JSON before it, and a magic number


def first_fault(folder: Path) -> tuple[Path, str | None]:
    """The first file of the index that is not as it was written, and what is wrong with it."""
    meta = folder / "meta.json"
    segments = meta.read_text("utf-8", "replace").replace("-", "") if meta.is_file() else ""
    for file in sorted(folder.glob("*.*")):
        if file.name[:32] in segments and not is_whole(file):
            return file, "its checksum is wrong"
    return folder, None


def is_whole(file: Path) -> bool:
    data = memoryview(file.read_bytes())
    try:
        end = len(data) - _TAIL.size - _TAIL.unpack(data[-_TAIL.size :])[0]
        return bool(json.loads(bytes(data[end : -_TAIL.size]))["crc"] == zlib.crc32(data[:end]))
    except (struct.error, ValueError, LookupError, TypeError):
        return False
