/* Rounding of sizes and offsets. */
#ifndef GPUOPS_BASE_ROUNDING_H
#define GPUOPS_BASE_ROUNDING_H

#include <stddef.h>

static inline size_t round_up(size_t bytes, size_t multiple) {
    return (bytes + multiple - 1) / multiple * multiple;
}

/* The same for a power of two, with no division. */
static inline size_t align_up(size_t bytes, size_t alignment) {
    return (bytes + alignment - 1) & ~(alignment - 1);
}

#endif
