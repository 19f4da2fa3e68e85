/* The table of built-in reductions. */
#ifndef GPUOPS_KERNEL_REDUCTIONS_H
#define GPUOPS_KERNEL_REDUCTIONS_H

#include "kernel/op.h"

typedef enum {
    REDUCTION_TOTAL,        /* small integers widen */
    REDUCTION_MEAN,         /* the reducer takes the number of elements, as a float64 */
    REDUCTION_GUARDED_MEAN, /* the same, of floats or complex numbers, and safe from overflow */
    REDUCTION_EXTREME,      /* has no value for no elements */
    REDUCTION_POSITION,     /* nor has this; the op takes each element's position too */
    REDUCTION_TRUTH,
    REDUCTION_RUNNING, /* as a total, but scanned */
} ReductionKind;

typedef struct {
    const char *name;    /* NumPy's */
    const char *reducer; /* in device/reducers.cuh */
    ReductionKind kind;
} Reduction;

/* Ends with a NULL name. */
extern const Reduction reductions[];

const Reduction *reduction_named(const char *name);
const Reduction *reduction_guarded_mean(void);

static inline bool reduction_is_mean(ReductionKind kind) {
    return kind == REDUCTION_MEAN || kind == REDUCTION_GUARDED_MEAN;
}

/* The op that each element goes through, and the reducer. `requested` may be NULL. */
Status reduction_resolve(const Reduction *reduction, const Dtype *input, const Dtype *requested,
                         Op **op, Op **reducer);

#endif
