#!/bin/sh
# What the tests of `setup` install with. Their projects have local packages only.
set -eu
target="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/package-managers"

[ -x "$target/conda/bin/uv" ] ||
  micromamba create --yes --quiet --prefix "$target/conda" --override-channels --channel conda-forge uv
[ -x "$target/node_modules/.bin/husky" ] ||
  npm install --prefix "$target" --no-audit --no-fund --no-package-lock --ignore-scripts pnpm@10 husky@9
command -v cargo >/dev/null || [ -x "$target/rust/bin/cargo" ] ||
  micromamba create --yes --quiet --prefix "$target/rust" --override-channels --channel conda-forge rust
