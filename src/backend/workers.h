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

/* Where this thread's script keeps the time, by clock_seconds, after which its kernels are to stop;
 * or 0 for none. May be NULL. */
extern _Thread_local const _Atomic double *workers_deadline;

/* As workers_run, but it fails with blocks left undone if the deadline passes. */
Status workers_run_until_deadline(HostKernel *kernel, void **parameters, int64_t count);

/* Fails if the deadline has passed. */
Status workers_check_deadline(void);

#endif
