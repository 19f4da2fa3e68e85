/* Keeps small freed records for reuse by one thread, so that a warm call need not reach malloc. */
#ifndef GPUOPS_BASE_RECYCLER_H
#define GPUOPS_BASE_RECYCLER_H

#include <assert.h>
#include <stdlib.h>

enum {
    RECYCLER_GRAIN = 64,
    RECYCLER_CLASSES = 12,
#ifdef __SANITIZE_ADDRESS__
    RECYCLER_MOST_BYTES = 0, /* so that a use after free shows */
#else
    RECYCLER_MOST_BYTES = 4 << 20,
#endif
};

/* Start from {0}. */
typedef struct {
    void *idle[RECYCLER_CLASSES]; /* each record starts with the address of the next */
    size_t idle_bytes;
} Recycler;

static inline size_t recycler_class(size_t bytes) {
    assert(bytes > 0);
    return (bytes - 1) / RECYCLER_GRAIN;
}

/* NULL when memory runs out. */
static inline void *recycler_take(Recycler *recycler, size_t bytes) {
    size_t size_class = recycler_class(bytes), capacity = (size_class + 1) * RECYCLER_GRAIN;
    void **record = size_class < RECYCLER_CLASSES ? recycler->idle[size_class] : NULL;
    if (!record)
        return malloc(capacity);
    recycler->idle[size_class] = *record;
    __builtin_prefetch(*record, 1);
    assert(recycler->idle_bytes >= capacity);
    recycler->idle_bytes -= capacity;
    return record;
}

/* `bytes` is as it was taken with. */
static inline void recycler_give(Recycler *recycler, void *record, size_t bytes) {
    size_t size_class = recycler_class(bytes), capacity = (size_class + 1) * RECYCLER_GRAIN;
    if (size_class >= RECYCLER_CLASSES || recycler->idle_bytes + capacity > RECYCLER_MOST_BYTES) {
        free(record);
        return;
    }
    *(void **)record = recycler->idle[size_class];
    recycler->idle[size_class] = record;
    recycler->idle_bytes += capacity;
}

static inline void recycler_empty(Recycler *recycler) {
    for (size_t size_class = 0; size_class < RECYCLER_CLASSES; size_class++)
        while (recycler->idle[size_class])
            free(recycler_take(recycler, (size_class + 1) * RECYCLER_GRAIN));
}

#endif
