/* cuBLAS, cuSOLVER and cuFFT: opening them, and the guard around every call into one. */
#ifndef GPUOPS_BACKEND_CUDA_LIBRARIES_H
#define GPUOPS_BACKEND_CUDA_LIBRARIES_H

#include "backend/algebra.h"
#include "backend/cuda/algebra_api.h"
#include "backend/library.h"

#include <pthread.h>

typedef struct {
    CUBLAS_FUNCTIONS(LIBRARY_MEMBER)
    CUSOLVER_FUNCTIONS(LIBRARY_MEMBER)
    CUFFT_FUNCTIONS(LIBRARY_MEMBER)
} Libraries;

/* Each library's functions are valid once it has been readied. */
extern Libraries libraries;

/* A device's; each is made when first needed, and kept. */
typedef struct {
    pthread_mutex_t lock;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    syevjInfo_t eigh_settings;
    gesvdjInfo_t svd_settings;
} Handles;

typedef Status LibraryWork(AlgebraCall *call, Handles *handles, void *problem);

/* Runs `work` in the device's context, with the handles to itself. */
Status libraries_run(AlgebraCall *call, LibraryWork *work, void *problem);

/* These open a library and, where it has a handle, point that at the call's stream. */
Status cublas_ready(const AlgebraCall *call, Handles *handles);
Status cusolver_ready(const AlgebraCall *call, Handles *handles);
Status cufft_ready(void);

Status cublas_check(cublasStatus_t result);
Status cusolver_check(cusolverStatus_t result);
Status cufft_check(cufftResult result);

cudaDataType cuda_data_type(Element element);

/* The members of cuda_algebra that have files of their own. */
Status cuda_factor(AlgebraCall *call, Routine routine, Factoring *factoring);
Status cuda_transform(AlgebraCall *call, const Fourier *fourier, void *input, void *output);

#endif
