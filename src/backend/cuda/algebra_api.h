/* The parts of cuBLAS, cuBLASLt, cuSOLVER and cuFFT that are used, declared as in api.h. */
#ifndef GPUOPS_BACKEND_CUDA_ALGEBRA_API_H
#define GPUOPS_BACKEND_CUDA_ALGEBRA_API_H

#include "backend/cuda/api.h"

#include <stdint.h>

#define ALGEBRA_CONSTANTS(X)                                                                       \
    X(CUDA_R_32F, 0)                                                                               \
    X(CUDA_R_64F, 1)                                                                               \
    X(CUDA_R_16F, 2)                                                                               \
    X(CUDA_C_32F, 4)                                                                               \
    X(CUDA_C_64F, 5)                                                                               \
    X(CUDA_R_16BF, 14)                                                                             \
    X(CUBLAS_STATUS_ALLOC_FAILED, 3)                                                               \
    X(CUBLAS_OP_N, 0)                                                                              \
    X(CUBLAS_OP_T, 1)                                                                              \
    X(CUBLAS_FILL_MODE_LOWER, 0)                                                                   \
    X(CUBLAS_SIDE_LEFT, 0)                                                                         \
    X(CUBLAS_DIAG_NON_UNIT, 0)                                                                     \
    X(CUBLAS_GEMM_DEFAULT, -1)                                                                     \
    X(CUBLAS_COMPUTE_32F, 68)                                                                      \
    X(CUBLAS_COMPUTE_64F, 70)                                                                      \
    X(CUBLAS_COMPUTE_32F_FAST_TF32, 77)                                                            \
    X(CUBLASLT_MATMUL_DESC_TRANSA, 3)                                                              \
    X(CUBLASLT_MATMUL_DESC_TRANSB, 4)                                                              \
    X(CUBLASLT_MATMUL_DESC_EPILOGUE, 7)                                                            \
    X(CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8)                                                        \
    X(CUBLASLT_EPILOGUE_BIAS, 4)                                                                   \
    X(CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, 2)                                                   \
    X(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1)                                                 \
    X(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 3)                                               \
    X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 5)                                               \
    X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 6)                                               \
    X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 7)                                               \
    X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 8)                                               \
    X(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)                                        \
    X(CUSOLVER_STATUS_ALLOC_FAILED, 2)                                                             \
    X(CUSOLVER_STATUS_INVALID_VALUE, 3)                                                            \
    X(CUSOLVER_EIG_MODE_NOVECTOR, 0)                                                               \
    X(CUSOLVER_EIG_MODE_VECTOR, 1)                                                                 \
    X(CUFFT_ALLOC_FAILED, 2)                                                                       \
    X(CUFFT_INVALID_SIZE, 8)                                                                       \
    X(CUFFT_FORWARD, -1)                                                                           \
    X(CUFFT_INVERSE, 1)

#ifndef GPUOPS_TOOLKIT_TYPES
enum { ALGEBRA_CONSTANTS(CUDA_ENUMERATOR) };

typedef unsigned cudaDataType, cublasStatus_t, cublasOperation_t, cublasFillMode_t,
    cublasSideMode_t, cublasDiagType_t, cublasMath_t, cublasComputeType_t, cusolverStatus_t,
    cusolverEigMode_t, cufftResult;
