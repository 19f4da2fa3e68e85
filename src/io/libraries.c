#include "io/libraries.h"

#include "backend/library.h"

#include <pthread.h>
#include <stdbool.h>

Minizip minizip;
Libpng libpng;

#define BIND(function) LIBRARY_BIND(, function, function, )

/* These return the name of a function that the library lacks, or NULL. */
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
    const char *file, *package;
    const char *(*bind)(void *library);
    bool is_open;
} Library;

static Status load(Library *library) {
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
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

Status minizip_open(void) {
    static Library library = {"libminizip.so.1", "libminizip1", bind_minizip, false};
    return open_once(&library);
}

Status libpng_open(void) {
    static Library library = {"libpng16.so.16", "libpng16-16", bind_libpng, false};
    return open_once(&library);
}
