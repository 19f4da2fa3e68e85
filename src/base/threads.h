/* Threads that run compilers. They have large stacks, and leave signals to the host's threads. */
#ifndef GPUOPS_BASE_THREADS_H
#define GPUOPS_BASE_THREADS_H

#include "base/status.h"

#include <pthread.h>
#include <stdbool.h>

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Calls `work` for each of so many items, on as many threads as the machine has cores. It stops at
 * the first failure, and gives that one's message. */
Status threads_share(Status (*work)(void *context, int item), void *context, int count);

#endif
