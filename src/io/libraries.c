#include "io/libraries.h"

#include "backend/library.h"

Libzip libzip;
Minizip minizip;
Libpng libpng;

#define BIND(function) LIBRARY_BIND(, function, function, )

/* `other_file`, which may be NULL, is an older version that serves as well. */
static Status load(const char *file, const char *other_file, const char *package, void **library) {
    *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!*library && other_file)
        *library = dlopen(other_file, RTLD_NOW | RTLD_LOCAL);
    return *library ? STATUS_OK : FAIL("%s (install the package %s)", dlerror(), package);
}

/* Defines <name>_open, which fills the table of that name. */
#define DEFINE_OPENER(name, FUNCTIONS, file, other_file, package)                                  \
    static Status bind_##name(void) {                                                              \
        __typeof__(name) *table = &(name);                                                         \
        const char *missing = NULL;                                                                \
        void *library;                                                                             \
        TRY(load(file, other_file, package, &library));                                            \
        FUNCTIONS(BIND)                                                                            \
        return missing ? FAIL("%s has no function %s", file, missing) : STATUS_OK;                 \
    }                                                                                              \
    Status name##_open(void) {                                                                     \
        static atomic_bool is_open;                                                                \
        return library_open_once(&is_open, bind_##name);                                           \
    }

DEFINE_OPENER(libzip, LIBZIP_FUNCTIONS, "libzip.so.5", "libzip.so.4", "libzip4 or libzip5")
DEFINE_OPENER(minizip, MINIZIP_FUNCTIONS, "libminizip.so.1", NULL, "libminizip1")
DEFINE_OPENER(libpng, LIBPNG_FUNCTIONS, "libpng16.so.16", NULL, "libpng16-16")
