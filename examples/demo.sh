#!/bin/sh
# Commits three invented notes in a temporary workspace, then searches and traces them.
# Usage: demo.sh [PATH-TO-GITMEM]
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
[ $# -eq 0 ] || PATH=$(cd "$(dirname "$1")" && pwd):$PATH
workspace=$(mktemp -d)
trap 'rm -rf "$workspace"' EXIT
cd "$workspace"

# Your own git settings play no part, so that this also works before git knows who you are.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=Demo GIT_AUTHOR_EMAIL=demo@example.org GIT_COMMITTER_NAME=Demo GIT_COMMITTER_EMAIL=demo@example.org

show() {
    printf '\n$ %s\n' "$*"
    "$@" 2>&1
}

show gitmem init
for note in "$examples"/memory/*.md; do
    cp "$note" memory/
    git add memory
    show git commit -qm "$(basename "$note" .md)"
done
show gitmem search -n 1 should we rebase
show gitmem search -n 1 which port is staging on
show gitmem log workflow:upstream-sync
show gitmem status
