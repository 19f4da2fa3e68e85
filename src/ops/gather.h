/* Reads an array at positions along one axis: those that an array of indices gives, or its own
 * moved along, as in a roll or a pad. Axes count from 0. The results are deferred. */
#ifndef GPUOPS_OPS_GATHER_H
#define GPUOPS_OPS_GATHER_H

#include "kernel/index_ops.h"
#include "ops/array.h"

/* The axes of `indices` stand in place of `axis`. With `along`, both arrays instead have as many
 * axes and broadcast but for that one, and each line of the source has its own indices. */
Status array_gather(Context *context, const Array *source, int axis, const Array *indices,
                    bool along, GatherMode mode, Array *result);

/* Along `axis`, the result has `length` elements, and the source's first comes after `before`. */
typedef struct {
    int axis;
    int64_t before, length;
} Shift;

/* `mode` is one that takes a position, and says what lies beyond the source's ends. */
Status array_shift(Context *context, const Array *source, Shift shift, GatherMode mode,
                   Array *result);

/* Of an array that has been so shifted from one of `extent` elements, keeps only those, and puts
 * two constants of its dtype before and after them. */
Status array_mask_border(Context *context, const Array *shifted, Shift shift, int64_t extent,
                         const void *const constants[2], Array *result);

#endif
