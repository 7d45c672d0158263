"""What gitmem has put into a commit that may or may not come to be.

The journal is written before anything is staged, and removed once the index and the working tree agree with HEAD. So
whatever stops the commit, or gitmem, the next run can finish the job or undo it.
"""

import json
import os
from dataclasses import asdict, dataclass, field

from gitmem.git import hooks
from gitmem.git.repo import Change, Repo, index_info


@dataclass
class Journal:
    head: str | None  # what the commit was to be made on
    changes: list[Change] = field(default_factory=list)
    leftovers: list[Change] = field(default_factory=list)  # of an aborted commit, in an index that was locked since
    summaries: dict[str, str] = field(default_factory=dict)  # by workspace, to print once the commit is made


def read(repo: Repo) -> Journal | None:
    try:
        stored = json.loads((repo.git_dir / "gitmem-journal").read_bytes())
        changes, leftovers = ([Change(*row) for row in stored[name]] for name in ("changes", "leftovers"))
        return Journal(stored["head"], changes, leftovers, stored["summaries"])
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        clear(repo)
        return None


def write(repo: Repo, journal: Journal) -> None:
    (repo.git_dir / "gitmem-passed").unlink(missing_ok=True)  # or the later hooks might take this for that commit
    draft = repo.git_dir / f"gitmem-journal.{os.getpid()}"
    draft.write_text(json.dumps(asdict(journal)))
    draft.replace(repo.git_dir / "gitmem-journal")


def clear(repo: Repo) -> None:
    hooks.disarm(repo, hooks.BEFORE_MESSAGE)
    for name in ("gitmem-unstage", "gitmem-journal"):
        (repo.git_dir / name).unlink(missing_ok=True)


def uses_real_index(repo: Repo) -> bool:
    """False under `git commit -a` and `git commit PATH`, whose index is thrown away if the commit is aborted."""
    return not repo.env.get("GIT_INDEX_FILE", "").endswith(".lock")


def undone(changes: list[Change]) -> list[Change]:
    return [Change(change.path, change.after, change.before, change.mode) for change in changes]


def leave_unstage_order(repo: Repo, changes: list[Change]) -> None:
    """For the prepare-commit-msg hook, which obeys it only in the commit that the first line describes."""
    commit = f"{repo.env.get('GIT_AUTHOR_DATE', '')} {repo.env.get('GIT_INDEX_FILE', '')}\n"
    (repo.git_dir / "gitmem-unstage").write_bytes(os.fsencode(commit) + index_info(undone(changes)))
    hooks.arm(repo, hooks.BEFORE_MESSAGE)
