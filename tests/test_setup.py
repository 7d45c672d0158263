"""`gitmem setup HOST`, through the real command."""

import json
import os
import sys
import tomllib
from pathlib import Path

import anyio
import json5
import pytest
from mcp import Client, StdioServerParameters

HOSTS = ["claude-code", "openclaw", "codex", "cursor"]
SETTINGS = ".claude/settings.json"
OPENCLAW = ".openclaw/openclaw.json"
THEIR_HOOK = {"matcher": "startup", "hooks": [{"type": "command", "command": "echo hello"}]}
BARE_PATH = "/usr/bin:/bin"  # as a desktop gives it to a host
THEIRS = {
    "work/.mcp.json": '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"db": {"command": "db-mcp"}\r\n\t}\r\n}',
    f"work/{SETTINGS}": json.dumps({"model": "opus", "hooks": {"SessionStart": [THEIR_HOOK], "PreCompact": []}}),
    "work/AGENTS.md": "# Ours\r\n\r\nBe brief.",
    "work/.codex/config.toml": '# Ours\n[mcp_servers.db]\ncommand = "db-mcp"  # pinned\n\n# Looks\n[tui]\ntheme = "x"',
    "work/.codex/hooks.json": "{ }\n",
    "work/.cursor/mcp.json": "",
    "work/.cursor/hooks.json": '{\n    "version": 1,\n    "hooks": {"stop": [{"command": "./done.sh"}]}\n}\n',
    f"home/{OPENCLAW}": """// Mine
{
  agents: {
    defaults: { compaction: { memoryFlush: { enabled: false, model: 'small' } } }, // it was noisy
  },
  /* gateway: {}, */
}
""",
}


@pytest.fixture
def home(at):
    return at("home")


@pytest.fixture
def tree(tmp_path):
    """Every file and folder but git's and the caches, with its mode and bytes."""

    def read():
        paths = [path for path in tmp_path.rglob("*") if not {".git", ".memory"} & set(path.parts)]
        return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}

    return read


@pytest.fixture
def theirs(ws, at):
    """Settings that were there before, as people and their editors leave them."""
    for path, text in THEIRS.items():
        (at(".").root / at(".").write(path, text)).chmod(0o640)


def loaded(place, path):
    return json.loads(place.read(path).removeprefix("\ufeff"))


def tools(server, cwd, **variables):
    """Start the server as a host would, and list its tools."""

    async def ask():
        args = [str(cwd) if word == "${workspaceFolder}" else word for word in server["args"]]
        env = {"PATH": BARE_PATH, "PYTHONPATH": os.environ.get("PYTHONPATH", ""), **variables}
        async with Client(StdioServerParameters(command=server["command"], args=args, env=env, cwd=cwd)) as client:
            return {tool.name for tool in (await client.list_tools()).tools}

    return anyio.run(ask)


def test_one_command_makes_the_workspace_and_wires_a_server_that_starts_without_the_path(repo, home):
    assert "Made a workspace" in repo.gitmem("setup", "claude-code").stdout
    assert repo.status() == ["?? .claude/", "?? .mcp.json"]
    assert list(loaded(repo, SETTINGS)["hooks"]) == ["SessionStart", "PreCompact", "SessionEnd"]
    offered = tools(loaded(repo, ".mcp.json")["mcpServers"]["gitmem"], home.root, CLAUDE_PROJECT_DIR=str(repo.root))
    assert len(offered) > 5 and all(f"`{name}`" in repo.read(".claude/rules/gitmem.md") for name in offered)
    assert not (repo.root / "CLAUDE.md").exists()  # it would hide AGENTS.md


@pytest.mark.parametrize("host", HOSTS)
def test_setup_is_previewed_repeated_and_undone_without_a_trace(ws, tree, host):
    before, head = tree(), ws.head()
    preview = ws.json("setup", host, "--dry-run")
    assert tree() == before
    assert ws.json("setup", host) == preview
    wired = tree()
    changed = {
        path for path in wired if wired[path][1] and wired[path] != before.get(path) and "state" not in path.parts
    }
    assert {Path(file["path"]) for file in preview["files"]} == changed
    for path in changed:
        if path.is_relative_to(ws.root):
            assert str(ws.root.parent) not in path.read_text() and sys.prefix not in path.read_text()
    assert ws.head() == head and not ws.git("diff", "--cached")
    assert ws.gitmem("setup", host).stdout.startswith("Nothing to change")
    assert ws.json("setup", host, "--undo", "--dry-run")["files"] and tree() == wired
    ws.gitmem("setup", host, "--undo")
    assert tree() == before


