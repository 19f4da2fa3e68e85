/* CUDA's bounds on grids and blocks, which every device that runs SIMT kernels keeps to. */
#ifndef GPUOPS_BACKEND_LAUNCH_SHAPE_H
#define GPUOPS_BACKEND_LAUNCH_SHAPE_H

#include "backend/backend.h"

enum {
    MAX_BLOCK_THREADS = 1024,
    MAX_PARAMETER_BYTES = 32764,
    OLD_PARAMETER_BYTES = 4096, /* before CUDA 12.1, or on a GPU older than 7.0 */
};

static inline double launch_block_threads(const Launch *launch) {
    return (double)launch->block[0] * launch->block[1] * launch->block[2];
}

/* Says which bound the launch breaks. */
Status launch_check_shape(const Launch *launch);

/* Fails if the block has more threads than a kernel allows. */
Status launch_check_threads(const Launch *launch, int registers, int most_threads);

#endif
