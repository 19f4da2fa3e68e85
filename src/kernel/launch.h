/* Runs a planned program: finds or builds its kernel, packs its parameters and launches it. */
#ifndef GPUOPS_KERNEL_LAUNCH_H
#define GPUOPS_KERNEL_LAUNCH_H

#include "array/stream.h"
#include "kernel/program.h"

typedef struct {
    int64_t launches, compiles, disk_hits;
} KernelCounts;

#endif
