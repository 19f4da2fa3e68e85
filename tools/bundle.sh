#!/bin/sh
# bundle.sh BUILD: gathers into BUILD/bundle what runs the command, the specs and the benchmarks.
set -eu

build=$1
bundle=$build/bundle
pure_modules=$(pkg-config --variable=INSTALL_LMOD lua5.4 | sed 's,/local/,/,')
c_modules=$(pkg-config --variable=INSTALL_CMOD lua5.4 | sed 's,/local/,/,')

rm -rf "$bundle"
mkdir -p "$bundle/modules" "$bundle/lib" "$bundle/spec-logs"
cp "$build/gpuops" "$build/gpuops.so" "$build/bare-driver" "$bundle"
cp -R README.md LICENSE bench docs examples spec src lua types "$bundle"
cp tools/bundle-run.sh "$bundle/run"
[ ! -f "$build/spec-logs/durations" ] || cp "$build/spec-logs/durations" "$bundle/spec-logs"

for module in busted busted.lua cliargs cliargs.lua dkjson.lua luassert mediator.lua pl say system term; do
    cp -RL "$pure_modules/$module" "$bundle/modules"
done
for module in lfs.so system term; do
    cp -RL "$c_modules/$module" "$bundle/modules"
done

# The command looks in lib/ beside itself. The C library must be the other machine's own.
find "$bundle" -type f \( -name gpuops -o -name '*.so' \) -exec ldd {} + |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|mvec|dl|rt|pthread)\.so/ { print $3 }' | sort -u |
    xargs -r cp -L -t "$bundle/lib"

du -sh "$bundle"
