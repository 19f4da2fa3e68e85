/* Puts axes in the order of their strides, and the small arithmetic that planning is made of. */
#ifndef GPUOPS_KERNEL_AXES_H
#define GPUOPS_KERNEL_AXES_H

#include "array/layout.h"

/* Some of a shape's axes, the fastest first. */
typedef struct {
    int count;
    int axis[MAX_DIMS];
} AxisOrder;

/* Those of `axes` with more than one element, by the size of their `strides`. A stride of 0 is the
 * slowest. Equal strides, or NULL for all of them, give row-major order. */
AxisOrder order_axes(const Shape *shape, AxisSet axes, const int64_t *strides);

/* The reduced axes of an array, or the kept ones. */
typedef struct {
    AxisOrder order;
    int64_t size;
    int64_t row;  /* elements of the fastest axes that are evenly spaced */
    int64_t rank; /* stride_rank of the fastest axis */
} AxisGroup;

AxisGroup group_axes(const Shape *shape, AxisSet axes, const int64_t *strides);

static inline int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

static inline int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t greatest(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Both give 1 for anything less. */
static inline int64_t power_of_two_below(int64_t n) {
    return n > 1 ? INT64_C(1) << (63 - __builtin_clzll((uint64_t)n)) : 1;
}

static inline int64_t power_of_two_above(int64_t n) {
    return n > 1 ? 2 * power_of_two_below(n - 1) : 1;
}

/* How far apart neighbours are, for comparing axes. */
static inline int64_t stride_rank(int64_t stride) {
    return stride == 0 ? INT64_MAX : stride < 0 ? -stride : stride;
}

#endif
