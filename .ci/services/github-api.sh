#!/bin/sh
# Unpacks GitHub's own descriptions of its REST and GraphQL APIs, against which the tests' GitHub is checked.
set -eu
target="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/github-api"

[ -f "$target/schema.graphql" ] && exit 0
mkdir -p "$target"
cd "$target"
npm pack --silent @octokit/openapi@24.0.0 @octokit/graphql-schema@16.0.0 >/dev/null
tar -xzf octokit-openapi-*.tgz --strip-components 2 package/generated/api.github.com.json
tar -xzf octokit-graphql-schema-*.tgz --strip-components 1 package/schema.graphql
rm ./*.tgz
