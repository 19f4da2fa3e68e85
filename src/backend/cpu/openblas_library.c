#include "backend/cpu/openblas_library.h"

#include "backend/workers.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/signals.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>

OpenBlas blas;

static const char file[] = "libopenblas.so.0";
static const char advice[] = "install the package libopenblas0-pthread";

/* Address space ------------------------------------------------------------------------------- */

/* OpenBLAS maps a buffer for each thread that computes, and keeps it. If the mapping fails it tries
 * again for ever, so we make sure beforehand that there is room. */
enum {
    BUFFER_MIB = 129,
    STACK_MIB = 8,
    CODE_MIB = 48,
    MOST_THREADS = 64, /* in Debian's build */
};

static Status check_room(size_t mebibytes) {
    void *room = mmap(NULL, mebibytes << 20, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return FAIL("out of memory: OpenBLAS needs %zu MiB of address space; raise the limit "
                    "(ulimit -v), or lower OPENBLAS_NUM_THREADS",
                    mebibytes);
    munmap(room, mebibytes << 20);
    return STATUS_OK;
}

/* How many threads OpenBLAS chooses as it loads, the caller included. */
static size_t threads_at_load(void) {
    static const char *const variables[] = {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS",
                                            "OMP_NUM_THREADS"};
    long most = workers_usable_processors(), asked = 0;
    most = most < MOST_THREADS ? most : MOST_THREADS;
    for (size_t k = 0; k < sizeof variables / sizeof *variables && asked <= 0; k++)
        if (environment_value(variables[k]))
            asked = strtol(environment_value(variables[k]), NULL, 10);
    return (size_t)(asked > 0 && asked < most ? asked : most);
}

/* Has the buffers mapped now, while the room is known to be there. A long sum waits for every
 * thread, and each takes its buffer as it starts. A Cholesky factorization, however small, then
 * takes the one that later callers will reuse. */
static void map_buffers(void) {
    enum { THREADED_LENGTH = 1 << 14 };
    static double zeros[THREADED_LENGTH];
    int length = THREADED_LENGTH, one = 1, info = 0;
    double unit = 1;
    blas.daxpy(&length, &unit, zeros, &one, zeros, &one);
    blas.dpotrf("L", &one, &unit, &one, &info, 1);
}

/* Loading ------------------------------------------------------------------------------------- */

/* Its threads start as it loads, and inherit the mask. Signals belong to the host's threads. */
static void *load_with_signals_blocked(void) {
    sigset_t previous = signals_block_all();
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    signals_restore_mask(&previous);
    return library;
}

static Status open_openblas(void) {
    int threads;
    TRY(workers_configure(&threads));
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    bool is_hosts = library != NULL;
    TRY(check_room(is_hosts ? BUFFER_MIB
                            : CODE_MIB + threads_at_load() * (BUFFER_MIB + STACK_MIB)));
    if (!is_hosts && !(library = load_with_signals_blocked()))
        return FAIL("OpenBLAS is needed on the CPU: %s (%s)", advice, dlerror());
    OpenBlas *table = &blas;
    const char *missing = NULL;
    OPENBLAS_FUNCTIONS(LIBRARY_BIND)
    if (missing)
        return FAIL("the OpenBLAS that was found lacks %s: %s", missing, advice);
    /* A build without threads has no such function. */
    fork_stop_threads_with((int (*)(void))dlsym(library, "blas_thread_shutdown_"));
    map_buffers();
    /* The count is the whole process's, so it is ours to set only if we brought the library in. */
    if (!is_hosts && threads < blas.thread_count())
        blas.set_thread_count(threads);
    return STATUS_OK;
}

static atomic_int callers;

Status openblas_enter(void) {
    static atomic_bool is_open;
    TRY(library_open_once(&is_open, open_openblas));
    fork_defer();
    /* The first buffer may be in use, and a further one may not have been mapped yet. */
    Status status = callers++ > 0 ? check_room(BUFFER_MIB) : STATUS_OK;
    if (status != STATUS_OK)
        openblas_leave();
    return status;
}

void openblas_leave(void) {
    assert(callers > 0);
    callers--;
    fork_allow();
}
