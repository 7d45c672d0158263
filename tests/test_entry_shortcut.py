"""The quick reading of an entry gives what a YAML parser would."""

import random
import re
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from gitmem.core import entryfile, header
from gitmem.core.entry import clean_subject
from gitmem.core.problems import Unreadable

ID, OTHER = "entry:0123456789abcdef", "entry:fedcba9876543210"
FIELDS = {
    "id": [ID, ID, "0123456789abcdef", "mem-7", "entry:0123456789abcdeé"],
    "kind": ["fact", "Lesson"],
    "subject": ["db:engine", "部署:端口", "Workflow:Upstream Sync", '"2026"', '"a::b"'],
    "status": ["active", "superseded"],
    "importance": ["0.85", "0", "1.0", '"0,7"', "1e-05"],
    "valid_from": ["2026-04-14", "2026-04-14T10:00:00+02:00", "20260414", "14 April 2026"],
    "origin": ["label", "manual"],
}
OPTIONAL = [
    "project: atlas", 'project: "no"', 'tags: [git, "PR #412", git]', 'tags: ["a, b", "]"]', "tags: one",
    f"supersedes: {OTHER}", f'superseded_by: ["{OTHER}", "{ID}"]', f'supersedes: "{OTHER}, {ID}"', "source_line: 9",
    "source_path: memory/a b.md", "pinned: true", "private: no", "expires: 2027-01-01", "kind: decision",
]  # fmt: skip
ODD = [
    "project: null", 'project: ""', 'project: " "', 'subject: ":"', "tags: []", 'tags: [""]', "tags: [a, ]", "# c",
    "", "---", "...", "extra: 1", "Kind: fact", "source_line: ٩", "valid_until: 2026-02-30", 'supersedes: " "',
    "project: sk-ant-api03-aB3dE6gH9jK2mN5pQ8sT", "<<<<<<< HEAD", "importance: 2", "kind: [fact]", 'id: "null"',
]  # fmt: skip
TEXTS = [
    "Use Postgres.", "部署 é", "---", "a\nb", "", " a", "a ", "<<<<<<< HEAD", ">>>>>>> b", "password: hunter42x",
    "| password | hunter42x |", "a\xa0b",
]  # fmt: skip
SLIPS = [*' \t\r\n\0\x1a\x85\xa0\ufeff\u2028"\\:#,[]-“', "\udce9", ""]


def outcome(read, data):
    try:
        return read("bank/entries/a.md", data)
    except Unreadable as error:
        return error.at("")


def some_file(rng):
    head = [f"{name}: {rng.choice(values)}" for name, values in FIELDS.items() if rng.random() < 0.98]
    head += rng.sample(OPTIONAL, rng.randint(0, 4))
    if rng.random() < 0.25:
        head.insert(rng.randint(0, len(head)), rng.choice(ODD))
    text = "\n".join(["---", *head, "---", rng.choice(TEXTS if rng.random() < 0.3 else TEXTS[:2]), ""])
    if rng.random() < 0.4:
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(SLIPS) + text[at + rng.randint(0, 1) :]
    return text.encode(errors="surrogateescape")


def test_an_entry_is_the_same_with_and_without_the_shortcuts(monkeypatch):
    rng = random.Random(1)
    files = [some_file(rng) for _ in range(4000)]
    assert sum(bool(entryfile.as_written("", data)) for data in files) > 1000
    quick = [outcome(entryfile.parse, data) for data in files]
    monkeypatch.setattr(header, "load", header.load_yaml)
    for data, found in zip(files, quick, strict=True):
        assert found == outcome(entryfile.in_full, data), data


@given(st.text("aB1:- _", max_size=8))
def test_a_subject_is_the_same_without_the_look_at_its_shape(subject):
    assert clean_subject(subject) == clean_subject(subject + "`")


def test_an_entry_that_gitmem_wrote_needs_no_yaml(labelled):
    labelled.day(1, "Decision(db:engine): Use Postgres, as @ana said in PR #412")
    code = (
        "import sys; from gitmem.core import entryfile;"
        "assert entryfile.as_written('', sys.stdin.buffer.read()); print(*sys.modules)"
    )
    data = labelled.read(labelled.committed_entries()[0])
    loaded = subprocess.run([sys.executable, "-c", code], input=data, text=True, capture_output=True, check=True)
    assert "PR #412" in data and not re.search(r"\b(yaml|frontmatter|hashlib)\b", loaded.stdout)
