rockspec_format = "3.0"
package = "gpuops"
version = "scm-1"

-- The repository in the current folder. To build from elsewhere, put a clone's address here.
source = { url = "git+file://." }

description = {
    summary = "GPU arrays and runtime-compiled kernels",
    detailed = "NumPy-style arrays whose operators fuse into single kernels, and kernels of your own "
        .. "in CUDA C++, on an NVIDIA GPU or on the CPU.",
    license = "MIT",
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.6" }
external_dependencies = {
    LIBZIP = { header = "zip.h" },
    MINIZIP = { header = "minizip/zip.h" },
    PNG = { header = "png.h" },
    UTHASH = { header = "uthash.h" },
    XXHASH = { header = "xxhash.h" },
}

build = {
    type = "make",
    build_target = "rock",
    build_variables = {
        BUILD = "build/rock",
        CFLAGS = "$(CFLAGS)",
        LUA_CFLAGS = "-I$(LUA_INCDIR)",
        CPPFLAGS = "-I$(LIBZIP_INCDIR) -I$(MINIZIP_INCDIR) -I$(PNG_INCDIR) "
            .. "-I$(UTHASH_INCDIR) -I$(XXHASH_INCDIR)",
    },
    install_pass = false,
    install = { lib = { gpuops = "build/rock/gpuops.so" } },
    copy_directories = { "docs", "build/rock/types" },
}
