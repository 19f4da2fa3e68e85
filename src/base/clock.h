#ifndef GPUOPS_BASE_CLOCK_H
#define GPUOPS_BASE_CLOCK_H

#include <time.h>

/* Wall time in seconds from an arbitrary start; never runs backwards. */
static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
