"""Installing the merge driver: a command in the repository's config, and a marked block in `.git/info/attributes`.

A committed `.gitattributes` would edit a file of the user's, and a rebase would lose it on commits older than itself.
The block comes first in its file, so that the user's own lines there override it.
"""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from gitmem.core.settings import NOTE_GLOBS
from gitmem.git.hooks import read_file, replace_file
from gitmem.git.repo import Repo

CONFLICT = 3  # the exit status for a file that is merged, with markers, and so must not be merged again
_KEY = "merge.gitmem.driver"
_COMMAND = (
    'sh "$(git rev-parse --git-common-dir)/gitmem/merge" %O %A %B %L %P; '
    f"case $? in 0) ;; {CONFLICT}) exit 1 ;; *) false ;; esac || git merge-file %A %O %B"
)
_START, _END = "# >>> gitmem: `gitmem uninstall` removes this block, for ", "# <<< gitmem\n"


def install(repo: Repo, workspace: str, notes: Sequence[str], scripts: Path) -> None:
    home = repo.common_dir / "gitmem"
    home.mkdir(exist_ok=True)
    if not _has_python(repo):
        replace_file(home / "python", os.fsencode(sys.executable + "\n"), 0o644)
    if read_file(home / "merge") != (script := (scripts / "merge").read_bytes()):
        replace_file(home / "merge", script, 0o755)
    if _configured(repo) != _COMMAND:
        repo.run("config", "--local", "--replace-all", _KEY, _COMMAND)
    _set_block(repo, workspace, _block(workspace, notes))


def is_installed(repo: Repo, workspace: str, notes: Sequence[str]) -> bool:
    found = (repo.common_dir / "gitmem" / "merge").is_file() and _has_python(repo)
    return found and _block(workspace, notes) in _attributes(repo) and _configured(repo) == _COMMAND


def follow(repo: Repo, workspace: str, notes: Sequence[str]) -> None:
    """Where the driver is installed, keep it on the folders that hold notes. This starts no process."""
    if workspace in workspaces(repo):
        _set_block(repo, workspace, _block(workspace, notes))


def workspaces(repo: Repo) -> list[str]:
    return re.findall(f"(?m)^{re.escape(_START)}(.*)$", _attributes(repo))


def uninstall(repo: Repo, workspace: str) -> None:
    _set_block(repo, workspace, "")
    if not workspaces(repo) and _configured(repo):
        repo.run("config", "--local", "--remove-section", _KEY.rpartition(".")[0])


def _has_python(repo: Repo) -> bool:
    return os.access(read_file(repo.common_dir / "gitmem" / "python").removesuffix(b"\n"), os.X_OK)


def _configured(repo: Repo) -> str:
    return repo.run("config", "--local", "--get", _KEY, allow=[1]).strip()


def _attributes(repo: Repo) -> str:
    return os.fsdecode(read_file(repo.common_dir / "info" / "attributes"))


def _block(workspace: str, notes: Sequence[str]) -> str:
    def literal(folder: str) -> str:
        return "" if folder in ("", ".") else re.sub(r"([*?\[\\])", r"\\\1", folder) + "/"

    paths = ["MEMORY.md", "bank/**/*.md", "bank/ledger/**"]
    paths += [literal(folder) + glob for folder in notes for glob in NOTE_GLOBS]
    quoted = (re.sub(r'["\\]', r"\\\g<0>", f"/{literal(workspace)}{path}") for path in paths)
    return "".join([f"{_START}{workspace}\n", *(f'"{path}" merge=gitmem\n' for path in quoted), _END])


def _set_block(repo: Repo, workspace: str, block: str) -> None:
    file, before = repo.common_dir / "info" / "attributes", _attributes(repo)
    if block and block in before:
        return
    after = block + re.sub(f"(?ms)^{re.escape(_START + workspace)}\n.*?^{_END}", "", before)
    if after == before:
        return
    if after or file.is_symlink():
        file.parent.mkdir(exist_ok=True)
        replace_file(file.resolve(), os.fsencode(after), file.stat().st_mode if file.exists() else 0o644)
    else:
        file.unlink()
