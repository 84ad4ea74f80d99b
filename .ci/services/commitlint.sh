#!/bin/sh
# Installs commitlint outside the checkout, for a repository whose hook and forge check commit messages.
set -eu
target="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/commitlint"

[ -x "$target/node_modules/.bin/commitlint" ] && exit 0
mkdir -p "$target"
npm install --prefix "$target" --no-audit --no-fund --no-package-lock --ignore-scripts @commitlint/cli@19
