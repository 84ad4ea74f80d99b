#!/bin/sh
# A stand-in for the official Node image, for machines that cannot pull one: minimal Debian, the Node
# release that the Dockerfile names, and this machine's certificates. It needs root and mmdebstrap.
set -eu
base="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/image-base"
major=$(sed -n 's/^ARG BASE_IMAGE=node:\([0-9]*\).*/\1/p' "$(dirname "$0")/../../Dockerfile")

[ "$(cat "$base/node-major" 2>/dev/null)" = "$major" ] && exit 0

root="$base/root"
rm -rf "$base"
mkdir -p "$base"
micromamba create --quiet --yes --always-copy --prefix "$base/node" --relocate-prefix /opt/node \
  --override-channels --channel conda-forge "nodejs=$major" &
mmdebstrap --quiet --variant=apt --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --aptopt='Acquire::Languages "none"' bookworm "$root"
wait $!

rm -rf "$base/node/include" "$base/node/share" "$base"/node/lib/*.a
mv "$base/node" "$root/opt/node"
for program in node npm npx; do ln -s "/opt/node/bin/$program" "$root/usr/local/bin/$program"; done
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/host-certificates.crt"
echo "$major" >"$base/node-major"
