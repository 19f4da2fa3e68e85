/* The primitives that run an op: a map, a reduction, a scan, an update, or a kernel with effects.
 */
#ifndef GPUOPS_OPS_OPERATION_H
#define GPUOPS_OPS_OPERATION_H

#include "ops/nodes.h"

/* What one of an op's ports is given. An array becomes its value only when the operation is
 * submitted, since until then a finalizer may write it or free it. */
typedef struct {
    InputKind kind;
    bool written; /* an array taken whole, which the op may change */
    bool swept;   /* as an Input is */
    const Array *array;
    const void *scalar; /* of the port's dtype */
    const Layout
        *positions; /* its offset and strides count positions, over the operation's shape */
} Argument;

/* Exactly one is set. */
typedef struct {
    Array *result;       /* filled with a new array */
    const Array *target; /* written; it has the result's shape */
    void *element;       /* host memory, for a result of one element */
} Output;

typedef struct {
    PrimitiveId primitive; /* PRIMITIVE_MAP, unless the caller knows better; the op may refine it */
    Device *device;
    Shape shape; /* every array argument broadcasts to it */
    Op *op;
    Op *reducer; /* or NULL */
    AxisSet axes;
    bool keepdims, exclusive;
    bool starts_from_targets;          /* their elements are the first values of their results */
    bool is_guarded;                   /* as bad_indices.h describes */
    Argument arguments[2 * MAX_PORTS]; /* the op's, then the reducer's */
    Output outputs[MAX_PORTS];
} Operation;

/* Sets everything but the arguments and outputs: a map, with a shape of no axes. */
void operation_init(Operation *operation, Op *op);

/* Fails unless the array is alive and on the operation's device. The first array decides that. */
static inline Status operation_admit(Operation *operation, const Array *array) {
    if (!operation->device)
        operation->device = array->device;
    return array_check_device(array, operation->device);
}

Shape operation_result_shape(const Operation *operation);

/* Numbers the elements along `axes` in row-major order, from `first`. Returns how many there are.
 */
int64_t operation_number_elements(const Operation *operation, AxisSet axes, int64_t first,
                                  Layout *positions);

/* An operation with no device runs on the current one. Its results are deferred where they can be.
 * So is the write of an update, but outside a compiled call other operations write their targets at
 * once. May give STATUS_COLLECT. A failure leaves the results unfilled and the targets unchanged.
 */
Status operation_submit(Context *context, const Operation *operation);

#endif
