import pytest
from hypothesis import given
from hypothesis import strategies as st

import gitmem
from gitmem.core import chunking


def places(ws, query, **options):
    return sorted((hit.collection, hit.path) for hit in ws.memory.search(query, **options))


def test_the_built_in_collections(ws):
    assert ws.found("gitmem memory postgres") == []  # what `init` wrote
    ws.write("USER.md", "- likes zebras\n")
    ws.write("README.md", "- zebras\n")
    ws.day(1, "Fact: zebras have stripes")
    assert places(ws, "zebras", collection="workspace-core") == [("workspace-core", "USER.md")]
    assert places(ws, "zebras", collection="daily-notes") == [("daily-notes", "memory/2026-01-01.md")]
    both = ws.json("search", "zebras", "-c", "memory-bank", "-c", "workspace-core")
    assert sorted(hit["type"] for hit in both) == ["chunk", "entry"] and len(ws.entries()) == 1
    assert "there is no collection 'x'; there are daily-notes" in ws.gitmem("query", "a", "-c", "x", ok=False).stderr


def test_a_folder_is_added_by_glob_and_makes_no_entries(ws):
    for path in ("a.md", "deep/b.txt", "drafts/c.md", ".hidden/d.md", "node_modules/e.md", "key.pem"):
        ws.write(f"docs/{path}", "- Decision: zebra crossing\n")
    assert ws.found("zebra") == []
    ws.settle('[collections.docs]\npath = "docs/**/*"\nexclude = ["drafts"]\n')
    ws.commit()
    assert places(ws, "zebra") == places(ws, "zebra", at="HEAD") == [("docs", "docs/a.md"), ("docs", "docs/deep/b.txt")]
    assert ws.entries() == [] and ws.memory.get("docs/a.md").text == "- Decision: zebra crossing"
    assert (ws.json("collections")[3]["files"], ws.memory.status().ok) == (2, True)
    ws.edit(".gitmem.toml", 'docs/**/*"\nexclude', 'docs/*.md"\nexclude')
    ws.edit(".gitmem.toml", "\n[collections.docs]", "\n[collections.manual]")
    assert places(ws, "zebra") == [("manual", "docs/a.md")]
    ws.write("docs/a.md", "- giraffe\n")
    assert ws.found("zebra giraffe") == ["- giraffe"]


def test_the_deepest_collection_gets_a_file(ws):
    for path in ("a.md", "docs/b.txt", "docs/old/c.md", "memory/d.md"):
        ws.write(path, "- zebra\n")
    ws.settle('[collections.all]\npath = "."\nexclude = ["./docs"]\n')
    ws.settle('[collections.docs]\npath = "docs/**/*.{md,txt}"\nexclude = ["docs/old"]\n')
    assert places(ws, "zebra") == [("all", "a.md"), ("daily-notes", "memory/d.md"), ("docs", "docs/b.txt")]


def test_a_collection_can_name_part_of_the_notes(ws):
    ws.write("memory/projects/atlas.md", "- Fact: zebra\n")
    ws.commit()
    ws.settle('[collections.projects]\npath = "memory/projects"\n')
    assert places(ws, "zebra", collection="projects") == [("projects", "memory/projects/atlas.md")]
    assert [hit.type for hit in ws.memory.search("zebra")] == ["entry"]


@pytest.mark.parametrize("path", ["../vault", "{vault}", "link", "~", ".git"])
def test_a_clone_cannot_reach_outside_its_repository(ws, at, private_home, path):
    vault = at("vault")
    for file in (vault.root / "a.md", private_home / "a.md", ws.root / ".git/a.md"):
        file.write_text("- zebra\n")
    (ws.root / "link").symlink_to(vault.root)
    ws.settle(f'[collections.mine]\npath = "{path.format(vault=vault.root)}"\n')
    assert ws.found("zebra") == [] and "the collection mine is left out" in ws.warnings[0]
    assert not ws.memory.status().ok
    with pytest.raises(gitmem.GitmemError, match="not a memory file"):
        ws.memory.get(f"{vault.root}/a.md")


def test_the_users_own_settings_can(ws, at, user_settings):
    vault, other = at("vault"), at("other")
    other.init()
    vault.write("sub/a.md", "- zebra\n")
    vault.write("sub/_context.yml", "description: Recipes\n")
    (at("secret").root / "s.md").write_text("- zebra secret\n")
    (vault.root / "s.md").symlink_to(vault.root / "../secret/s.md")
    user_settings(f'[collections.vault]\npath = "{vault.root}"\ndescription = "My vault"\nworkspaces = ["{ws.root}"]\n')
    (hit,) = ws.memory.search("zebra")
    assert (hit.path, hit.context) == (f"{vault.root}/sub/a.md", "My vault\nRecipes")
    assert ws.memory.get(hit.path).text == "- zebra" and other.found("zebra") == ws.found("zebra", at="HEAD") == []
    for path in ("s.md", "../secret/s.md"):
        with pytest.raises(gitmem.GitmemError):
            ws.memory.get(f"{vault.root}/{path}")
    vault.root.rename(vault.root.with_name("moved"))
    assert ws.found("zebra") == [] and ws.warnings[-1].endswith("is no folder")


