"""Write marked workspaces out as notes, labels and questions: `python -m training.export FOLDER TO`.

The result is laid out like `tests/data/notes-dev`, and `gitmem eval` reads its `questions.jsonl`.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from training import corpus


def export(workspace: corpus.Workspace, questions: Path, to: Path) -> None:
    for path, text in workspace.texts.items():
        (to / path).parent.mkdir(parents=True, exist_ok=True)
        (to / path).write_text(text, "utf-8")
    labels: list[dict[str, Any]] = []
    answers: dict[str, list[list[str]]] = defaultdict(list)  # for each topic, the places of each answer in turn
    for note, block, mark in workspace.statements():
        labels.append({"path": note.path, "line": block.line, "durable": bool(mark), "kind": mark and mark.kind})
        if mark and mark.topic:
            earlier, place = answers[mark.topic], f"{note.path}:{block.line}"
            if earlier and mark.relation in (None, "restates"):
                labels[-1]["restates"] = earlier[-1][0]
                earlier[-1].append(place)
                continue
            labels[-1] |= {"supersedes": earlier[-1][0], "update": mark.relation} if earlier else {}
            earlier.append([place])
    asked = (line.split("\t") for line in questions.read_text("utf-8").splitlines() if line.strip())
    rows = [
        {"question": text, "current": answers[topic][-1], "stale": [at for old in answers[topic][:-1] for at in old]}
        for topic, text in asked
        if answers[topic]
    ]
    for name, found in (("labels", labels), ("questions", rows)):
        (to / f"{name}.jsonl").write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in found), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("to", type=Path)
    options = parser.parse_args()
    for workspace in corpus.load(options.folder):
        if (questions := options.folder / f"{workspace.name}.questions").exists():
            export(workspace, questions, options.to / workspace.name)


if __name__ == "__main__":
    main()
