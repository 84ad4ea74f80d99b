#!/bin/sh
# A stand-in for the official Node image, for machines that cannot pull one: minimal Debian, the Node
# release that the Dockerfile names, and this machine's certificates. It needs root.
set -eu
base="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/image-base"
major=$(sed -n 's/^ARG BASE_IMAGE=node:\([0-9]*\).*/\1/p' "$(dirname "$0")/../../Dockerfile")

if ! command -v buildah >/dev/null || ! command -v debootstrap >/dev/null; then
  apt-get update -qq
  apt-get install -qq -y buildah debootstrap
fi
[ "$(cat "$base/node-major" 2>/dev/null)" = "$major" ] && exit 0

root="$base/root"
rm -rf "$base"
mkdir -p "$base"
debootstrap --variant=minbase bookworm "$root" >"$base/debootstrap.log"
micromamba create --quiet --yes --always-copy --prefix "$root/opt/node" --relocate-prefix /opt/node \
  --channel conda-forge "nodejs=$major"
for program in node npm npx; do ln -s "/opt/node/bin/$program" "$root/usr/local/bin/$program"; done
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/host-certificates.crt"
rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/* "$root"/usr/share/doc \
  "$root"/usr/share/locale "$root"/opt/node/include "$root"/opt/node/share
tar -C "$root" -cf "$base/root.tar" .
rm -rf "$root"
echo "$major" >"$base/node-major"
