import ast
from pathlib import Path

import gitmem

PACKAGE = Path(gitmem.__file__).parent
MAY_IMPORT = {
    "core": set(),
    "git": {"core"},
    "extract": {"core"},
    "user": {"core"},
    "models": {"core", "user"},
    "store": {"core", "git", "user"},
    "index": {"core", "git", "store"},
    "hosts": {"core", "user"},
    "ops": {"core", "git", "store", "index", "extract", "models", "hosts", "user"},
    "mcp": {"core", "ops", *gitmem.__all__},
    "web": {"core", "ops", *gitmem.__all__},
    "cli": {"core", "user", "ops", "mcp", "web", *gitmem.__all__},
}


def imports(layer):
    for file in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)


def test_imports_go_downward_only():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} == set(MAY_IMPORT)
    for layer, allowed in MAY_IMPORT.items():
        assert {name[1] for name in imports(layer) if name[0] == "gitmem" and name[1:]} - {layer} <= allowed, layer


def test_the_core_does_no_io_and_each_outside_thing_has_its_layer():
    assert not {name[0] for name in imports("core")} & {"os", "pathlib", "sqlite3", "shutil", "sys"}
    outside = {
        "subprocess": ["git", "user", "models", "store"],
        "git": ["git"],
        "openai": ["models"],
        "onnxruntime": ["models"],
    }
    assert {
        module: [layer for layer in MAY_IMPORT if module in {name[0] for name in imports(layer)}] for module in outside
    } == outside


def test_every_public_name_exists():
    assert [getattr(gitmem, name).__name__ for name in gitmem.__all__] == gitmem.__all__
