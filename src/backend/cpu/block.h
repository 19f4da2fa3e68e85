/* Runs the threads of one block of a SIMT kernel on the calling host thread. */
#ifndef GPUOPS_BACKEND_CPU_BLOCK_H
#define GPUOPS_BACKEND_CPU_BLOCK_H

#include "backend/backend.h"
#include "backend/cpu/fiber.h"

#include <stdatomic.h>

typedef struct {
    ThreadKernel *kernel;
    const Launch *launch;
    /* Varies the order of threads and delays blocks, so that missing synchronisation shows. */
    bool unruly;
    atomic_bool failed; /* tells running blocks to give up */
} Grid;

/* `number` counts with x fastest. Fails if the threads deadlock. */
Status block_run(Grid *grid, int64_t number);

#endif