typedef int cublasGemmAlgo_t, cufftHandle;
typedef struct cublasContext *cublasHandle_t;
typedef struct cusolverDnContext *cusolverDnHandle_t;
typedef struct cusolverDnParams *cusolverDnParams_t;
typedef struct syevjInfo *syevjInfo_t;
typedef struct gesvdjInfo *gesvdjInfo_t;
typedef unsigned cublasLtMatmulDescAttributes_t, cublasLtMatmulPreferenceAttributes_t;
typedef struct cublasLtContext *cublasLtHandle_t;
typedef struct cublasLtMatmulDesc *cublasLtMatmulDesc_t;
typedef struct cublasLtMatrixLayout *cublasLtMatrixLayout_t;
typedef struct cublasLtMatmulPreference *cublasLtMatmulPreference_t;
typedef struct {
    uint64_t data[8];
} cublasLtMatmulAlgo_t;
typedef struct {
    cublasLtMatmulAlgo_t algo;
    size_t workspaceSize;
    int others[6];
} cublasLtMatmulHeuristicResult_t;
typedef struct float2 cuComplex;
typedef struct double2 cuDoubleComplex;
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define CUBLAS(X, name, ...) X(cublasStatus_t, cublas##name, cublas##name, (cublasHandle_t, __VA_ARGS__))

#define CUBLAS_TYPED(X, letter, T) \
    X(cublasStatus_t, cublas##letter##trsm, cublas##letter##trsm_v2, (cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int, int, const T *, const T *, int, T *, int)) \
    CUBLAS(X, letter##trsmBatched, cublasSideMode_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int, int, const T *, const T *const *, int, T *const *, int, int) \
    CUBLAS(X, letter##getrfBatched, int, T *const *, int, int *, int *, int) \
    CUBLAS(X, letter##getrsBatched, cublasOperation_t, int, int, const T *const *, int, const int *, T *const *, int, int *, int)

#define CUBLAS_FUNCTIONS(X) \
    X(cublasStatus_t, cublasCreate, cublasCreate_v2, (cublasHandle_t *)) \
    X(cublasStatus_t, cublasSetStream, cublasSetStream_v2, (cublasHandle_t, CUstream)) \
    X(cublasStatus_t, cublasSetWorkspace, cublasSetWorkspace_v2, (cublasHandle_t, void *, size_t)) \
    X(const char *, cublasGetStatusString, cublasGetStatusString, (cublasStatus_t)) \
    CUBLAS(X, SetMathMode, cublasMath_t) \
    CUBLAS(X, GemmEx_64, cublasOperation_t, cublasOperation_t, int64_t, int64_t, int64_t, const void *, const void *, cudaDataType, int64_t, const void *, cudaDataType, int64_t, const void *, void *, cudaDataType, int64_t, cublasComputeType_t, cublasGemmAlgo_t) \
    CUBLAS(X, GemmStridedBatchedEx_64, cublasOperation_t, cublasOperation_t, int64_t, int64_t, int64_t, const void *, const void *, cudaDataType, int64_t, long long, const void *, cudaDataType, int64_t, long long, const void *, void *, cudaDataType, int64_t, long long, int64_t, cublasComputeType_t, cublasGemmAlgo_t) \
    CUBLAS_TYPED(X, S, float) \
    CUBLAS_TYPED(X, D, double) \
    CUBLAS_TYPED(X, C, cuComplex) \
    CUBLAS_TYPED(X, Z, cuDoubleComplex)

#define CUBLASLT(X, name, ...) X(cublasStatus_t, cublasLt##name, cublasLt##name, (__VA_ARGS__))

#define CUBLASLT_FUNCTIONS(X) \
    CUBLASLT(X, MatmulDescCreate, cublasLtMatmulDesc_t *, cublasComputeType_t, cudaDataType) \
    CUBLASLT(X, MatmulDescSetAttribute, cublasLtMatmulDesc_t, cublasLtMatmulDescAttributes_t, const void *, size_t) \
    CUBLASLT(X, MatmulDescDestroy, cublasLtMatmulDesc_t) \
    CUBLASLT(X, MatrixLayoutCreate, cublasLtMatrixLayout_t *, cudaDataType, uint64_t, uint64_t, int64_t) \
    CUBLASLT(X, MatrixLayoutDestroy, cublasLtMatrixLayout_t) \
    CUBLASLT(X, MatmulPreferenceCreate, cublasLtMatmulPreference_t *) \
    CUBLASLT(X, MatmulPreferenceSetAttribute, cublasLtMatmulPreference_t, cublasLtMatmulPreferenceAttributes_t, const void *, size_t) \
    CUBLASLT(X, MatmulPreferenceDestroy, cublasLtMatmulPreference_t) \
    CUBLASLT(X, MatmulAlgoGetHeuristic, cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatmulPreference_t, int, cublasLtMatmulHeuristicResult_t *, int *) \
    CUBLASLT(X, Matmul, cublasLtHandle_t, cublasLtMatmulDesc_t, const void *, const void *, cublasLtMatrixLayout_t, const void *, cublasLtMatrixLayout_t, const void *, const void *, cublasLtMatrixLayout_t, void *, cublasLtMatrixLayout_t, const cublasLtMatmulAlgo_t *, void *, size_t, CUstream)

#define CUSOLVER(X, name, ...) X(cusolverStatus_t, cusolverDn##name, cusolverDn##name, (cusolverDnHandle_t, __VA_ARGS__))

/* R is the real type; `unitary` and `hermitian` are how names spell those properties for T. */
#define CUSOLVER_TYPED(X, letter, T, R, unitary, hermitian) \
    CUSOLVER(X, letter##getrf_bufferSize, int, int, T *, int, int *) \
    CUSOLVER(X, letter##getrf, int, int, T *, int, T *, int *, int *) \
    CUSOLVER(X, letter##getrs, cublasOperation_t, int, int, const T *, int, const int *, T *, int, int *) \
    CUSOLVER(X, letter##potrf_bufferSize, cublasFillMode_t, int, T *, int, int *) \
    CUSOLVER(X, letter##potrf, cublasFillMode_t, int, T *, int, T *, int, int *) \
    CUSOLVER(X, letter##potrfBatched, cublasFillMode_t, int, T **, int, int *, int) \
    CUSOLVER(X, letter##geqrf_bufferSize, int, int, T *, int, int *) \
    CUSOLVER(X, letter##geqrf, int, int, T *, int, T *, T *, int, int *) \
    CUSOLVER(X, letter##unitary##gqr_bufferSize, int, int, int, const T *, int, const T *, int *) \
    CUSOLVER(X, letter##unitary##gqr, int, int, int, T *, int, const T *, T *, int, int *) \
    CUSOLVER(X, letter##hermitian##evjBatched_bufferSize, cusolverEigMode_t, cublasFillMode_t, int, const T *, int, const R *, int *, syevjInfo_t, int) \
    CUSOLVER(X, letter##hermitian##evjBatched, cusolverEigMode_t, cublasFillMode_t, int, T *, int, R *, T *, int, int *, syevjInfo_t, int) \
    CUSOLVER(X, letter##gesvdjBatched_bufferSize, cusolverEigMode_t, int, int, const T *, int, const R *, const T *, int, const T *, int, int *, gesvdjInfo_t, int) \
    CUSOLVER(X, letter##gesvdjBatched, cusolverEigMode_t, int, int, T *, int, R *, T *, int, T *, int, T *, int, int *, gesvdjInfo_t, int)
/* NOLINTEND(bugprone-macro-parentheses) */

#define CUSOLVER_FUNCTIONS(X) \
    X(cusolverStatus_t, cusolverDnCreate, cusolverDnCreate, (cusolverDnHandle_t *)) \
    X(cusolverStatus_t, cusolverDnCreateSyevjInfo, cusolverDnCreateSyevjInfo, (syevjInfo_t *)) \
    X(cusolverStatus_t, cusolverDnCreateGesvdjInfo, cusolverDnCreateGesvdjInfo, (gesvdjInfo_t *)) \
    X(cusolverStatus_t, cusolverDnCreateParams, cusolverDnCreateParams, (cusolverDnParams_t *)) \
    CUSOLVER(X, SetStream, CUstream) \
    CUSOLVER(X, Xsyevd_bufferSize, cusolverDnParams_t, cusolverEigMode_t, cublasFillMode_t, int64_t, cudaDataType, const void *, int64_t, cudaDataType, const void *, cudaDataType, size_t *, size_t *) \
    CUSOLVER(X, Xsyevd, cusolverDnParams_t, cusolverEigMode_t, cublasFillMode_t, int64_t, cudaDataType, void *, int64_t, cudaDataType, void *, cudaDataType, void *, size_t, void *, size_t, int *) \
    CUSOLVER(X, Xgesvd_bufferSize, cusolverDnParams_t, signed char, signed char, int64_t, int64_t, cudaDataType, const void *, int64_t, cudaDataType, const void *, cudaDataType, const void *, int64_t, cudaDataType, const void *, int64_t, cudaDataType, size_t *, size_t *) \
    CUSOLVER(X, Xgesvd, cusolverDnParams_t, signed char, signed char, int64_t, int64_t, cudaDataType, void *, int64_t, cudaDataType, void *, cudaDataType, void *, int64_t, cudaDataType, void *, int64_t, cudaDataType, void *, size_t, void *, size_t, int *) \
    CUSOLVER_TYPED(X, S, float, float, or, sy) \
    CUSOLVER_TYPED(X, D, double, double, or, sy) \
    CUSOLVER_TYPED(X, C, cuComplex, float, un, he) \
    CUSOLVER_TYPED(X, Z, cuDoubleComplex, double, un, he)

/* These came with CUDA 12.6, so they are opened apart. */
#define CUSOLVER_EIG_FUNCTIONS(X) \
    CUSOLVER(X, Xgeev_bufferSize, cusolverDnParams_t, cusolverEigMode_t, cusolverEigMode_t, int64_t, cudaDataType, const void *, int64_t, cudaDataType, const void *, cudaDataType, const void *, int64_t, cudaDataType, const void *, int64_t, cudaDataType, size_t *, size_t *) \
    CUSOLVER(X, Xgeev, cusolverDnParams_t, cusolverEigMode_t, cusolverEigMode_t, int64_t, cudaDataType, void *, int64_t, cudaDataType, void *, cudaDataType, void *, int64_t, cudaDataType, void *, int64_t, cudaDataType, void *, size_t, void *, size_t, int *)

#define CUFFT_FUNCTIONS(X) \
    X(cufftResult, cufftCreate, cufftCreate, (cufftHandle *)) \
    X(cufftResult, cufftDestroy, cufftDestroy, (cufftHandle)) \
    X(cufftResult, cufftSetAutoAllocation, cufftSetAutoAllocation, (cufftHandle, int)) \
    X(cufftResult, cufftSetWorkArea, cufftSetWorkArea, (cufftHandle, void *)) \
    X(cufftResult, cufftSetStream, cufftSetStream, (cufftHandle, CUstream)) \
    X(cufftResult, cufftXtMakePlanMany, cufftXtMakePlanMany, (cufftHandle, int, long long *, long long *, long long, long long, cudaDataType, long long *, long long, long long, cudaDataType, long long, size_t *, cudaDataType)) \
    X(cufftResult, cufftXtExec, cufftXtExec, (cufftHandle, void *, void *, int))
/* clang-format on */

#endif
