/* Computes pending values. */
#ifndef GPUOPS_FUSE_STORE_H
#define GPUOPS_FUSE_STORE_H

#include "fuse/graph.h"

/* Those that share a device and a shape share a kernel. Stored values are passed over. The caller
 * must hold the values. */
Status store_values(Context *context, Value *const *values, int count);

static inline Status store_value(Context *context, Value *value) {
    return value->node ? store_values(context, &value, 1) : STATUS_OK;
}

/* Stores the links' pending values one op at a time. */
Status store_stepwise(Context *context, const Link *links, int count);

/* Stores the nodes that read a value, oldest first. */
Status store_readers(Context *context, const Value *value);

/* Stores every pending value that the script can reach, and so leaves none but those on a lost
 * device. */
Status store_everything(Context *context);

Status store_crowd(Context *context);

/* If the last collection left much memory held by pending values alone, stores those that the
 * script can reach, which lets go of it. */
static inline Status store_if_crowded(Context *context) {
    return context->crowded ? store_crowd(context) : STATUS_OK;
}

/* Weighs a node that would have these links, first storing them if it would be too heavy. */
Status store_if_heavy(Context *context, const Link *links, int count, int ndim, Weight *weight);

#endif
