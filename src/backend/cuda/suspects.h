/* Remembers which kernels a GPU may be running, since a fault shows only at a later call. Any
 * thread may call these; a race costs at most a wrong guess. */
#ifndef GPUOPS_BACKEND_CUDA_SUSPECTS_H
#define GPUOPS_BACKEND_CUDA_SUSPECTS_H

#include "backend/cuda/api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { MOST_SUSPECTS = 3 };

/* Start from {0}. Names are never freed. */
typedef struct {
    _Atomic(const char *) last_launched;
    struct {
        _Atomic(const char *) name;
        _Atomic(CUstream) stream;
    } by_hand[MOST_SUSPECTS]; /* the latest that index memory by hand, newest first */
} Suspects;

void suspects_note(Suspects *suspects, CUstream stream, const char *name, bool indexes_by_hand);

/* For a stream whose work has all ended well. */
void suspects_clear(Suspects *suspects, CUstream stream);

/* Whether the driver waits for each kernel, so that a fault shows at that kernel's own launch. */
bool suspects_are_certain(void);

/* Writes a sentence or two on which kernel faulted, and how to make sure. */
void suspects_describe(const Suspects *suspects, char *text, size_t room);

#endif
