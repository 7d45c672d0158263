"""All that a repository's history holds, and the git-filter-repo command that takes some lines out of it.

`--replace-text` would need the text in a file or on the command line, would change it in every file that has the same
words, and passes over UTF-16. So the command runs two small scripts, which know each line only by its hash.
"""

import hashlib
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pprint import pformat
from typing import NamedTuple

from gitmem.core.text import digest
from gitmem.core.traces import Cut, byte_lines
from gitmem.git.repo import Repo, blob_or_none

_EVERYWHERE = ("--all", "--reflog", "--no-show-signature", "--no-color", "--no-notes", "--encoding=UTF-8", "-z")
_AS_STORED = {"GIT_NO_REPLACE_OBJECTS": "1"}
_COMMON = """\
# Written by `gitmem forget`, as the body of a callback of git-filter-repo. It holds hashes, and none of the text.
import hashlib

def named(*parts):
    return hashlib.sha256(b"\\n".join(part.rstrip(b"\\r\\n\\0") for part in parts)).hexdigest()[:24]

def cut(data, rules):
    end = b"\\0\\n" if data.startswith(b"\\xfe\\xff") else b"\\n\\0" if b"\\n\\0" in data else b"\\n"
    *lines, last = data.split(end)
    lines, result = [*(line + end for line in lines), last], []
    for above, line in zip([b"", *lines], lines):
        for start, stop, put in reversed(rules.get(named(line)) or rules.get(named(above, line), [])):
            line = line[:start] + put + line[stop:]
        result.append(line)
    return b"".join(result)
"""
_FILES = """
if named(filename) in {paths} or blob_id in {blobs}:
    return filename, None, blob_id
if named(filename) not in {edited}:
    return filename, mode, blob_id
rules = {rules}
if (filename, blob_id) not in value.data:
    old = value.get_contents_by_identifier(blob_id)
    new = cut(old, rules[named(filename)])
    value.data[filename, blob_id] = blob_id if new == old else value.insert_file_with_contents(new)
return filename, mode, value.data[filename, blob_id]
"""
_MESSAGES = "\nreturn cut(message, {rules})\n"

Rules = dict[str, list[Cut]]  # by the hash of a line, or of it and the line above


class Version(NamedTuple):
    """A commit gave a file this content."""

    commit: str
    path: str
    blob: str
    before: tuple[str, ...]  # in its parents


class Message(NamedTuple):
    sha: str  # of a commit or a tag
    date: str
    text: str


def versions(repo: Repo) -> list[Version]:
    """Newest first, on any branch, in the stash and in the reflogs."""
    options = ("--raw", "-c", "--root", "--no-abbrev", "--no-renames", "--no-relative", "--topo-order", "--format=%H")
    fields, found, commit = iter(repo.run("log", *_EVERYWHERE, *options, env=_AS_STORED).split("\0")), [], ""
    for item in fields:
        if not (item := item.strip()).startswith(":"):
            commit = item or commit
            continue
        words, path = item.lstrip(":").split(), next(fields)
        sides = len(words) // 2
        *before, after = map(blob_or_none, words[sides:-1])
        if after and words[sides - 1].startswith("100"):
            found.append(Version(commit, path, after, tuple(filter(None, before))))
    return found


def messages(repo: Repo) -> list[Message]:
    """Of the commits, newest first, and then of the annotated tags."""
    commits = repo.run("log", *_EVERYWHERE, "--format=%H %aI %B", env=_AS_STORED)
    annotated = "%(if)%(taggerdate)%(then)%(objectname) %(taggerdate:iso-strict) %(contents)%00%(end)"
    tags = repo.run("for-each-ref", f"--format={annotated}", "refs/tags")
    return [Message(*item.lstrip("\n").split(" ", 2)) for item in (commits + tags).split("\0") if item.strip()]


@dataclass
class Rewrite:
    paths: set[str] = field(default_factory=set)  # that go in every version
    blobs: set[str] = field(default_factory=set)  # whose files go
    files: dict[str, Rules] = field(default_factory=dict)
    messages: Rules = field(default_factory=dict)

    def edit_file(self, path: str, data: bytes, cuts: Mapping[int, list[Cut]]) -> None:
        self.files.setdefault(_of_path(path), {}).update(_rules(data, cuts))

    def edit_message(self, data: bytes, cuts: Mapping[int, list[Cut]]) -> None:
        self.messages.update(_rules(data, cuts))

    def command(self, repo: Repo) -> str:
        """Writes the scripts that it runs. It stops at uncommitted changes, which git-filter-repo would discard."""
        files = _FILES.format(
            paths=_as_set([_of_path(path) for path in self.paths]),
            blobs=_as_set([blob.encode() for blob in self.blobs]),
            edited=_as_set(list(self.files)),
            rules=pformat(self.files),
        )
        scripts = {"file-info": files, "message": _MESSAGES.format(rules=pformat(self.messages))}
        folder = repo.common_dir / "gitmem" / "forget" / digest(*scripts.values(), size=8)
        folder.mkdir(parents=True, exist_ok=True)
        words = ["filter-repo", "--force"]
        # That option keeps the remote, but is refused after a run without it.
        earlier = repo.git_dir / "filter-repo"
        if (earlier / "sensitive_data_removal").exists() or not (earlier / "already_ran").exists():
            words += ["--sensitive-data-removal", "--no-fetch"]
        for name, script in scripts.items():
            (folder / f"{name}.py").write_text(_COMMON + script, "utf-8")
            words += [f"--{name}-callback", str((folder / f"{name}.py").resolve())]
        git = ["git", "-C", str(repo.root)]
        guard = ["--no-pager", "diff", "--stat", "--exit-code", "HEAD", "--"]
        return f"{shlex.join(git + guard)} && {shlex.join(git + words)}"


def _rules(data: bytes, cuts: Mapping[int, list[Cut]]) -> Rules:
    """A line that the file also has elsewhere, where it is to stay, is told apart by the line above."""
    lines = byte_lines(data)
    staying = {line.rstrip(b"\r\n\0") for index, line in enumerate(lines) if index not in cuts}
    rules = {}
    for index, found in cuts.items():
        above = [lines[index - 1] if index else b""] if lines[index].rstrip(b"\r\n\0") in staying else []
        rules[_named(*above, lines[index])] = found
    return rules


def _named(*parts: bytes) -> str:
    return hashlib.sha256(b"\n".join(part.rstrip(b"\r\n\0") for part in parts)).hexdigest()[:24]


def _of_path(path: str) -> str:
    return _named(path.encode("utf-8", "surrogateescape"))


def _as_set(values: Sequence[str] | Sequence[bytes]) -> str:
    return "{" + ", ".join(sorted(map(repr, values))) + "}"
