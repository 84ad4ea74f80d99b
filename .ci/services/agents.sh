#!/bin/sh
# Installs the pinned agent CLIs outside the checkout: they weigh 1.1 GB.
set -eu
pins="$(dirname "$0")/agents/package.json"
target="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/agents"

cmp -s "$pins" "$target/installed.json" && exit 0
mkdir -p "$target"
cp "$pins" "$target/package.json"
npm install --prefix "$target" --no-audit --no-fund --no-package-lock --ignore-scripts
(cd "$target/node_modules/@anthropic-ai/claude-code" && node install.cjs)
(cd "$target/node_modules/opencode-ai" && node postinstall.mjs)
cp "$pins" "$target/installed.json"
