#!/bin/sh
# lua-source.sh FOLDER: unpacks the distribution's source package of Lua 5.4 as FOLDER.
# It gives apt lists of its own, so it needs no privilege and changes nothing in the system.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/cache"

# The source archives lie beside the binary ones that the system already uses.
apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' | grep -E '(debian|ubuntu).* (main|universe)$' | sort -u >"$work/sources.list"

private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

# An archive without sources makes the update fail, but one that has them is enough.
private_apt update || true
(cd "$work" && private_apt source lua5.4 >/dev/null)
rm -rf "$1"
mkdir -p "$(dirname "$1")"
mv "$work"/lua5.4-*/src "$1"
