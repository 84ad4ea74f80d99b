#!/bin/sh
# A recent git beside Debian's, since the two word a failed push differently. Its bin folder stays off PATH.
set -eu
target="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/git"

[ -x "$target/bin/git" ] && exit 0
micromamba create --yes --quiet --prefix "$target" --override-channels --channel conda-forge git
