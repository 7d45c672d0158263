"""Hits for a person at a terminal, for a prompt, and for a pipe."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gitmem.cli.as_text import dim, indented, line, place, short_id, source, title
from gitmem.cli.printing import style
from gitmem.core.text import printable, shorten

if TYPE_CHECKING:
    from gitmem import Hit

MAX_CHARACTERS = 2_000


def for_people(found: Sequence[Hit]) -> Iterator[str]:
    for number, hit in enumerate(found):
        if number:
            yield ""
        if hit.entry:
            parts = [title(hit.entry), dim(source(hit.entry))]
        else:
            parts = [style(place(hit.path, hit.line_start, hit.line_end), fg="cyan")]
            parts += [style("[no longer true]", fg="yellow")] if hit.stale_lines else []
            parts += [dim(shorten(hit.heading, 100))] if hit.heading else []
        yield "  ".join(parts + ([style("[authoritative]", fg="green")] if hit.authoritative else []))
        yield indented(_text(hit))
        yield from (style(indented(text), fg="green") for text in _replacements(hit))
        is_new = not number or hit.context != found[number - 1].context
        yield from (dim(f"    {text}") for text in _remarks(hit, with_context=is_new))


def markdown(found: Sequence[Hit]) -> Iterator[str]:
    """A hit's text is quoted, so that nothing in it can pass for the heading of another."""
    for number, hit in enumerate(found, 1):
        entry = hit.entry
        about = [hit.date and hit.date[:10], *([entry.kind, entry.subject] if entry else [hit.heading])]
        about += [entry.status] if entry and entry.status != "active" else []
        about += ["no longer true"] if hit.stale_lines else []
        about += ["authoritative" if hit.authoritative else None, f"score {hit.score:.2f}"]
        yield from [""] if number > 1 else []
        yield f"### {number}. {line(source(entry)) if entry else place(hit.path, hit.line_start, hit.line_end)}"
        yield line(" · ".join(filter(None, about)))
        yield from map(line, [*_replacements(hit), *_remarks(hit, with_context=True)])
        yield ""
        yield from (f"> {text}".rstrip() for text in printable(_text(hit)).split("\n"))


def paths(found: Sequence[Hit]) -> Iterator[str]:
    return map(line, dict.fromkeys(hit.path for hit in found))


def _text(hit: Hit) -> str:
    return hit.text[:MAX_CHARACTERS].strip() + ("…" if len(hit.text) > MAX_CHARACTERS else "")


def _replacements(hit: Hit) -> Iterator[str]:
    for entry in hit.replaced_by:
        yield f"{'then' if entry.superseded_by else 'now'} ({short_id(entry)}): {shorten(entry.text, 200)}"


def _remarks(hit: Hit, *, with_context: bool) -> Iterator[str]:
    if hit.context and with_context:
        yield "context: " + hit.context.replace("\n", " > ")
    if hit.duplicates:
        yield "also in " + ", ".join(hit.duplicates[:3]) + (", …" if hit.duplicates[3:] else "")
    if hit.explain:
        yield f"score {hit.score:.2f}: " + ", ".join(f"{name} {value:.2f}" for name, value in hit.explain.items())
