"""One file's new content: gitmem's parts put in, brought up to date or taken out."""

from pathlib import Path

from gitmem.core.problems import Unreadable, Warn
from gitmem.core.records import replace
from gitmem.core.text import digest
from gitmem.hosts import files
from gitmem.hosts.document import taken_back
from gitmem.hosts.plan import Target
from gitmem.ops.wiring import launcher, receipts
from gitmem.ops.wiring.applying import Edit, missing_folders
from gitmem.ops.wiring.receipts import Receipt


def merge(file: Path, targets: list[Target], owner: str, warn: Warn) -> tuple[Edit, Edit]:
    """The edit of the file that these targets name, and that of its receipt."""
    first, content = targets[0], files.read(file)
    if any(target.form is not first.form for target in targets):
        raise Unreadable(None, "is linked to from a file of another format")
    stored = files.raw(receipts.place(file))
    old = receipts.parse(file, stored, warn) if content.data is not None else Receipt()
    wanted = [part for target in targets for part in target.wanted]
    owners = {name: parts for name, parts in old.owners.items() if name != owner and not receipts.is_gone(name)}
    if wanted:
        owners[owner] = sorted({part.name for part in wanted})

    text, steps = content.text, old.steps if old.written == digest(content.text) else []
    if not owners:
        text, steps = taken_back(text, steps), []
    document = first.form(text, first.head)
    document.displaced = dict(old.displaced)
    was_blank = old.was_blank if old.owners else content.data is not None and document.is_blank()
    users = {name: user for user, parts in owners.items() for name in parts}
    for part in (part for target in targets for part in target.unwanted):
        if part.name not in users:
            part.remove(document)
        elif part.name != launcher.NAME:
            warn(f"{file} keeps what the setup of {users[part.name]} also uses")
    for part in wanted:
        part.add(document)
    if first.most and len(document.text) > first.most:
        warn(f"{file} is longer than the {first.most:,} characters that the host reads; move gitmem's block up")

    after = None if document.is_blank() and not was_blank else content.encoded(document.text)
    folders = sorted({*old.folders, *missing_folders(file), *missing_folders(receipts.place(file))})
    new = Receipt(owners, digest(document.text), steps + document.steps, document.displaced, was_blank, folders)
    receipt = Edit(receipts.place(file), stored, new.encoded(), 0o600)
    return Edit(file, content.data, after, first.mode), replace(receipt, vacated=() if owners else old.folders)
