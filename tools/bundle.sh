#!/bin/sh
# bundle.sh BUILD: gathers into BUILD/bundle what runs the command, the specs and the benchmarks.
set -eu

build=$1
bundle=$build/bundle
pure_modules=$(pkg-config --variable=INSTALL_LMOD lua5.4 | sed 's,/local/,/,')
c_modules=$(pkg-config --variable=INSTALL_CMOD lua5.4 | sed 's,/local/,/,')

rm -rf "$bundle"
mkdir -p "$bundle/modules" "$bundle/lib" "$bundle/spec-logs"
cp -P "$build/gpuops" "$build"/libgpuops.so.* "$build/libgpuops.a" "$build/bare-driver" \
    "$build/frames-host" "$bundle"
# Copies, since not every way to move a folder keeps links.
cp -L "$build/gpuops.so" "$build/libgpuops.so" "$bundle"
strip --strip-debug "$bundle"/*gpuops.*
cp -R README.md CHANGELOG.md LICENSE bench docs examples spec src lua types "$bundle"
cp tools/bundle-run.sh "$bundle/run"
[ ! -f "$build/spec-logs/durations" ] || cp "$build/spec-logs/durations" "$bundle/spec-logs"

for module in busted busted.lua cliargs cliargs.lua dkjson.lua luassert mediator.lua pl say system term; do
    cp -RL "$pure_modules/$module" "$bundle/modules"
done
for module in lfs.so system term; do
    cp -RL "$c_modules/$module" "$bundle/modules"
done

# What a C host needs besides src/gpuops.h and the libraries. Debian's luaconf.h includes a header
# from another folder.
mkdir "$bundle/include"
printf '#include <%s.h>\n' lauxlib lualib | cc -M -xc $(pkg-config --cflags lua5.4) - |
    grep -o '[^ ]*lua[^ ]*\.h' | sort -u | xargs cp -t "$bundle/include"
cp -L "$(cc -print-file-name=liblua5.4.a)" "$(cc -print-file-name=liblua5.4.so.0)" "$bundle/lib"

# The command looks in lib/ beside itself. The C library must be the other machine's own.
cp -L "$(pkg-config --variable=libdir minizip)/libminizip.so.1" \
    "$(pkg-config --variable=libdir libzip)"/libzip.so.[45] \
    "$(pkg-config --variable=libdir libpng)/libpng16.so.16" \
    "$(cc -print-file-name=libjansson.so.4)" "$bundle/lib"
find "$bundle" -type f \( -name gpuops -o -name '*.so' -o -name '*.so.*' \) -exec ldd {} + |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|mvec|dl|rt|pthread)\.so/ { print $3 }' | sort -u |
    xargs -r cp -L -t "$bundle/lib"

[ ! -f "$build/libgpuops-comm.so" ] || tools/bundle-mpi.sh "$build"

du -sh "$bundle"
