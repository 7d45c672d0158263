"""Two clones of a bare repository, for the tests of `sync` and of the merge driver."""

import shutil

import pytest

from gitmem import GitmemError
from gitmem.ops import opening, syncing

NOTE = "memory/2026-01-05.md"
NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
_NAMES = ("remote.git", "one", "two")


@pytest.fixture
def places(at, tmp_path_factory):
    return _in_step(at, tmp_path_factory.getbasetemp() / "clones")


@pytest.fixture
def remote(places):
    return places[0]


@pytest.fixture
def one(places):
    return places[1]


@pytest.fixture
def two(places):
    return places[2]


def clone(at, name, *options):
    place = at(name)
    place.git("clone", "-q", *options, at("remote.git").root.as_uri(), ".")
    return place


def _in_step(at, templates):
    """The remote and two clones, with one entry. They are made once, and copied for each test."""
    remote, one, two = places = list(map(at, _NAMES))
    if (templates / "two").exists():
        for place in places:
            shutil.copytree(templates / place.root.name, place.root, dirs_exist_ok=True)
        return places
    remote.git("init", "-q", "--bare")
    one.init()
    one.git("remote", "add", "origin", "../remote.git")
    put(one, 1, "Decision(db): Use MySQL, says @ana.")
    sync(one)
    clone(at, "two").init()
    two.git("remote", "set-url", "origin", "../remote.git")
    for place in places:
        shutil.copytree(place.root, templates / place.root.name, ignore=shutil.ignore_patterns("*.sample", "tantivy"))
    return places


def sync(*places):
    for place in places:
        with opening.opened(place.root, place.warnings.append) as workspace:
            done = syncing.sync(workspace)
    return done


def bare_commit(place):
    """As in a clone without gitmem."""
    place.git("add", "-A")
    place.git(*NO_HOOKS, "commit", "-qm", "change")


def put(place, day, *lines, read=True):
    """Append to a note. It is quicker to have it read in this process than by the hooks."""
    path = f"memory/2026-01-{day:02}.md"
    place.write(path, (place.read(path) if (place.root / path).exists() else "") + "".join(f"- {x}\n" for x in lines))
    bare_commit(place)
    if read:
        place.memory.consolidate(apply=True)


def refused(place):
    """Why `sync` fails, having changed nothing."""
    before = place.head(), place.status()
    with pytest.raises(GitmemError) as failure:
        sync(place)
    assert (place.head(), place.status()) == before
    return str(failure.value)
