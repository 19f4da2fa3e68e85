/* Lets a buffer be written without changing what its pending readers will see. */
#ifndef GPUOPS_FUSE_WRITE_H
#define GPUOPS_FUSE_WRITE_H

#include "fuse/graph.h"

static inline Status write_check_unguarded(const Value *value) {
    return value->guards > 0 ? FAIL("a finalizer cannot write an array that is being sorted")
                             : STATUS_OK;
}

/* Afterwards the array's buffer is stored, has no pending readers, and holds what it held. */
Status write_in_place(Context *context, const Array *target);

/* At most one is set. */
typedef struct {
    Value *fresh;  /* new storage to write to, which holds the rest of the buffer already */
    Value *former; /* the buffer's contents, for readers that the write's own kernel may take in */
} Rewrite;

/* For a write that sets every element of `target` without reading it. `source_overlaps` says that
 * the write itself reads other parts of the buffer.
 *
 * The caller starts with an empty `rewrite`, writes in place unless it is given fresh storage, and
 * calls write_end in any case. */
Status write_over(Context *context, const Array *target, bool source_overlaps, Rewrite *rewrite);
void write_end(Context *context, const Array *target, const Rewrite *rewrite, bool succeeded);

#endif
