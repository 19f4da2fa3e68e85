/* Preloaded, this makes a machine seem to have no NVRTC. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <dlfcn.h>
#include <string.h>

void *dlopen(const char *file, int mode) {
    void *(*next)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    return next(file && strstr(file, "nvrtc") ? "libnvrtc-is-absent.so" : file, mode);
}
