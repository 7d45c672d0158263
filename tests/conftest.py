import fcntl
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from clones import one, places, remote, two  # noqa: F401
from embedding_server import EmbeddingServer
from hypothesis import settings
from model_server import ModelServer

import gitmem
from gitmem.models import embedding
from gitmem.models.local import judge, shelf

settings.register_profile("quick", max_examples=150, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's background job ignores it, and so would children

DEVELOPERS_OWN = "(GIT|XDG|GITMEM|OPENAI|MEMORY|GEMINI|GOOGLE|CODEX|OPENCLAW)_|CLAUDE|PRE_COMMIT|PYTHONDONTWRITE|EMAIL$"
GITCONFIG = """
[user]
name = Test Author
email = author@example.org
useConfigOnly = true
[init]
defaultBranch = main
[gc]
auto = 0
"""


@pytest.fixture(autouse=True)
def private_home(tmp_path, tmp_path_factory, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(GITCONFIG)
    for name in list(os.environ):
        if re.match(DEVELOPERS_OWN, name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_EDITOR", "true")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    yield home
    log = home / ".local/state/gitmem/last-error.log"  # a hook swallows a crash, but a test must not
    assert not log.exists(), log.read_text()


class Place:
    """A folder in which to run real git and the real command."""

    def __init__(self, root):
        self.root = root
        self.warnings = []
        root.mkdir(parents=True, exist_ok=True)

    def run(self, *command, ok=True, stdin="", env=None):
        done = subprocess.run(
            command,
            cwd=self.root,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env=os.environ | (env or {}),
        )
        assert ok is None or (done.returncode == 0) == ok, done.stdout + done.stderr
        return done

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout

    def gitmem(self, *args, **options):
        return self.run("gitmem", *args, **options)

    def json(self, *args, **options):
        return json.loads(self.gitmem(*args, "--json", **options).stdout)

    def init(self):
        return gitmem.init(self.root, on_warning=self.warnings.append)

    @property
    def memory(self):
        return gitmem.Memory(self.root, on_warning=self.warnings.append)

    def write(self, path, content, executable=False):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        if executable:
            file.chmod(0o755)
        return path

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def edit(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new))

    def commit(self, *args, **options):
        """Commit everything, and return what the hooks said."""
        self.git("add", "-A")
        return self.run("git", "commit", "-qm", "change", *args, **options).stderr

    def day(self, day, *lines, args=()):
        """Write the note of a day in January 2026, and commit it."""
        self.write(f"memory/2026-01-{day:02}.md", "".join(f"- {line}\n" for line in lines))
        return self.commit(*args)

    def entries(self):
        return self.memory.entries(include_inactive=True)[::-1]

    def states(self):
        return [(entry.text, entry.status) for entry in self.entries()]

    def entry(self, text):
        (found,) = [entry for entry in self.entries() if entry.text == text]
        return found

    def found(self, query, **options):
        return [hit.text for hit in self.memory.search(query, **options)]

    def asked(self, query, **options):
        return [hit.text for hit in self.memory.query(query, **options)]

    def settle(self, text):
        """Add to the committed settings."""
        self.write(".gitmem.toml", self.read(".gitmem.toml") + text)

    def status(self):
        return self.git("status", "--porcelain").splitlines()

    def committed_paths(self, revision="HEAD"):
        return self.git("show", "--format=", "--name-only", "--no-renames", "-z", revision).split("\0")[:-1]

    def committed_entries(self, revision="HEAD"):
        return [path for path in self.committed_paths(revision) if "bank/entries/" in path]

    def head(self):
        return self.git("rev-parse", "HEAD").strip()


@pytest.fixture
def at(tmp_path):
    return lambda name: Place(tmp_path / name)


@pytest.fixture
def repo(at):
    """A repository that gitmem has not seen."""
    place = at("work")
    place.git("init", "-q")
    return place


@pytest.fixture
def ws(at):
    place = at("work")
    place.init()
    return place


@pytest.fixture
def labelled(ws):
    """A workspace without the offline extractor, for tests of what does not depend on its judgement."""
    ws.edit(".gitmem.toml", "offline = true", "offline = false")
    ws.commit()
    return ws


@pytest.fixture
def model(monkeypatch):
    server = ModelServer()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.close()


@pytest.fixture
def user_settings(private_home):
    def write(text):
        (private_home / ".config/gitmem").mkdir(parents=True, exist_ok=True)
        (private_home / ".config/gitmem/config.toml").write_text(text)

    return write


@pytest.fixture
def endpoint(monkeypatch):
    """Embeddings from a loopback server, and no model on this machine."""
    server = EmbeddingServer()
    chosen = {"MODEL": "openai:test", "BASE_URL": server.url, "FALLBACK": "none"}
    for name, value in chosen.items():
        monkeypatch.setenv(f"MEMORY_EMBED_{name}", value)
    monkeypatch.setenv("MEMORY_RERANK_MODEL", "none")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.close()


@pytest.fixture
def models(request, monkeypatch, at):
    """The real default models. They are downloaded once, into pytest's cache."""
    folder = request.config.cache.mkdir("models")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    monkeypatch.setenv("HF_HOME", str(folder / "huggingface"))
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not all(map(shelf.card, (shelf.Source(embedding.DEFAULT), judge.SOURCE))):
            first = at("first")
            first.init()
            if failure := first.gitmem("embed", ok=None).stderr:
                (pytest.fail if os.environ.get("CI") else pytest.skip)(failure)
    return folder