def test_what_is_there_stays_and_comes_back_byte_for_byte(ws, home, theirs, tree):
    before = tree()
    for host in HOSTS:
        ws.gitmem("setup", host)
    ws.gitmem("setup", "claude-code", "--recall", "--no-flush")

    assert ws.read(".mcp.json").startswith(
        '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"db": {"command": "db-mcp"},\r\n\t\t"gitmem": {\r\n\t\t\t"command"'
    )
    hooks = loaded(ws, SETTINGS)["hooks"]
    assert {event: len(groups) for event, groups in hooks.items()} == {
        "SessionStart": 2,
        "PreCompact": 0,
        "UserPromptSubmit": 1,
    }
    assert hooks["SessionStart"][0] == THEIR_HOOK
    assert ws.read(".codex/config.toml").startswith(THEIRS["work/.codex/config.toml"])
    assert list(tomllib.loads(ws.read(".codex/config.toml"))["mcp_servers"]) == ["db", "gitmem"]
    assert list(loaded(ws, ".cursor/hooks.json")["hooks"]) == ["stop", "sessionStart"]
    assert ws.read(".cursor/rules/gitmem.mdc").startswith("---\n")
    assert ws.read("AGENTS.md").startswith("# Ours\r\n\r\nBe brief.\r\n\r\n<!-- gitmem:instructions:start -->\r\n")
    assert ws.read("AGENTS.md").count("Search before you guess") == 1 and "NO_REPLY" in ws.read("AGENTS.md")
    kept = THEIRS[f"home/{OPENCLAW}"].replace("false", "true").removesuffix("}\n")
    assert home.read(OPENCLAW).startswith(kept + "  mcp: {\n    servers: {\n      gitmem: {\n")
    assert all(tree()[path][0] == mode for path, (mode, _) in before.items())

    assert "the setup of openclaw in" in ws.gitmem("setup", "codex", "--undo").stderr
    assert "Search before you guess" in ws.read("AGENTS.md")  # OpenClaw still reads it
    for host in ("claude-code", "openclaw", "cursor"):
        ws.gitmem("setup", host, "--undo")
    assert tree() == before


