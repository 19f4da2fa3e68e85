/* Hands arrays to their device's libraries. The arrays of a call are not empty, the first axis of
 * each counts the batch, and the caller has given them the shapes and dtypes that the call needs.
 * Those that are written are contiguous, and share no memory with the others. */
#ifndef GPUOPS_OPS_ALGEBRA_H
#define GPUOPS_OPS_ALGEBRA_H

#include "backend/algebra.h"
#include "ops/array.h"

enum { ALGEBRA_MOST_ARRAYS = NETWORK_MOST_ARRAYS };

/* Whether a library can read the matrices in the array's last two axes where they lie. */
bool algebra_takes_layout(const Array *array);

/* `arrays` are the two factors, which algebra_takes_layout accepts, and the result. They may all
 * lack the batch's axis, as they must if there is a bias, which may be NULL. */
Status algebra_multiply(Context *context, const Array *const *arrays, const Array *bias,
                        bool is_tf32);

/* `arrays` are the matrices, transposed, and then the routine's operands, all of them written. */
Status algebra_factor(Context *context, Routine routine, const Array *const *arrays, int count,
                      bool *gave_plain_v);

/* Transforms the contiguous arrays[0] along all but its first axis, into arrays[1]. */
Status algebra_transform(Context *context, FourierKind kind, const Array *const *arrays);

/* Whether the array's first element will lie at a multiple of NETWORK_ALIGNMENT. */
bool algebra_is_aligned(const Array *array);

/* As Algebra.plan_network, for the array's device. */
Status algebra_plan_network(Context *context, const Array *like, const char *description,
                            size_t bytes, const NetworkPlan **plan);

/* The arrays are aligned, and have the layouts that the plan describes. Those from `first_written`
 * on fill their buffers. */
Status algebra_run_network(Context *context, PrimitiveId primitive, const NetworkPlan *plan,
                           const Array *const *arrays, int count, int first_written);

#endif
