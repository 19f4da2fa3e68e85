#!/bin/sh
# install.sh install|uninstall. The Makefile sets the variables that this reads.
set -eu

prefix=$DESTDIR$INSTALL_PREFIX
libraries=$DESTDIR$INSTALL_LIBDIR
module=$DESTDIR$INSTALL_MODULE_DIR/gpuops.so
package_file=$libraries/pkgconfig/gpuops.pc
types=$prefix/share/gpuops
manual=$prefix/share/doc/gpuops

describe_package() {
    cat <<END
prefix=$INSTALL_PREFIX
libdir=$INSTALL_LIBDIR
includedir=\${prefix}/include

Name: gpuops
Description: GPU arrays and runtime-compiled kernels for Lua 5.4
Version: $VERSION
Requires: lua5.4
Cflags: -I\${includedir}
Libs: -L\${libdir} -lgpuops
Libs.private: -pthread $LIBRARIES
END
}

# The loader finds libraries in the system's folders through a cache, which is root's.
refresh_loader() {
    [ -n "$DESTDIR" ] || [ "$(id -u)" != 0 ] || [ "$INSTALL_PREFIX" = "${INSTALL_PREFIX#/usr}" ] ||
        ldconfig
}

install_files() {
    install -D "$OUTPUT/gpuops" "$prefix/bin/gpuops"
    install -D -m 644 src/gpuops.h "$prefix/include/gpuops.h"
    install -D -m 644 -t "$libraries" "$OUTPUT/$SONAME" "$OUTPUT/libgpuops.a"
    install -d "${module%/*}" "${package_file%/*}"
    ln -sf "$SONAME" "$libraries/libgpuops.so"
    ln -sfr "$libraries/$SONAME" "$module"
    describe_package >"$package_file"
    install -D -m 644 -t "$types/types" types/*.lua
    install -D -m 644 -t "$manual" README.md LICENSE
    install -D -m 644 -t "$manual/docs" docs/*.md
}

uninstall_files() {
    rm -f "$prefix/bin/gpuops" "$prefix/include/gpuops.h" "$libraries/$SONAME" \
        "$libraries/libgpuops.a" "$libraries/libgpuops.so" "$module" "$package_file"
    rm -rf "$types" "$manual"
}

umask 022
"$1_files"
refresh_loader
