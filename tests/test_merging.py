"""Merging two versions of one file."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem.core import entryfile, memory_block, merging, notes
from gitmem.core.entry import Entry
from gitmem.git import merges
from gitmem.git.repo import Repo

NOTE, PATH = "memory/2026-01-05.md", "bank/entries/2026/01/a.md"
ENTRY = Entry(id="entry:1", kind="fact", subject="a", importance=0.7, valid_from="2026-01-01", text="Old.", path=PATH)


def merged(path, *versions, unedited=()):
    """None for a conflict."""
    data = tuple(version.encode() if isinstance(version, str) else version for version in versions)
    by_line = partial(merges.by_line, Repo(Path.home()), 7)
    result = merging.merge(path, data, by_line, lambda entry: entry.text in unedited, theirs_first=False)
    return result.data if result.clean else None


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "wanted"),
    [
        ("", "# Day\n\n- a\n", "# Day\n\n- b\n", "# Day\n\n- a\n- b\n"),
        ("- x", "- x\n- a", "- x\n- b", "- x\n- a\n- b\n"),
        ("- x\r\n", "- x\r\n- a\r\n", "- x\r\n- b\n", "- x\r\n- a\r\n- b\r\n"),
        ("- x\n", "- x\n- a\n", "- x\n- a\n- b\n", "- x\n- a\n- b\n"),
        ("", "```\na\n```\n", "```\nb\n```\n", "```\na\n```\n\n```\nb\n```\n"),
        ("- x\n", "- x\n## Call\n- a\n", "- x\n- b\n", "- x\n- b\n\n## Call\n- a\n"),
        ("- x\n", "- x\nOne.\n", "- x\nTwo.\n", "- x\nOne.\n\nTwo.\n"),
        ("- x\n- y\n- z\n", "- X\n- y\n- z\n", "- x\n- y\n- z\n- b\n", "- X\n- y\n- z\n- b\n"),
        ("- x\n- z\n", "- x\n- a\n- z\n", "- x\n- b\n- z\n", "- x\n- a\n- b\n- z\n"),  # as earlier merges leave it
        ("~~~\nz\n~~~\n", *(f"~~~\n{x}\n~~~\n~~~\nz\n~~~\n" for x in ("a", "b", "a\n~~~\n\n~~~\nb"))),
        ("---\na: 1\n---\n", "---\na: 1\nb: 1\n---\n", "---\na: 1\nb: 2\n---\n", None),
        ("```\nx\n```\n", "```\nx\na\n```\n", "```\nx\nb\n```\n", None),
        ("- x\n", "- X\n", "- Y\n", None),
        ("- x\n", "- X\n- a\n", "- x\n- b\n", None),  # a union would bring the corrected line back
        ("", "```\na\n", "```\nb\n", None),
        ("", "\0encrypted one\n", "\0encrypted two\n", None),
    ],
)
def test_notes(base, ours, theirs, wanted):
    assert merged(NOTE, base, ours, theirs) == (wanted and wanted.encode())


def test_a_note_keeps_its_encoding():
    versions = [text.encode("utf-16") for text in ("- é\n", "- é\n- a\n", "- é\n- b\n", "- é\n- a\n- b\n")]
    assert merged(NOTE, *versions[:3]) == versions[3]


FORMS = ["- Fact: {}\n", "- {}\n  - below {}\n", "\n## {}\n", "\nSome {}.\n\n", "```\n{}\n```\n", "<!-- {}\n-->\n"]


@settings(max_examples=80)
@given(*[st.lists(st.sampled_from(FORMS), max_size=4)] * 3)
def test_two_appends_keep_every_statement_whole_and_once(base, ours, theirs):
    def written(name, forms):
        return "".join(form.replace("{}", f"{name} {n}") for n, form in enumerate(forms))

    def statements(text):
        return sorted(block.text for block in notes.parse(NOTE, text.encode()).statements().values())

    start = "# Day\n\n" + written("base", base)
    sides = start + written("ours", ours), start + written("theirs", theirs)
    result = merged(NOTE, start, *sides).decode()
    assert result.startswith(start.rstrip())
    assert statements(result) == sorted({*statements(sides[0]), *statements(sides[1])})


def replaced_by(name, day):
    return {"status": "superseded", "superseded_by": (name,), "valid_until": day}


@pytest.mark.parametrize(
    ("ours", "theirs", "wanted"),
    [
        ({"text": "Mine."}, replaced_by("entry:2", "2026-01-03"), {"text": "Mine.", "status": "superseded"}),
        (replaced_by("entry:2", "2026-01-03"), replaced_by("entry:3", "2026-01-02"), {"valid_until": "2026-01-02"}),
        ({"status": "retracted"}, replaced_by("entry:2", "2026-01-03"), {"status": "retracted", "superseded_by": ()}),
        ({"text": "Mine."}, {"pinned": True}, {"text": "Mine.", "pinned": True}),
        ({"text": "Mine."}, {"text": "Corrected."}, {"text": "Mine."}),
        ({"text": "Corrected."}, {"text": "Corrected too."}, {"text": "Corrected too."}),
        ({"text": "Mine."}, {"text": "Yours."}, None),
        ({"importance": 0.8}, {"importance": 0.9}, None),
    ],
)
def test_entries_merge_by_field_whichever_side_is_ours(ours, theirs, wanted):
    base, *sides = (entryfile.render(replace(ENTRY, **fields)) for fields in ({}, ours, theirs))
    for order in (sides, sides[::-1]):
        result = merged(PATH, base, *order, unedited=["Corrected.", "Corrected too."])
        fields = result and vars(entryfile.parse(PATH, result).entry)
        assert (fields and {name: fields[name] for name in wanted or fields}) == wanted


def test_comments_and_unknown_keys_of_an_entry_stay():
    base = entryfile.render(ENTRY)
    ours = base.replace(b"status: active\n", b"status: active\n# checked\nowner: ana\n")
    result = merged(PATH, base, ours, entryfile.render(replace(ENTRY, **replaced_by("entry:2", "2026-01-03"))))
    assert b"status: superseded\n# checked\nowner: ana\n" in result


def test_two_blocks_become_one_and_the_users_text_merges_around_it():
    def curated(text, top="Top.\n", bottom=""):
        return top + "\n".join(memory_block.lines_for([replace(ENTRY, text=text)], 1000)) + "\n" + bottom

    result = merged("MEMORY.md", curated("Old."), curated("Mine.", top="New top.\n"), curated("Yours."))
    assert result.decode() in (curated("Mine.", "New top.\n"), curated("Yours.", "New top.\n"))
    assert merged("MEMORY.md", curated("Old."), curated("A.", top="Mine.\n"), curated("B.", top="Yours.\n")) is None
