/* Matrix products by cuBLAS, and the GPU's table of algebra. */
#include "backend/cuda/cuda.h"
#include "backend/cuda/driver.h"
#include "backend/cuda/libraries.h"

/* The larger is what NVIDIA advises for its recent GPUs; a small product has no use for it. */
enum { SMALL_WORK_BYTES = 1 << 20, LARGE_WORK_BYTES = 32 << 20, SMALL_PRODUCT = 1 << 22 };

static bool multiplies_narrow(const Device *device) {
    const Gpu *gpu = device->state;
    return gpu->capability >= 80;
}

static cublasOperation_t operation(const Factor *factor) {
    return factor->transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* A row-major product is the column-major one of the same operands, swapped. */
static cublasStatus_t start_product(Element element, cublasHandle_t blas, const Product *product) {
    const Factor *left = &product->left, *right = &product->right;
    cudaDataType type = cuda_data_type(element);
    cublasComputeType_t sums = element_is_double(element) ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    if (product->is_tf32 && element == ELEMENT_FLOAT32)
        sums = CUBLAS_COMPUTE_32F_FAST_TF32;
    cudaDataType result_type = product->widens ? CUDA_R_32F : type;
    int64_t rows = product->rows, columns = product->columns;
    if (product->batch == 1)
        return libraries.cublasGemmEx_64(blas, operation(right), operation(left), columns, rows,
                                         product->depth, element_one(element), right->data, type,
                                         right->line_step, left->data, type, left->line_step,
                                         element_zero(), product->result, result_type, columns,
                                         sums, CUBLAS_GEMM_DEFAULT);
    return libraries.cublasGemmStridedBatchedEx_64(
        blas, operation(right), operation(left), columns, rows, product->depth,
        element_one(element), right->data, type, right->line_step, right->batch_step, left->data,
        type, left->line_step, left->batch_step, element_zero(), product->result, result_type,
        columns, rows * columns, product->batch, sums, CUBLAS_GEMM_DEFAULT);
}

static Status multiply_with(AlgebraCall *call, Handles *handles, void *problem) {
    const Product *product = problem;
    bool small = product->rows * product->columns < SMALL_PRODUCT / product->depth;
    size_t work_bytes = small ? SMALL_WORK_BYTES : LARGE_WORK_BYTES;
    void *work;
    TRY(cublas_ready(call, handles));
    TRY(call->reserve(call, work_bytes, &work));
    if (product->bias)
        TRY(cublaslt_open());
    if (call->is_dry_run)
        return STATUS_OK;
    if (product->bias)
        return cublaslt_multiply(call, handles->blas, product, work, work_bytes);
    TRY(cublas_check(libraries.cublasSetWorkspace(handles->blas, work, work_bytes)));
    return cublas_check(start_product(call->element, handles->blas, product));
}

static Status multiply(AlgebraCall *call, const Product *product) {
    Product problem = *product;
    return libraries_run(call, multiply_with, &problem);
}

const Algebra cuda_algebra = {multiplies_narrow, multiply,          cuda_factor,
                              cuda_transform,    cuda_plan_network, cuda_run_network};