def test_a_workspace_below_the_root_may_search_its_repository(repo, at):
    repo.write("docs/a.md", "- zebra\n")
    inner = at("work/agent")
    inner.init()
    inner.settle('[collections.docs]\npath = "../docs"\n')
    assert places(inner, "zebra") == [("docs", f"{repo.root}/docs/a.md")]


def test_descriptions_accumulate_down_the_tree(labelled):
    ws = labelled
    ws.write("_meta.yml", "\ufeffdescription: >\r\n  Ada's\r\n  assistant\r\n")
    ws.write("memory/_context.yml", "---\ndescription: Notes\nauthoritative: yes\n")
    ws.write("memory/a/b/_context.yml", "description: Rumours\nauthoritative: false\n")
    ws.settle('[context]\n"memory/a/" = "Projects"\n')
    ws.write("memory/a/b/x.md", "- zebra one\n")
    ws.write("memory/a/y.md", "- Fact: zebra two\n")
    ws.commit()
    assert [(hit.type, hit.context, hit.authoritative) for hit in ws.memory.query("zebra")] == [
        ("entry", "Ada's assistant\nNotes\nProjects", True),
        ("chunk", "Ada's assistant\nNotes\nProjects\nRumours", False),
    ]
    text = ws.gitmem("search", "two").stdout
    assert "[authoritative]" in text and "context: Ada's assistant > Notes > Projects" in text


@pytest.mark.parametrize(
    ("text", "said"),
    [("\ndescription: a: b: c\n", ":2: it is not valid YAML"), ("authoritative: maybe", ":1: `authoritative` must be")],
)
def test_a_bad_description_is_reported_and_the_search_goes_on(ws, text, said):
    ws.write("memory/_context.yml", text)
    ws.write("memory/a.md", "- zebra\n")
    assert ws.found("zebra") == ["- zebra"] and ws.warnings[0].startswith("memory/_context.yml" + said)
    assert [problem.path for problem in ws.memory.status().problems] == ["memory/_context.yml"]


def test_bad_settings_name_their_line(ws):
    ws.write(".gitmem.toml", 'format = 1\n[collections.a]\npath = "memory"\n[collections.b]\npath = 3\n')
    assert ".gitmem.toml:5: `path` must be a folder" in ws.gitmem("search", "x", ok=False).stderr
    ws.write(".gitmem.toml", "[search]\nchunk_characters = 200\nchunk_overlap = 150\n")
    assert ":3: `chunk_overlap` must be at least 0 and at most 100" in ws.gitmem("search", "x", ok=False).stderr


def test_long_prose_is_cut_at_the_size_that_is_set(ws):
    sentences = [f"Sentence number{n} is about nothing much." for n in range(60)]
    ws.write("memory/a.md", "# Essay\n\n" + "\n".join(sentences) + "\n\n" + " ".join(sentences).replace("number", "n"))
    assert 500 < len(ws.found("number30")[0]) <= 1_000
    ws.edit(".gitmem.toml", "chunk_characters = 1000", "chunk_characters = 200\nchunk_overlap = 0")
    (wrapped,), (one_line,) = ws.memory.search("number30"), ws.memory.search("n45")
    assert wrapped.text == ws.memory.get(wrapped.path, wrapped.line_start, wrapped.line_end).text
    assert (one_line.line_start, one_line.line_end, one_line.heading) == (64, 64, "Essay")
    assert all(len(h.text) <= 200 and h.text.startswith("Sentence") and h.text[-1] == "." for h in (wrapped, one_line))


def test_a_chunk_ends_at_the_best_nearby_break_and_overlaps():
    text = "a b. " * 15 + "\n\n" + "c d. " * 3 + "\n" + "e f. " * 20
    assert next(chunking.pieces(text, 100, 0)) == (0, ("a b. " * 15).rstrip())
    first, second = [piece for _, piece in chunking.pieces(" ".join(f"Word{n}." for n in range(20)), 100, 30)][:2]
    assert first.endswith("Word10. Word11. Word12.") and second.startswith("Word10. ")


@given(st.text("ab. \n#`。", max_size=600), st.integers(100, 150), st.integers(0, 50))
def test_chunks_lose_nothing_and_know_their_lines(text, size, overlap):
    found = list(chunking.pieces(text, size, overlap))
    for above, piece in found:
        assert len(piece) <= size and piece in "\n".join(text.split("\n")[above : above + piece.count("\n") + 1])
    kept, whole = len("".join("".join(piece for _, piece in found).split())), len("".join(text.split()))
    assert kept >= whole and (overlap or kept == whole)
