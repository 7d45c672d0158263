"""The documentation is run, so that it cannot drift."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def test_the_session_in_the_readme(at):
    place = at("new")
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block("README.md", "console"), re.MULTILINE)
    assert len(steps) > 5
    for command, shown in steps:
        printed = place.run("sh", "-c", f"exec 2>&1; {command}").stdout
        assert re.fullmatch(re.escape(shown).replace(r"\.\.\.", ".*"), printed, re.DOTALL), printed


def test_the_example_runs_without_a_git_identity(at, private_home):
    (private_home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    printed = at("anywhere").run(str(ROOT / "examples/demo.sh")).stdout
    assert "Staging database: port 5434" in printed and "[superseded 2026-04-14]" in printed


def test_the_python_example(at):
    place = at("new")
    place.run(sys.executable, "-c", block("docs/python.md", "python"))
    assert len(at("new/agent").entries()) == 2


def test_the_command_reference_is_current(at):
    generated = at("anywhere").run(sys.executable, str(ROOT / "docs/generate_commands.py")).stdout
    assert generated == (ROOT / "docs/commands.md").read_text()
