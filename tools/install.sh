#!/bin/sh
# install.sh install|uninstall|rock. The Makefile sets the variables that this reads.
set -eu

prefix=$DESTDIR$PREFIX
libraries=$DESTDIR$LIBDIR
module=$DESTDIR$LUA_MODULE_DIR/gpuops.so
package_file=$libraries/pkgconfig/gpuops.pc
cmake_package=$libraries/cmake/gpuops
comm=libgpuops-comm.so
types=$prefix/share/gpuops
manual=$prefix/share/doc/gpuops

describe_package() {
    cat <<END
prefix=$PREFIX
libdir=$LIBDIR
includedir=\${prefix}/include

Name: gpuops
Description: GPU arrays and runtime-compiled kernels for Lua $LUA_VERSION
Version: $VERSION
Requires: lua$LUA_VERSION
Cflags: -I\${includedir}
Libs: -L\${libdir} -lgpuops
Libs.private: -pthread $LIBRARIES
END
}

# Its paths are relative to its own folder, so that the installed tree can be moved.
install_cmake_package() {
    install -d "$cmake_package"
    for template in tools/cmake/*.in; do
        sed -e "s|@VERSION@|$VERSION|" -e "s|@SONAME@|$SONAME|" -e "s|@LUA_VERSION@|$LUA_VERSION|" \
            -e "s|@PREFIX@|$(realpath -m --relative-to="$cmake_package" "$prefix")|" \
            "$template" >"$cmake_package/$(basename "$template" .in)"
    done
}

install_manual() {
    cp -R docs examples "$manual"
    chmod -R u=rwX,go=rX "$manual/docs" "$manual/examples"
}

# The loader finds libraries in the system's folders through a cache, which is root's.
refresh_loader() {
    [ -n "$DESTDIR" ] || [ "$(id -u)" != 0 ] || [ "$PREFIX" = "${PREFIX#/usr}" ] || ldconfig
}

# The functions written in Lua are described where they are defined. An editor would take init.lua
# for the module.
install_types() {
    install -D -m 644 -t "$1" types/*.lua
    find lua -name '*.lua' ! -path lua/gpuops/init.lua | while read -r file; do
        install -D -m 644 "$file" "$1/${file#lua/}"
    done
}

install_files() {
    install -D "$OUTPUT/gpuops" "$prefix/bin/gpuops"
    install -D -m 644 src/gpuops.h "$prefix/include/gpuops.h"
    install -D -m 644 -t "$libraries" "$OUTPUT/$SONAME" "$OUTPUT/libgpuops.a"
    [ ! -f "$OUTPUT/$comm" ] || install -m 644 -t "$libraries" "$OUTPUT/$comm"
    install -d "${module%/*}" "${package_file%/*}"
    ln -sf "$SONAME" "$libraries/libgpuops.so"
    ln -sfr "$libraries/$SONAME" "$module"
    describe_package >"$package_file"
    install_cmake_package
    install_types "$types/types"
    install -D -m 644 -t "$manual" README.md CHANGELOG.md LICENSE
    install_manual
    refresh_loader
}

uninstall_files() {
    rm -f "$prefix/bin/gpuops" "$prefix/include/gpuops.h" "$libraries/$SONAME" \
        "$libraries/libgpuops.a" "$libraries/libgpuops.so" "$libraries/$comm" "$module" "$package_file"
    rm -rf "$types" "$manual" "$cmake_package"
    refresh_loader
}

umask 022
case $1 in
install) install_files ;;
uninstall) uninstall_files ;;
rock) install_types "$OUTPUT/types" ;;
esac
