#!/bin/sh
# Links the programs of Debian's PostgreSQL, which are not on PATH, into the tools folder.
set -eu
target="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/postgres"

programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
if [ ! -x "$programs/postgres" ]; then
  echo 'PostgreSQL is missing. Install it with: apt-get install postgresql' >&2
  exit 1
fi
mkdir -p "$target"
ln -sfn "$programs" "$target/bin"
