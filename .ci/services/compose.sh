#!/bin/sh
# The Compose client, which checks deploy/compose.yaml with no engine.
set -eu
prefix="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/compose"
[ -d "$prefix/conda-meta" ] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge docker-compose
