/* Preloaded, it kills the process at the KILL_AT'th of the calls below: before the call, or halfway
 * through a write. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static long calls_left;

__attribute__((constructor)) static void start(void) {
    const char *moment = getenv("KILL_AT");
    calls_left = moment ? strtol(moment, NULL, 10) : 0;
    unsetenv("LD_PRELOAD"); /* the compiler is spared */
}

static bool is_time(void) {
    return --calls_left == 0;
}

static void die_if_time(void) {
    if (is_time())
        (void)raise(SIGKILL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */
ssize_t write(int descriptor, const void *bytes, size_t count) {
    if (is_time() && REAL(write)(descriptor, bytes, count / 2) >= 0)
        (void)raise(SIGKILL);
    return REAL(write)(descriptor, bytes, count);
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    if (is_time()) {
        REAL(fwrite)(items, size, count / 2, stream);
        (void)fflush(stream);
        (void)raise(SIGKILL);
    }
    return REAL(fwrite)(items, size, count, stream);
}

int flock(int descriptor, int operation) {
    die_if_time();
    return REAL(flock)(descriptor, operation);
}

int unlink(const char *path) {
    die_if_time();
    return REAL(unlink)(path);
}

int rename(const char *from, const char *to) {
    die_if_time();
    int result = REAL(rename)(from, to);
    die_if_time();
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
