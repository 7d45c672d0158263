"""What the user asked for, and which parts of which files that comes to in a host."""

from collections.abc import Sequence
from pathlib import Path

from gitmem.core.records import record
from gitmem.hosts import launching
from gitmem.hosts.document import Text
from gitmem.hosts.parts import Block, Hook, Part


@record
class Options:
    user: bool = False
    recall: bool = False
    shared: bool = False
    read_only: bool = False
    no_flush: bool = False
    transcripts: bool = False

    @property
    def flush(self) -> bool:
        return not (self.no_flush or self.shared or self.read_only)


@record
class Request:
    options: Options
    project: Path
    memory: Path
    within: str | None  # the memory's path from the top of the project's repository, if it is in that
    git_exclude: Path | None
    templates: Path

    def server(self, folder: str = "") -> list[str]:
        return launching.server(self._words(folder))

    def hook(self, host: str, event: str, folder: str = "", *, can_warn: bool = False) -> str:
        return launching.hook(host, event, self._words(folder), can_warn=can_warn)

    def instructions(self) -> Block:
        names = ["search"] if self.options.read_only else ["search", "write"]
        return Block("instructions", "".join(self.template(f"{name}.md") for name in names))

    def caution(self, folder: Path) -> list[str]:
        """For a host that has no project files of the user's own."""
        if self.within or self.options.user:
            return []
        return [f"The settings in {folder} name a memory of your own; keep them out of commits, or use --user."]

    def template(self, name: str) -> str:
        return (self.templates / name).read_text("utf-8")

    def _words(self, folder: str) -> list[str]:
        """The memory and the options, for a shell. `folder` names a folder of the project, if not the current one."""
        start = ["-C", folder] if folder else []
        if self.within == ".":
            words = start
        elif self.within:
            words = ["-C", f'"$({" ".join(["git", *start])} rev-parse --show-toplevel)"/{launching.quote(self.within)}']
        elif self.memory.is_relative_to(home := Path.home().resolve()):
            words = ["-C", f'"$HOME"/{launching.quote(str(self.memory.relative_to(home)))}']
        else:
            words = ["-C", launching.quote(str(self.memory))]
        return [*words, *["--shared"] * self.options.shared, *["--read-only"] * self.options.read_only]


@record
class Target:
    """A file, with the parts that it should have, and those that other options would have given it."""

    path: Path
    form: type[Text]
    wanted: Sequence[Part] = ()
    unwanted: Sequence[Part] = ()
    head: str = ""
    mode: int = 0o666  # of a new file, before the umask
    cloned: bool = False  # it can come from someone else's repository, so a link there is not trusted
    most: int | None = None  # how many characters the host reads

    def withdrawn(self) -> "Target":
        return Target(self.path, self.form, (), [*self.wanted, *self.unwanted], self.head, self.mode, self.cloned)


@record
class Plan:
    targets: list[Target]
    advice: list[str]  # what is left for the user to do or know


def chosen(hooks: dict[Hook, bool]) -> tuple[list[Part], list[Part]]:
    """Those that are wanted, and the others."""
    return [hook for hook in hooks if hooks[hook]], [hook for hook in hooks if not hooks[hook]]
