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
} MatrixProduct;

/* Returns false unless the arrays are ready to be multiplied. */
bool matmul_plan(const Array *x, const Array *y, MatrixProduct *product);

/* A product with a vector, or of integers, is a reduction, and is deferred. Any other is computed
 * at once by the device's library. */
Status array_matmul(Context *context, const Array *x, const Array *y, const MatrixProduct *product,
                    Array *result);

#endif
