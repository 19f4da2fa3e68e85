/* The built-in ops of device/operators/indexing.cuh. `position` is int32 or int64. */
#ifndef GPUOPS_KERNEL_INDEX_OPS_H
#define GPUOPS_KERNEL_INDEX_OPS_H

#include "kernel/op.h"

/* How a gather turns what it is given into a position along its axis. */
typedef enum {
    /* These take an index, which counts from 1. */
    GATHER_CHECKED,
    GATHER_CLIPPED,
    GATHER_WRAPPED,
    /* These take a position. But for GATHER_EDGE, it lies less than an extent outside the axis. */
    GATHER_EDGE,
    GATHER_WRAP,
    GATHER_REFLECT,
    GATHER_SYMMETRIC,
    GATHER_MODES,
} GatherMode;

/* The narrower of int32 and int64 that holds every number from -reach to reach. */
static inline const Dtype *position_dtype(int64_t reach) {
    return dtype_of(reach <= INT32_MAX ? DTYPE_INT32 : DTYPE_INT64);
}

/* (index, extent) gives a position. */
Status index_op_gather(GatherMode mode, const Dtype *index, const Dtype *position, Op **op);

/* (position, stride) gives their product; `adds` puts an offset first, to which that is added. */
Status index_op_displace(const Dtype *position, bool adds, Op **op);

/* (earlier, later, position, start) gives one of the first two. */
Status index_op_join(const Dtype *element, const Dtype *position, Op **op);

/* (inside, position, extent, before, after) gives the first, or one of the last two. */
Status index_op_pad(const Dtype *element, const Dtype *position, Op **op);

/* (wanted, old, failure): the old element if `failure`, an int64, is not 0. */
Status index_op_unless_failed(const Dtype *element, Op **op);

#endif
