/* The compiled kernels of this process, by what they do; the disk cache stands behind it. */
#ifndef GPUOPS_KERNEL_CACHE_H
#define GPUOPS_KERNEL_CACHE_H

#include "kernel/plan.h"

typedef struct {
    int64_t launches, compiles, disk_hits;
} KernelCounts;

/* Finds the kernel for a planned program, with one look-up and no text when it is in memory.
 *
 * If `may_wait`, the caller can do without it at a cost of `seconds_lost`. A kernel that is nowhere
 * to be found is then compiled only once such losses add up to a compile, and *function is NULL
 * until then. */
Status cache_find_kernel(Device *device, const Program *program, const PlanForm *form,
                         bool may_wait, double seconds_lost, KernelCounts *counts,
                         FunctionHandle *function);

#endif
