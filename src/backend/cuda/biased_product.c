/* A matrix product plus a bias, by cuBLASLt, which adds it before the result is rounded. As in
 * multiply.c, the row-major product is the column-major one of the same operands, swapped. */
#include "backend/cuda/libraries.h"

typedef struct {
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t right, left, result;
    cublasLtMatmulPreference_t preference;
} Descriptors;

static Status describe_factor(const Factor *factor, cudaDataType type, int64_t rows,
                              int64_t columns, cublasLtMatrixLayout_t *layout) {
    return cublas_check(libraries.cublasLtMatrixLayoutCreate(
        layout, type, (uint64_t)(factor->transposed ? rows : columns),
        (uint64_t)(factor->transposed ? columns : rows), factor->line_step));
}

static Status set_option(const Descriptors *made, cublasLtMatmulDescAttributes_t name,
                         uint32_t value) {
    return cublas_check(
        libraries.cublasLtMatmulDescSetAttribute(made->operation, name, &value, sizeof value));
}

static Status describe(cudaDataType type, const Product *product, Descriptors *made) {
    TRY(describe_factor(&product->right, type, product->depth, product->columns, &made->right));
    TRY(describe_factor(&product->left, type, product->rows, product->depth, &made->left));
    TRY(describe_factor(&(Factor){.line_step = product->columns}, type, product->rows,
                        product->columns, &made->result));
    TRY(cublas_check(
        libraries.cublasLtMatmulDescCreate(&made->operation, CUBLAS_COMPUTE_32F, CUDA_R_32F)));
    TRY(set_option(made, CUBLASLT_MATMUL_DESC_TRANSA, product->right.transposed));
    TRY(set_option(made, CUBLASLT_MATMUL_DESC_TRANSB, product->left.transposed));
    TRY(set_option(made, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS));
    return cublas_check(libraries.cublasLtMatmulDescSetAttribute(
        made->operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &product->bias, sizeof product->bias));
}

/* No kernel asks for more than 16 bytes, so where an array happens to lie changes no bits. */
static uint32_t alignment_of(const void *address) {
    uintptr_t bits = (uintptr_t)address | 16;
    return (uint32_t)(bits & -bits);
}

static Status set_preferences(const Product *product, uint64_t work_bytes, Descriptors *made) {
    const uint32_t preferences[][2] = {
        {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(product->right.data)},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(product->left.data)},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(product->result)},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(product->bias)},
    };
    TRY(cublas_check(libraries.cublasLtMatmulPreferenceCreate(&made->preference)));
    for (size_t k = 0; k < sizeof preferences / sizeof *preferences; k++)
        TRY(cublas_check(libraries.cublasLtMatmulPreferenceSetAttribute(
            made->preference, preferences[k][0], &preferences[k][1], sizeof(uint32_t))));
    return cublas_check(libraries.cublasLtMatmulPreferenceSetAttribute(
        made->preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &work_bytes,
        sizeof work_bytes));
}

static Status start(const AlgebraCall *call, cublasLtHandle_t handle, const Product *product,
                    void *work, size_t work_bytes, Descriptors *made) {
    cublasLtMatmulHeuristicResult_t best;
    int found = 0;
    TRY(describe(cuda_data_type(call->element), product, made));
    TRY(set_preferences(product, work_bytes, made));
    TRY(cublas_check(libraries.cublasLtMatmulAlgoGetHeuristic(
        handle, made->operation, made->right, made->left, made->result, made->result,
        made->preference, 1, &best, &found)));
    if (found == 0)
        return FAIL("cuBLASLt has no kernel for this product");
    return cublas_check(libraries.cublasLtMatmul(
        handle, made->operation, element_one(call->element), product->right.data, made->right,
        product->left.data, made->left, element_zero(), product->result, made->result,
        product->result, made->result, &best.algo, work, work_bytes, call->stream));
}

/* A handle of cuBLAS's is one of cuBLASLt's too. */
Status cublaslt_multiply(const AlgebraCall *call, cublasHandle_t blas, const Product *product,
                         void *work, size_t work_bytes) {
    Descriptors made = {0};
    Status status = start(call, (cublasLtHandle_t)blas, product, work, work_bytes, &made);
    libraries.cublasLtMatmulPreferenceDestroy(made.preference);
    libraries.cublasLtMatmulDescDestroy(made.operation);
    libraries.cublasLtMatrixLayoutDestroy(made.right);
    libraries.cublasLtMatrixLayoutDestroy(made.left);
    libraries.cublasLtMatrixLayoutDestroy(made.result);
    return status;
}
