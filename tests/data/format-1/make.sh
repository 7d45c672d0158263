#!/bin/sh
# How the files beside this one were made, by the release that introduced format 1. Never run it to make a test pass.
set -eu
out=$(cd "$(dirname "$0")" && pwd)
HOME=$(mktemp -d)
trap 'rm -rf "$HOME"' EXIT
mkdir "$HOME/orchard" && cd "$HOME/orchard"
export GIT_AUTHOR_NAME='Ines Example' GIT_AUTHOR_EMAIL=ines@example.org
export GIT_COMMITTER_NAME='Ines Example' GIT_COMMITTER_EMAIL=ines@example.org
on() { export GIT_AUTHOR_DATE="$1T18:00:00+01:00" GIT_COMMITTER_DATE="$1T18:00:00+01:00"; }
commit() { git add -A && git commit -qm "$1"; }
day() { on "$1" && cat >"memory/$1.md" && commit "Notes of $1"; }
file_of() { grep -rl "$1" bank/entries; }
id_of() { sed -n 's/^id: //p' "$(file_of "$1")"; }

on 2026-03-01
git init -q -b main
gitmem init
sed -i -e 's|^exclude = .*|exclude = ["memory/drafts"]|' -e 's|^refuse = .*|refuse = "push"|' .gitmem.toml
printf '\n[collections.manuals]\npath = "manuals"\ndescription = "How the machines work"\nauthoritative = true\n' >>.gitmem.toml
printf '\n[context]\n"memory/projects" = "One page a project"\n' >>.gitmem.toml
mkdir manuals memory/drafts memory/projects
printf '# The press\n\nRinse the rack and cloths after every pressing.\n' >manuals/press.md
echo '- Decision: Sell the orchard.' >memory/drafts/musing.md
printf '# Cellar\n\n- Fact(cellar:temperature): The cellar is kept at 12 degrees.\n' >memory/projects/cellar.md
commit 'Settle in'

day 2026-03-02 <<'END'
# 2026-03-02

- Decision(cider:yeast): Ferment with wild yeast, as the neighbours do.
- Preference(person:tomas:reports): @tomas wants the harvest report as one table.
- Lesson: Frost in the lower field comes two nights before the forecast says so.
- Fact(shop:hours): The shop opens at nine on Saturdays.
- walked the fence, nothing to report

## Shop database

- Port: 5433
END
day 2026-03-09 <<'END'
# 2026-03-09

- Decision(cider:yeast): Ferment with champagne yeast, see PR #12.
- Fact(shop:hours): The shop opens at nine on Saturdays.
- Fact(van:plate): The van is parked behind the barn.
- Fact(well:depth): The well is 14 metres deep.
- Fact(сад:сорт): В саду растёт антоновка.
- Fact(果园:面积): 果园有三公顷。
- Fact(bees:hives): There are ten hives.
- Preference(labels:colour): Bottle labels are green.
- Preference(crates:size): Crates hold twenty kilos.
- Fact(gate:word): The gate opens to the word marigold.

## Shop database

- Port: 5434
END
on 2026-03-10
sed -i 's/14 metres/41 metres/' memory/2026-03-09.md && commit 'Correct a slip'
git rm -q "$(file_of 'behind the barn')" && commit 'Drop the van'
git rm -q "$(file_of 'антоновка')" && commit 'Drop the apples'
git checkout -q HEAD~ -- bank/entries && commit 'Bring the apples back'
sed -i -e 's/^origin: .*/&\n# checked in spring\nkeeper: Tomas/' -e 's/ten hives/ten hives, and one nucleus/' "$(file_of 'ten hives')"
printf -- '---\nkind: fact\nsubject: road:closure\nexpires: 2026-03-20\n---\nThe valley road is closed.\n' >bank/entries/road.md
commit 'Edit by hand'
gitmem retract "$(id_of 'kept at 12')"
gitmem forget --yes gate:word >/dev/null

on 2026-03-12
cat >"$HOME/state.json" <<'END'
{"version": 3, "entries": [
 {"id": "old-1", "kind": "decision", "subject": "Bottle Size", "text": "Bottle in half litres.", "status": "superseded",
  "superseded_by": "old-2", "created_at": "2025-09-01T10:00:00Z", "mood": "unsure"},
 {"id": "old-2", "kind": "decision", "subject": "Bottle Size", "text": "Bottle in three quarters of a litre.",
  "supersedes": "old-1", "importance": 0.9, "created_at": "2025-10-01T10:00:00Z"}]}
END
gitmem import "$HOME/state.json"

day 2026-03-16 <<'END'
# 2026-03-16

- tried ochre on the labels and everyone liked it
- some crates hold ten now
- pump hose is the blue one
END
cat >"$HOME/model.py" <<'END'
import json, sys
asked = json.loads(sys.stdin.read().rpartition("\n\n")[2])
keep = {"tried": ("labels:colour", "Bottle labels are ochre."), "some": ("crates:size", "Some crates hold ten kilos."),
        "pump": ("pump:hose", "The pump takes the blue hose."), "Port:": ("shop-database:port", None)}
entries, skip = [], []
for said in (s for section in asked["sections"] for s in section["statements"]):
    subject, text = keep.get(said["text"].split()[0], (None, None))
    if text:
        entries.append({"n": said["n"], "kind": "preference", "subject": subject, "text": text, "importance": 0.7,
                        "project": "orchard", "tags": [], "replaces": None, "expires": None})
    elif not subject:
        skip.append(said["n"])
print(json.dumps({"entries": entries, "same": [], "skip": skip}))
END
MEMORY_LLM_COMMAND="python3 $HOME/model.py" gitmem consolidate --apply
gitmem review --both "$(gitmem review --json | python3 -c '
import json, sys
print(next(q["id"] for q in json.load(sys.stdin) if "crates" in json.dumps(q)))')"

unset GIT_AUTHOR_DATE GIT_COMMITTER_DATE
gitmem add --kind lesson --pinned --importance 0.95 --project orchard --tag safety 'Air the cellar before going down.'
gitmem add --kind fact --subject person:tomas:allergy --private --expires 2999-12-31 'Tomas is allergic to wasps.'
gitmem note 'Decision(cider:yeast): Ferment with an ale yeast.'
gitmem consolidate --mode heuristic --apply
gitmem search yeast >/dev/null

git fast-export main >"$out/history.fast-import"
gitmem log -n 1000 --json | python3 -m json.tool --no-ensure-ascii --indent 1 >"$out/log.json"
python3 -c 'import sqlite3; print(*sqlite3.connect(".memory/access.sqlite").iterdump(), sep="\n")' >"$out/access.sql"
