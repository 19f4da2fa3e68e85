/* cuBLAS, cuSOLVER and cuFFT: opening them, and the guard around every call into one. */
#ifndef GPUOPS_BACKEND_CUDA_LIBRARIES_H
#define GPUOPS_BACKEND_CUDA_LIBRARIES_H

#include "backend/algebra.h"
#include "backend/cuda/algebra_api.h"
#include "backend/library.h"

#include <pthread.h>

typedef struct {
    CUBLAS_FUNCTIONS(LIBRARY_MEMBER)
    CUBLASLT_FUNCTIONS(LIBRARY_MEMBER)
    CUSOLVER_FUNCTIONS(LIBRARY_MEMBER)
    CUSOLVER_EIG_FUNCTIONS(LIBRARY_MEMBER)
    CUFFT_FUNCTIONS(LIBRARY_MEMBER)
} Libraries;

/* Each library's functions are valid once it has been opened. */
extern Libraries libraries;

/* A device's; each is made when first needed, and kept. */
typedef struct {
    pthread_mutex_t lock;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    cusolverDnParams_t solver_settings;
    syevjInfo_t eigh_settings;
    gesvdjInfo_t svd_settings;
    struct cudnnContext *networks;
} Handles;

typedef Status LibraryWork(AlgebraCall *call, Handles *handles, void *problem);

/* Runs `work` in the device's context, with the handles to itself. */
Status libraries_run(AlgebraCall *call, LibraryWork *work, void *problem);

Status cublas_open(void);
Status cublaslt_open(void);
Status cusolver_open(void);
Status cusolver_eig_open(void);
Status cufft_open(void);

/* These open a library, and point its handle at the call's stream. */
Status cublas_ready(const AlgebraCall *call, Handles *handles);
Status cusolver_ready(const AlgebraCall *call, Handles *handles);

Status cublas_check(cublasStatus_t result);
Status cusolver_check(cusolverStatus_t result);
Status cufft_check(cufftResult result);

cudaDataType cuda_data_type(Element element);

/* Of the parts of a single or double element. */
static inline cudaDataType cuda_real_type(Element element) {
    return element_is_double(element) ? CUDA_R_64F : CUDA_R_32F;
}

/* The members of cuda_algebra that have files of their own. */
Status cuda_factor(AlgebraCall *call, Routine routine, Factoring *factoring);
Status cuda_transform(AlgebraCall *call, const Fourier *fourier, void *input, void *output);
Status cuda_plan_network(AlgebraCall *call, const char *description, size_t bytes,
                         const NetworkPlan **plan);
Status cuda_run_network(AlgebraCall *call, const NetworkPlan *plan, void *const *arrays);

/* Starts a product that has a bias, once cuBLAS is ready. */
Status cublaslt_multiply(const AlgebraCall *call, cublasHandle_t blas, const Product *product,
                         void *work, size_t work_bytes);

/* A line that says which cuDNN is in use, or why none is. */
void cudnn_describe(Text *out);

#endif
