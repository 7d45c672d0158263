"""A short run of `benchmarks/simulation`, and proof that each of its checks can fail."""

import sys
from pathlib import Path

import pytest

from gitmem.ops.learning import converging

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))
from simulation import invariants
from simulation.clone import Violation
from simulation.world import World


def broken(world):
    return invariants.broken(world.clones, world.remote, world.truth)


def test_three_clones_end_in_agreement_and_damage_would_show(tmp_path):
    world = World(tmp_path, seed=1)
    for _ in range(40):
        world.step()
    world.settle()
    assert broken(world) == {}
    assert all(world.counts[step] for step in ("note", "edit", "delete", "retract", "reword", "sync", "pull", "push"))

    clone, truth = world.clones[0], world.truth
    entries = [entry for entry in clone.entries() if entry.token]
    old = next(entry for entry in entries if entry.fields["status"] == "superseded")
    retracted = next(entry for entry in entries if entry.fields["status"] == "retracted")
    deleted = next(token for token, statement in truth.statements.items() if statement.deleted)
    written = next(statement for statement in truth.statements.values() if not statement.line_removed)
    circle = f"supersedes: {old.fields['superseded_by']}\norigin:"
    for name, path, before, after in [
        ("same tree", "MEMORY.md", "gitmem", "other"),
        ("one active answer", old.path, "status: superseded", "status: active"),
        ("one chain", old.path, "valid_until: 2", "valid_until: 1"),
        ("no cycles", old.path, "origin:", circle),
        ("nothing lost", written.path, written.words, "gone"),
        ("nothing lost", old.path, old.token, "gone"),
        ("nothing resurrected", old.path, old.token, deleted),
        ("nothing resurrected", retracted.path, "status: retracted", "status: active"),
    ]:
        clone.write(path, clone.read(path).replace(before, after))
        assert name in broken(world)
        clone.git("checkout", "--", path)
    world.note(clone)
    assert "same tree" in broken(world)


def test_it_catches_a_gitmem_that_leaves_forks_or_has_no_driver(tmp_path, monkeypatch):
    monkeypatch.setattr("simulation.world.SUBJECTS", ["db"])
    monkeypatch.setattr(World, "_day", lambda self: "2025-02-01")
    monkeypatch.setattr(converging, "converge", lambda draft: None)
    world = World(tmp_path, seed=1)
    first, second, third = world.clones
    for clone in world.clones:
        world.note(clone)
        world.consolidate(clone)
    world.sync(first)
    world.sync(second)
    assert {"one active answer", "one chain"} <= invariants.broken([second], world.remote, world.truth).keys()
    (third.root / ".git/info/attributes").unlink()
    with pytest.raises(Violation, match="only real conflicts"):
        world.pull(third)
