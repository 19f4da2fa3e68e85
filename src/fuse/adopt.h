/* Arrays over memory that belongs to someone else, who may read or change it between calls. */
#ifndef GPUOPS_FUSE_ADOPT_H
#define GPUOPS_FUSE_ADOPT_H

#include "fuse/graph.h"

typedef struct {
    Device *device;
    void *address;
    size_t bytes;
    /* Called once, when no array refers to the memory and launched work on it has ended. It must
     * not call into the context. May be NULL. */
    void (*release)(void *owner);
    void *owner;
} ForeignMemory;

/* `layout` counts from memory->address. The array's value is `shared`. After a failure the memory
 * is still the caller's, and `release` is not called. */
Status array_adopt(Context *context, const ForeignMemory *memory, const Dtype *dtype,
                   const Layout *layout, bool readonly, Array *result);

/* Ends the use of an adopted value's block. */
void adopted_release(Block *block);

#endif
