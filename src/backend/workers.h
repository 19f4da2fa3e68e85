/* The process's pool of host threads. */
#ifndef GPUOPS_BACKEND_WORKERS_H
#define GPUOPS_BACKEND_WORKERS_H

#include "backend/backend.h"

int workers_usable_processors(void);

/* Sizes the pool from GPUOPS_THREADS, or else the processors that the process may use. The count
 * includes the caller of workers_run. No thread starts until there is work for it. */
Status workers_configure(int *thread_count);

/* Runs blocks [0, count), handed out in rising order, and returns when all are done. */
void workers_run(HostKernel *kernel, void **parameters, int64_t count);

#endif
