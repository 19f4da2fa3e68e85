/* The matrix product, of operands that need no copy and no conversion. lua/gpuops/linalg/matmul.lua
 * prepares any others. */
#ifndef GPUOPS_OPS_MATMUL_H
#define GPUOPS_OPS_MATMUL_H

#include "ops/array.h"

/* Both operands as stacks of matrices with one batch shape, and what their product is. */
typedef struct {
    Layout left, right;
    Shape result;
    bool by_library;
    /* These are as in backend/algebra.h. A plan has none, and its caller may add them. */
    bool is_tf32, widens;
    const Array *bias;
} MatrixProduct;

/* Returns false unless the arrays are ready to be multiplied. */
bool matmul_plan(const Array *x, const Array *y, MatrixProduct *product);

/* On a GPU, makes a product so small that a launch would take longer a reduction, which fuses. */
void matmul_fuse_if_small(MatrixProduct *product, const Device *device);

/* Returns false unless the library can add this vector to each row before it rounds to 16 bits. */
bool matmul_add_bias(MatrixProduct *product, const Array *x, const Array *bias);

/* A product with a vector, or of integers, is a reduction, and is deferred. Any other goes to the
 * device's library: at once in a plain script, and as a task in a compiled call. */
Status array_matmul(Context *context, const Array *x, const Array *y, const MatrixProduct *product,
                    Array *result);

#endif
