#!/bin/sh
# Debian's promtool, which checks deploy/alerts.yaml. Debian 12 ships it with a server that is not wanted here.
set -eu
target="${CPA_TOOLS:-$HOME/.cache/control-plane-agent-ci}/promtool"
[ ! -x "$target/promtool" ] || exit 0

download=$(mktemp -d)
trap 'rm -rf "$download"' EXIT
apt-cache show prometheus >/dev/null 2>&1 || apt-get update -qq
package=prometheus
if apt-cache show promtool 2>/dev/null | grep -qx 'Package: promtool'; then package=promtool; fi
(cd "$download" && apt-get download -qq "$package")
mkdir -p "$target"
dpkg-deb --fsys-tarfile "$download"/*.deb | tar -x -C "$target" --strip-components=3 ./usr/bin/promtool
