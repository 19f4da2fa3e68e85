/* Lets a buffer be written without changing what its pending readers will see. */
#ifndef GPUOPS_FUSE_WRITE_H
#define GPUOPS_FUSE_WRITE_H

#include "fuse/graph.h"

/* Afterwards the array's buffer is stored, has no pending readers, and holds what it held. */
Status write_in_place(Context *context, const Array *target);

/* For a write that sets every element of `target` without reading it. `source_overlaps` says that
 * the write itself reads other parts of the buffer.
 *
 * Either does as write_in_place, with a NULL *fresh, or gives new storage that holds the rest of
 * the buffer already. The caller writes there, and on success hands it to buffer_replace. */
Status write_over(Context *context, const Array *target, bool source_overlaps, Value **fresh);

#endif
