/* Places temporaries in one block, so that those which are never in use together share memory. */
#ifndef GPUOPS_SCHEDULE_PACKING_H
#define GPUOPS_SCHEDULE_PACKING_H

#include "base/status.h"

#include <stddef.h>

typedef struct {
    size_t bytes;
    int first,
        last; /* the commands that use it; `first` is -1 for memory that is not to be placed */
    size_t offset;
} Lifetime;

/* Sets the offsets, which keep a device's alignment, and gives the size of the block. */
Status pack_lifetimes(Lifetime *lifetimes, int count, size_t *bytes);

#endif
