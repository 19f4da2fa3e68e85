/* Ties the pool to the script's collector, which cannot see how large an array is. */
#ifndef GPUOPS_FUSE_MEMORY_H
#define GPUOPS_FUSE_MEMORY_H

#include "fuse/context.h"

/* Gives STATUS_COLLECT when enough has been allocated since the last collection, or when the device
 * is full; fails only if it is still full after a full one. */
Status memory_allocate(Context *context, Tenancy *tenancy, size_t bytes, Block **block);
void memory_release(Tenancy *tenancy, Block *block);

/* The one source of STATUS_COLLECT. */
static inline Status memory_ask_for(Context *context, Collection collection) {
    context->wanted = collection;
    return STATUS_COLLECT;
}

/* Whether that much could be allocated with room to spare. */
bool memory_is_ample(Device *device, size_t bytes);

/* How much may be allocated before the next collection is due. */
size_t memory_headroom(const Context *context, const Tenancy *tenancy);

#endif
