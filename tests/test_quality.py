"""Floors for the trained models, on labelled workspaces that they were not trained on."""

import json
import shutil
from collections import Counter
from pathlib import Path

DATA = Path(__file__).parent / "data/notes-dev"


def rows(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines() if line.strip()]


def place(entry):
    return f"{entry.source_path}:{entry.source_line}"


def measure(ws, source, by_meaning=False):
    shutil.copytree(source / "memory", ws.root / "memory")
    ws.git("init", "-q")
    ws.commit()
    ws.init()
    if by_meaning:
        ws.memory.embed()
        ws.memory.consolidate(mode="heuristic", apply=True)
    labels = {f"{row['path']}:{row['line']}": row for row in rows(source / "labels.jsonl")}

    def first(at):
        return first(labels[at]["restates"]) if labels.get(at, {}).get("restates") else at

    def replaced_by(at):
        old = labels.get(first(at), {}).get("supersedes")
        return {first(old)} | replaced_by(old) if old else set()

    entries = {entry.id: entry for entry in ws.entries()}
    wanted = {first(at) for at, row in labels.items() if row["durable"]}
    count = Counter(
        entries=len(entries), wanted=len(wanted), updates=sum("supersedes" in row for row in labels.values())
    )
    count["kept"] = len({first(place(entry)) for entry in entries.values()} & wanted)
    for new in entries.values():
        for old in {first(place(entries[name])) for name in new.supersedes} & wanted - {first(place(new))}:
            count.update(links=1, right=old in replaced_by(place(new)))
    for question in rows(source / "questions.jsonl"):
        hits = (ws.memory.query if by_meaning else ws.memory.search)(question["question"], count_access=False)
        found = (place(hit.entry) if hit.entry else f"{hit.path}:{hit.line_start}" for hit in hits)
        answer = next((at for at in found if at in question["current"] + question["stale"]), None)
        count.update(questions=1, current=answer in question["current"], stale=answer in question["stale"])
    return count


def test_extraction_supersession_and_search_keep_their_floors(at):
    count = sum((measure(at(source.name), source) for source in sorted(DATA.iterdir())), Counter())
    assert count["kept"] / count["entries"] >= 0.85 and count["kept"] / count["wanted"] >= 0.7
    assert count["right"] / count["links"] >= 0.94 and count["right"] / count["updates"] >= 0.45
    assert count["current"] / count["questions"] >= 0.7 and count["stale"] / count["questions"] <= 0.14


def test_the_local_models_keep_their_floors(at, models):
    count = sum((measure(at(source.name), source, by_meaning=True) for source in sorted(DATA.iterdir())), Counter())
    assert count["right"] / count["links"] >= 0.93 and count["right"] / count["updates"] >= 0.6
    assert count["current"] / count["questions"] >= 0.85 and count["stale"] / count["questions"] <= 0.08
