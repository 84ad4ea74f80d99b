#!/bin/sh
# Installs Gitea from conda-forge. The package brings a git of its own, so its bin folder stays off PATH.
set -eu
target="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/gitea"

[ -x "$target/bin/gitea" ] && exit 0
micromamba create --yes --quiet --prefix "$target" --override-channels --channel conda-forge gitea
