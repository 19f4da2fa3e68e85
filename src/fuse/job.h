/* One operation as a script asks for it: an op over broadcast inputs, perhaps reduced, whose
 * results are deferred where they can be. */
#ifndef GPUOPS_FUSE_JOB_H
#define GPUOPS_FUSE_JOB_H

#include "fuse/graph.h"

typedef struct {
    InputKind kind;
    const Array *array;
    bool written;            /* an array taken whole, which the op may change */
    bool streamed;           /* a pointer whose element k is read for the job's element k */
    const void *scalar;      /* of the port's dtype */
    const Layout *positions; /* its offset and strides count positions, over the job's shape */
} Input;

/* Exactly one is set. */
typedef struct {
    Array *result;       /* filled with a new array */
    const Array *target; /* written; it has the result's shape */
    void *element;       /* host memory, for a result of one element */
} Output;

typedef struct {
    Device *device;
    Shape shape; /* every array input broadcasts to it */
    Op *op;
    Op *reducer; /* or NULL */
    AxisSet axes;
    bool keepdims;
    bool scans, exclusive;       /* the reducer gives running totals along the axes */
    bool updates;                /* a target's elements are the first values of their results */
    Input inputs[2 * MAX_PORTS]; /* the op's, then the reducer's */
    Output outputs[MAX_PORTS];
} Job;

/* Sets everything but the inputs and outputs: no reducer, and a shape of no axes. */
void job_init(Job *job, Op *op);

/* Fails unless the array is alive and on the job's device. The first array decides that device. */
Status job_admit(Job *job, const Array *array);

/* The shape of the results. */
Shape job_result_shape(const Job *job);

/* Numbers the job's elements along `axes` in row-major order, from `first`. Returns how many. */
int64_t job_number_elements(const Job *job, AxisSet axes, int64_t first, Layout *positions);

/* A job with no device runs on the current one. May give STATUS_COLLECT. A failure leaves the
 * results unfilled and the targets unchanged. */
Status job_submit(Context *context, const Job *job);

#endif
