#!/bin/sh
# Installs whichever packages are missing from the given groups of packages.txt.
set -eu

wanted=$(for group; do sed -n "s/^$group  *//p" "$(dirname "$0")/packages.txt"; done | xargs)

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Assuming that it has the equivalents of: $wanted"
    exit 0
fi

missing=
for package in $wanted; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing missing packages:$missing"
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
