/* The compiled kernels of this process, by what they do. build.h fills the entries. */
#ifndef GPUOPS_KERNEL_CACHE_H
#define GPUOPS_KERNEL_CACHE_H

#include "kernel/plan.h"

/* An entry, which lasts as long as the process. */
typedef struct {
    _Atomic(FunctionHandle) function; /* NULL until it is built */
    _Atomic uint64_t
        sought_in; /* a hash of the packs and the cache folder that were last found to lack it */
    atomic_bool is_queued;            /* for the background thread, or for the packer */
    _Atomic int64_t nanoseconds_lost; /* by doing without it so far */
} Kernel;

/* Finds the entry for a planned program, with one look-up and no text. */
Status cache_find(const Device *device, const Program *program, const PlanForm *form,
                  Kernel **kernel);

/* The entry for a bundle of the maps that these entries are for. */
Status cache_find_bundle(Kernel *const *kinds, int count, size_t parameter_bytes, Kernel **kernel);

#endif
