#include "allocators.h"

#include "backend/backend.h"
#include "backend/cuda/api.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_LUA_BYTES = 256 << 20 };

static _Atomic Allocator failing = ALLOCATOR_NONE;
static long long first_refused, last_refused;
static atomic_llong requests, blocks;

void allocators_refuse(Allocator allocator, long long first, long long last) {
    first_refused = first;
    last_refused = last;
    requests = 0;
    failing = allocator;
}

long long allocators_relent(void) {
    failing = ALLOCATOR_NONE;
    return requests;
}

long long allocators_blocks(void) {
    return blocks;
}

static bool refuses(Allocator allocator) {
    if (allocator != failing)
        return false;
    long long number = ++requests;
    if (number < first_refused || number > last_refused)
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names */
#define WRAP(result, name, parameters)                                                             \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters

/* The C library -------------------------------------------------------------------------------- */

WRAP(void *, malloc, (size_t bytes)) {
    return refuses(ALLOCATOR_CORE) ? NULL : counted(__real_malloc(bytes));
}

WRAP(void *, calloc, (size_t count, size_t bytes)) {
    return refuses(ALLOCATOR_CORE) ? NULL : counted(__real_calloc(count, bytes));
}

WRAP(void *, realloc, (void *memory, size_t bytes)) {
    if (!memory)
        return __wrap_malloc(bytes);
    return refuses(ALLOCATOR_CORE) ? NULL : __real_realloc(memory, bytes);
}

WRAP(void *, reallocarray, (void *memory, size_t count, size_t bytes)) {
    if (!memory)
        return __wrap_calloc(count, bytes);
    return refuses(ALLOCATOR_CORE) ? NULL : __real_reallocarray(memory, count, bytes);
}

WRAP(char *, strdup, (const char *text)) {
    return refuses(ALLOCATOR_CORE) ? NULL : counted(__real_strdup(text));
}

WRAP(int, asprintf, (char **text, const char *format, ...)) {
    va_list arguments;
    va_start(arguments, format);
    int length = refuses(ALLOCATOR_CORE) ? -1 : vasprintf(text, format, arguments);
    va_end(arguments);
    blocks += length >= 0;
    return length;
}

WRAP(void *, aligned_alloc, (size_t alignment, size_t bytes)) {
    Allocator allocator = alignment == DEVICE_ALIGNMENT ? ALLOCATOR_DEVICE : ALLOCATOR_CORE;
    return refuses(allocator) ? NULL : counted(__real_aligned_alloc(alignment, bytes));
}

WRAP(void, free, (void *memory)) {
    blocks -= memory != NULL;
    __real_free(memory);
}

/* The C library frees its nodes itself. */
WRAP(void *, tsearch, (const void *key, void **root, int (*compare)(const void *, const void *))) {
    return refuses(ALLOCATOR_CORE) ? NULL : __real_tsearch(key, root, compare);
}

/* Not counted, since a mapping may be given back in pieces. */
WRAP(void *, mmap, (void *at, size_t bytes, int access, int flags, int file, off_t offset)) {
    return refuses(ALLOCATOR_DEVICE) ? MAP_FAILED
                                     : __real_mmap(at, bytes, access, flags, file, offset);
}

/* Lua ------------------------------------------------------------------------------------------ */

void *allocate_for_lua(void *unused, void *memory, size_t old_bytes, size_t bytes) {
    static size_t in_use;
    (void)unused;
    size_t others = in_use - (memory ? old_bytes : 0);
    if (others + bytes > in_use && (bytes > MOST_LUA_BYTES - others || refuses(ALLOCATOR_LUA)))
        return NULL;
    in_use = others + bytes;
    if (bytes > 0)
        return __real_realloc(memory, bytes);
    __real_free(memory);
    return NULL;
}

/* The CUDA driver ------------------------------------------------------------------------------ */

/* Each with what it does to the count of blocks. Only those that give one back cannot fail. */
/* clang-format off */
#define WATCHED_FUNCTIONS(X) \
    X(cuMemAlloc_v2, 1, (CUdeviceptr *a, size_t b), (a, b)) \
    X(cuMemHostAlloc, 1, (void **a, size_t b, unsigned c), (a, b, c)) \
    X(cuStreamCreate, 1, (CUstream *a, unsigned b), (a, b)) \
    X(cuEventCreate, 1, (CUevent *a, unsigned b), (a, b)) \
    X(cuGraphInstantiateWithFlags, 1, (CUgraphExec *a, CUgraph b, unsigned long long c), (a, b, c)) \
    X(cuModuleLoadData, 0, (CUmodule *a, const void *b), (a, b)) \
    X(cuMemFree_v2, -1, (CUdeviceptr a), (a)) \
    X(cuEventDestroy_v2, -1, (CUevent a), (a)) \
    X(cuGraphExecDestroy, -1, (CUgraphExec a), (a))
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarators */
#define DEFINE_WATCHER(name, change, parameters, arguments)                                        \
    static CUresult(*real_##name) parameters;                                                      \
    static CUresult watch_##name parameters {                                                      \
        if ((change) >= 0 && refuses(ALLOCATOR_DEVICE))                                            \
            return CUDA_ERROR_OUT_OF_MEMORY;                                                       \
        CUresult result = real_##name arguments;                                                   \
        blocks += result == CUDA_SUCCESS ? (change) : 0;                                           \
        return result;                                                                             \
    }
WATCHED_FUNCTIONS(DEFINE_WATCHER)

#define SUBSTITUTE(name, change, parameters, arguments)                                            \
    if (address && strcmp(symbol, #name) == 0) {                                                   \
        real_##name = (CUresult(*) parameters)address;                                             \
        return (void *)watch_##name;                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(void *, dlsym, (void *library, const char *symbol)) {
    void *address = __real_dlsym(library, symbol);
    WATCHED_FUNCTIONS(SUBSTITUTE)
    return address;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
