#include "io/libraries.h"

#include "backend/library.h"

#include <pthread.h>
#include <stdbool.h>

Libzip libzip;
Minizip minizip;
Libpng libpng;

#define BIND(function) LIBRARY_BIND(, function, function, )

/* These return the name of a function that the library lacks, or NULL. */
static const char *bind_libzip(void *library) {
    Libzip *table = &libzip;
    const char *missing = NULL;
    LIBZIP_FUNCTIONS(BIND)
    return missing;
}

static const char *bind_minizip(void *library) {
    Minizip *table = &minizip;
    const char *missing = NULL;
    MINIZIP_FUNCTIONS(BIND)
    return missing;
}

static const char *bind_libpng(void *library) {
    Libpng *table = &libpng;
    const char *missing = NULL;
    LIBPNG_FUNCTIONS(BIND)
    return missing;
}

typedef struct {
    const char *file, *other_file, *package;
    const char *(*bind)(void *library);
    bool is_open;
} Library;

static Status load(Library *library) {
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    if (!handle && library->other_file)
        handle = dlopen(library->other_file, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return FAIL("%s (install the package %s)", dlerror(), library->package);
    const char *missing = library->bind(handle);
    library->is_open = !missing;
    return missing ? FAIL("%s has no function %s", library->file, missing) : STATUS_OK;
}

static Status open_once(Library *library) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    Status status = library->is_open ? STATUS_OK : load(library);
    pthread_mutex_unlock(&lock);
    return status;
}

Status libzip_open(void) {
    static Library library = {"libzip.so.5", "libzip.so.4", "libzip4 or libzip5", bind_libzip,
                              false};
    return open_once(&library);
}

Status minizip_open(void) {
    static Library library = {"libminizip.so.1", NULL, "libminizip1", bind_minizip, false};
    return open_once(&library);
}

Status libpng_open(void) {
    static Library library = {"libpng16.so.16", NULL, "libpng16-16", bind_libpng, false};
    return open_once(&library);
}
