/* Remembers which kernels a GPU may be running, since a fault shows only at a later call. Any
 * thread may call these; a race costs at most a wrong guess. */
#ifndef GPUOPS_BACKEND_CUDA_RECENT_LAUNCHES_H
#define GPUOPS_BACKEND_CUDA_RECENT_LAUNCHES_H

#include "backend/cuda/api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { MOST_RECENT = 3 };

/* Start from {0}. Names are never freed. */
typedef struct {
    _Atomic(const char *) last_launched;
    struct {
        _Atomic(const char *) name;
        _Atomic(CUstream) stream;
    } by_hand[MOST_RECENT]; /* the latest that index memory by hand, newest first */
} RecentLaunches;

void recent_launches_note(RecentLaunches *recent, CUstream stream, const char *name,
                          bool indexes_by_hand);

/* For a stream whose work has all ended well. */
void recent_launches_clear(RecentLaunches *recent, CUstream stream);

/* Whether the driver waits for each kernel, so that a fault shows at that kernel's own launch. */
bool launches_are_synchronous(void);

/* Writes a sentence or two on which kernel faulted, and how to make sure. */
void recent_launches_describe(const RecentLaunches *recent, char *text, size_t room);

#endif
