"""What a search or a list is limited to."""

from typing import NamedTuple

from gitmem.core.collections import BANK
from gitmem.core.entry import Entry, within


class Filters(NamedTuple):
    kind: str | None = None
    project: str | None = None
    subject: str | None = None
    type: str | None = None
    since: str | None = None
    until: str | None = None
    include_inactive: bool = False
    as_of: str | None = None
    collections: tuple[str, ...] = ()

    @property
    def only_chunks(self) -> bool:
        return self.type == "chunk" or not self.admits_collection(BANK)

    @property
    def only_entries(self) -> bool:
        return bool(self.type == "entry" or self.kind or self.project or self.subject)

    def admits_collection(self, name: str) -> bool:
        return not self.collections or name in self.collections

    def admits_date(self, date: str | None) -> bool:
        if not (self.since or self.until):
            return True
        return date is not None and (self.since or "0")[:10] <= date[:10] <= (self.until or "9")[:10]

    def admits(self, entry: Entry) -> bool:
        """For an entry whose status is resolved."""
        return (
            not self.only_chunks
            and (self.include_inactive or entry.status == "active")
            and self.kind in (None, entry.kind)
            and (not self.project or self.project.casefold() == (entry.project or "").casefold())
            and (not self.subject or within(entry.subject, self.subject))
            and self.admits_date(entry.valid_from)
        )
