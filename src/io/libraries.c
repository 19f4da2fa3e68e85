#include "io/libraries.h"

#include "backend/library.h"
#include "io/json.h"

Libzip libzip;
Minizip minizip;
Zlib zlib;
Libpng libpng;
Jansson jansson;

#define BIND(function) LIBRARY_BIND(, function, function, )

/* `other_file`, which may be NULL, is an older version that serves as well. */
static Status load(const char *file, const char *other_file, const char *package, void **library) {
    *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (*library)
        return STATUS_OK;
    const char *complaint = dlerror();
    if (other_file && library_is_absent(file, complaint))
        return load(other_file, NULL, package, library);
    return FAIL("%s (install the package %s)", complaint, package);
}

LIBRARY_DEFINE_OPENER(libzip_open, libzip, "libzip",
                      load("libzip.so.5", "libzip.so.4", "libzip4 or libzip5", &library),
                      LIBZIP_FUNCTIONS(BIND))
LIBRARY_DEFINE_OPENER(minizip_open, minizip, "libminizip",
                      load("libminizip.so.1", NULL, "libminizip1", &library),
                      MINIZIP_FUNCTIONS(BIND))
LIBRARY_DEFINE_OPENER(zlib_open, zlib, "zlib", load("libz.so.1", NULL, "zlib1g", &library),
                      ZLIB_FUNCTIONS(BIND))
LIBRARY_DEFINE_OPENER(libpng_open, libpng, "libpng",
                      load("libpng16.so.16", NULL, "libpng16-16", &library), LIBPNG_FUNCTIONS(BIND))
LIBRARY_DEFINE_OPENER(jansson_open, jansson, "Jansson",
                      load("libjansson.so.4", NULL, "libjansson4", &library),
                      JANSSON_FUNCTIONS(LIBRARY_BIND))