def test_later_edits_survive_another_setup_and_the_undo(ws, home, theirs):
    for host in ("claude-code", "codex", "openclaw"):
        ws.gitmem("setup", host)
    settings = loaded(ws, SETTINGS)
    settings["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] = 5
    settings["hooks"]["SessionEnd"][0]["hooks"].append({"type": "command", "command": "echo bye"})
    ws.write(SETTINGS, json.dumps(settings, indent=4))
    ws.write(".codex/config.toml", ws.read(".codex/config.toml") + "\n# Added later\n[history]\nsize = 3\n")
    ws.write("AGENTS.md", ws.read("AGENTS.md") + "\r\nBe kind.\r\n")
    home.edit(OPENCLAW, "// Mine\n{", "// Mine\n{\n  gateway: { port: 1 },")
    assert ws.json("setup", "claude-code")["files"] == []

    for host in ("claude-code", "codex", "openclaw"):
        ws.gitmem("setup", host, "--undo")
    later = [{"hooks": [{"type": "command", "command": "echo bye"}]}]
    left = {"model": "opus", "hooks": {"SessionStart": [THEIR_HOOK], "PreCompact": [], "SessionEnd": later}}
    assert ws.read(SETTINGS) == json.dumps(left, indent=4)
    assert (
        ws.read(".codex/config.toml") == THEIRS["work/.codex/config.toml"] + "\n\n# Added later\n[history]\nsize = 3\n"
    )
    assert ws.read("AGENTS.md") == "# Ours\r\n\r\nBe brief.\r\n\r\nBe kind.\r\n"
    assert home.read(OPENCLAW) == THEIRS[f"home/{OPENCLAW}"].replace("Mine\n{", "Mine\n{\n  gateway: { port: 1 },")


def test_a_teammate_needs_only_the_launcher_and_can_undo_too(ws, at):
    ws.gitmem("setup", "cursor")
    ws.commit()
    ws.git("clone", "-q", ".", "../clone")
    clone, elsewhere = at("clone"), {"HOME": str(at("other-home").root)}
    assert [Path(file["path"]).name for file in clone.json("setup", "cursor", env=elsewhere)["files"]] == ["gitmem"]
    assert "run `gitmem init` there" in clone.gitmem("setup", "cursor", env=elsewhere).stderr
    clone.gitmem("setup", "cursor", "--undo", env=elsewhere)
    assert clone.status() == [" D .cursor/hooks.json", " D .cursor/mcp.json", " D .cursor/rules/gitmem.mdc"]


def test_a_separate_memory_is_wired_in_files_that_are_not_committed(repo, home):
    memory = home.root / """it's a "${HOME}" `memory`"""
    home.write(".claude.json", '{\n  "numStartups": 3\n}')
    exclude = repo.read(".git/info/exclude")
    repo.gitmem("-C", str(memory), "setup", "claude-code", "--read-only")
    assert (memory / ".gitmem.toml").exists() and repo.status() == []
    assert list(loaded(repo, ".claude/settings.local.json")["hooks"]) == ["SessionStart"]
    server = loaded(home, ".claude.json")["projects"][str(repo.root)]["mcpServers"]["gitmem"]
    assert "${" not in server["args"][1]  # the host would fill it in
    offered = tools(server, repo.root)
    assert "memory_search" in offered and "memory_add" not in offered
    assert "memory_add" not in repo.read(".claude/rules/gitmem.local.md")

    home.edit(".claude.json", "3,", "4,")
    repo.gitmem("setup", "claude-code", "--undo")
    assert home.read(".claude.json") == '{\n  "numStartups": 4\n}'
    assert repo.read(".git/info/exclude") == exclude and not (repo.root / ".claude").exists()


def test_a_memory_below_the_top_is_found_from_any_folder_of_a_moved_project(repo, at):
    repo.gitmem("-C", "agents/the memory", "setup", "codex")
    repo.root.rename(repo.root.with_name("moved"))
    server = tomllib.loads(at("moved").read(".codex/config.toml"))["mcp_servers"]["gitmem"]
    assert "memory_search" in tools(server, at("moved/src").root)


@pytest.mark.parametrize(
    ("host", "variable", "written"),
    [
        ("claude-code", None, [".claude.json", ".claude/settings.json", ".claude/rules/gitmem.md"]),
        ("claude-code", "CLAUDE_CONFIG_DIR", ["x/.claude.json", "x/settings.json", "x/rules/gitmem.md"]),
        ("codex", "CODEX_HOME", ["x/config.toml", "x/hooks.json", "x/AGENTS.md"]),
        ("cursor", None, [".cursor/mcp.json", ".cursor/hooks.json"]),
    ],
)
def test_user_wide_settings(ws, home, host, variable, written):
    done = home.json("-C", str(ws.root), "setup", host, "--user", env={variable or "UNUSED": str(home.root / "x")})
    assert [file["path"] for file in done["files"][:-1]] == [str(home.root / path) for path in written]
    assert str(ws.root) in home.read(written[0]) and ws.status() == []


def test_openclaw_is_wired_in_its_own_workspace_and_through_its_includes(home, at):
    agent, root = at("home/agent"), '{ agents: { $include: "./agents.json5" } }'
    agent.write("AGENTS.md", "x" * 20_000)
    home.write(OPENCLAW, root)
    home.write(".openclaw/agents.json5", '{ defaults: { workspace: "~/agent" } }')
    done = at("anywhere").gitmem("setup", "openclaw")
    assert "20,000 characters" in done.stderr and "is yours" not in done.stderr
    assert (agent.root / ".gitmem.toml").exists() and "gitmem:flush:start" in agent.read("AGENTS.md")
    assert json5.loads(home.read(OPENCLAW))["agents"] == json5.loads(root)["agents"]
    assert json5.loads(home.read(".openclaw/agents.json5"))["defaults"]["compaction"]["memoryFlush"] == {
        "enabled": True
    }

    home.gitmem("setup", "openclaw", "--shared")
    assert json5.loads(home.read(OPENCLAW))["mcp"]["servers"]["gitmem"]["args"][1].endswith("--shared")
    assert "compaction" not in home.read(".openclaw/agents.json5") and "flush" not in agent.read("AGENTS.md")


def test_a_workspace_that_was_moved_does_not_hold_on_to_the_server(ws, home, at):
    home.gitmem("-C", str(ws.root), "setup", "openclaw")
    ws.root.rename(ws.root.with_name("moved"))
    at("moved").gitmem("setup", "openclaw", "--undo")
    assert at("moved").status() == [] and not (home.root / ".openclaw").exists()


def test_codex_gets_the_instructions_in_the_file_that_it_reads(ws):
    ws.write("AGENTS.override.md", "Mine.\n")
    ws.gitmem("setup", "codex")
    assert "memory_search" in ws.read("AGENTS.override.md") and "memory_search" not in ws.read("AGENTS.md")


def test_a_server_of_the_same_name_keeps_its_other_keys_and_comes_back(ws):
    server = {"command": "gitmem", "args": ["mcp"], "env": {"A": "1"}}
    ws.write(".mcp.json", json.dumps({"mcpServers": {"gitmem": server}}))
    ws.gitmem("setup", "claude-code", "--shared")
    now = loaded(ws, ".mcp.json")["mcpServers"]["gitmem"]
    assert now["env"] == {"A": "1"} and "--shared" in now["args"][1]
    ws.write(".mcp.json", ws.read(".mcp.json") + "\n")
    ws.gitmem("setup", "claude-code", "--undo")
    assert loaded(ws, ".mcp.json") == {"mcpServers": {"gitmem": server}}


@pytest.mark.parametrize(
    ("host", "path", "content", "message"),
    [
        ("claude-code", f"work/{SETTINGS}", '{\n "a": 1,\n}', "remove the comma before the bracket"),
        ("claude-code", f"work/{SETTINGS}", '{"hooks":\n{"PreCompact": {}}}', ":2: `hooks.PreCompact` must be a list"),
        ("claude-code", f"work/{SETTINGS}", '{"hooks": {},\n"hooks": {}}', ":2: `hooks` is there twice"),
        ("claude-code", "work/.mcp.json", "[]", ":1: the whole file must be an object"),
        ("claude-code", "work/.mcp.json", "[" * 5000, "nested deeper than the limit"),
        ("claude-code", "work/.mcp.json", "{}".encode("utf-16"), ":1: is UTF-16-LE; save it as UTF-8"),
        ("cursor", "work/.cursor/mcp.json", '{"mcpServers":\n{"gitmem": {"url": "x"}}}', ":2: `mcpServers.gitmem` is"),
        ("codex", "work/.codex/config.toml", "a = 1\n[tui\n", ":2: not valid TOML"),
        ("codex", "work/.codex/config.toml", "a = 1\nmcp_servers = 3\n", ":2: `mcp_servers` must be an object"),
        ("codex", "work/AGENTS.md", "Ours\n<!-- gitmem:instructions:start -->\nMine\n", ":2: there must be one"),
        ("openclaw", f"home/{OPENCLAW}", "{\n  a: 1\n  b: 2 }", ":3: not valid JSON5"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_one_bad_file_is_named_and_nothing_is_touched(repo, at, tree, host, path, content, message):
    at(".").write(path, content)
    before = tree()
    done = repo.gitmem("setup", host, ok=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert path in done.stderr and message in done.stderr
    assert tree() == before


def test_a_workspace_that_cannot_be_made_leaves_the_settings_as_they_were(repo, tree):
    repo.write(".gitignore", "private/\n")
    repo.write(".mcp.json", "{}")
    before = tree()
    assert "ignores this folder" in repo.gitmem("-C", "private", "setup", "claude-code", ok=False).stderr
    assert tree() == before


def test_links_are_followed_in_the_home_and_inside_a_project_but_not_out_of_it(ws, home, tree):
    home.write("dotfiles/codex.toml", "# Mine\n")
    (home.root / ".codex").mkdir()
    (home.root / ".codex/config.toml").symlink_to("../dotfiles/codex.toml")
    ws.gitmem("setup", "codex", "--user")
    assert (home.root / ".codex/config.toml").is_symlink() and "gitmem" in home.read("dotfiles/codex.toml")

    (ws.root / "AGENTS.md").rename(ws.root / "CLAUDE.md")
    (ws.root / "AGENTS.md").symlink_to("CLAUDE.md")
    ws.gitmem("setup", "codex")
    assert (ws.root / "AGENTS.md").is_symlink() and "memory_search" in ws.read("CLAUDE.md")

    (ws.root / ".claude").symlink_to(home.root / "dotfiles")
    (ws.root / ".cursor").symlink_to(".git")
    before = tree()
    for host in ("claude-code", "cursor"):
        assert "outside the project's own files" in ws.gitmem("setup", host, ok=False).stderr
    assert tree() == before


def test_credentials_and_control_characters_are_neither_shown_nor_kept(ws, home):
    key = "sk-" + "Ab1" * 12
    home.write(OPENCLAW, f'{{\n  "apiKey": "{key}" // \x1b[2J\n}}')
    shown = ws.gitmem("setup", "openclaw").stdout
    assert "apiKey" in shown and key not in shown and "\x1b" not in shown
    assert [path for path in home.root.rglob("*") if path.is_file() and key in path.read_text()] == [
        home.root / OPENCLAW
    ]


def test_transcripts_are_followed_until_the_undo(ws):
    ws.gitmem("setup", "claude-code", "--transcripts")
    assert ws.json("setup", "claude-code", "--recall")["transcripts"]
    assert [source["host"] for source in ws.json("transcripts")] == ["claude-code"]
    assert "were deleted" in ws.gitmem("setup", "claude-code", "--undo").stdout
    assert ws.json("transcripts") == []


def test_requests_that_make_no_sense_are_refused(ws, home, tree):
    before = tree()
    assert ws.gitmem("setup", "openclaw", "--recall", ok=False).returncode == 2
    assert ws.gitmem("setup", "codex", "--user", "--project", ".", ok=False).returncode == 2
    assert "no such folder" in ws.gitmem("setup", "codex", "--project", "typo", ok=False).stderr
    assert "home folder is not a project" in home.gitmem("setup", "claude-code", ok=False).stderr
    assert "-C ~/memory" in home.gitmem("setup", "claude-code", "--user", ok=False).stderr
    assert ws.gitmem("setup", "codex", "--undo").stdout.startswith("Nothing to undo")
    assert tree() == before
