/* Hands arrays to their device's libraries. The arrays of a call are not empty, the first axis of
 * each counts the batch, and the caller has given them the shapes and dtypes that the call needs.
 * Those that are written are contiguous, and share no memory with the others. */
#ifndef GPUOPS_OPS_ALGEBRA_H
#define GPUOPS_OPS_ALGEBRA_H

#include "backend/algebra.h"
#include "ops/array.h"

enum { ALGEBRA_MOST_ARRAYS = 5 };

/* Whether a library can read the matrices in the array's last two axes where they lie. */
bool algebra_takes_layout(const Array *array);

/* `arrays` are the two factors, which algebra_takes_layout accepts, and the result. They may all
 * lack the batch's axis. */
Status algebra_multiply(Context *context, const Array *const *arrays);

/* `arrays` are the matrices, transposed, and then the routine's operands, all of them written. */
Status algebra_factor(Context *context, Routine routine, const Array *const *arrays, int count,
                      bool *gave_plain_v);

/* Transforms the contiguous arrays[0] along all but its first axis, into arrays[1]. */
Status algebra_transform(Context *context, FourierKind kind, const Array *const *arrays);

#endif
