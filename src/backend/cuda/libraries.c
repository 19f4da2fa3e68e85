#include "backend/cuda/libraries.h"

#include "backend/cuda/driver.h"

Libraries libraries;

static Handles device_handles[MAX_DEVICES];

/* Defines open_<name>. `lag` is how far the library's major version is behind its toolkit's. */
#define DEFINE_OPENER(name, lag, FUNCTIONS)                                                        \
    static Status open_##name(void) {                                                              \
        Libraries *table = &libraries;                                                             \
        const char *missing = NULL;                                                                \
        void *library;                                                                             \
        TRY(nvrtc_open_sibling("lib" #name, lag, &library));                                       \
        FUNCTIONS(LIBRARY_BIND)                                                                    \
        return missing ? FAIL("the lib" #name " that was found lacks %s", missing) : STATUS_OK;    \
    }

DEFINE_OPENER(cublas, 0, CUBLAS_FUNCTIONS)
DEFINE_OPENER(cusolver, 1, CUSOLVER_FUNCTIONS)
DEFINE_OPENER(cufft, 1, CUFFT_FUNCTIONS)

static void make_locks(void) {
    for (int index = 0; index < MAX_DEVICES; index++)
        pthread_mutex_init(&device_handles[index].lock, NULL);
}

Status libraries_run(AlgebraCall *call, LibraryWork *work, void *problem) {
    static pthread_once_t made = PTHREAD_ONCE_INIT;
    Handles *handles = &device_handles[call->device->index];
    Gpu *gpu = call->device->state;
    CUcontext host;
    TRY(gpu_enter(call->device, &host));
    pthread_once(&made, make_locks);
    pthread_mutex_lock(&handles->lock);
    Status status = work(call, handles, problem);
    pthread_mutex_unlock(&handles->lock);
    /* The libraries hide a kernel's fault behind errors of their own. */
    CUresult result = status == STATUS_ERROR ? driver.cuStreamSynchronize(call->stream) : 0;
    if (status == STATUS_OK)
        suspects_note(&gpu->suspects, NULL, "a CUDA library's", false);
    TRY(gpu_leave(call->device, host, result, "a CUDA library failed"));
    return status;
}

Status cublas_ready(const AlgebraCall *call, Handles *handles) {
    static atomic_bool is_open;
    TRY(library_open_once(&is_open, open_cublas));
    if (!handles->blas) {
        cublasHandle_t made;
        TRY(cublas_check(libraries.cublasCreate(&made)));
        handles->blas = made;
        TRY(cublas_check(
            libraries.cublasSetMathMode(made, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)));
    }
    return cublas_check(libraries.cublasSetStream(handles->blas, call->stream));
}

Status cusolver_ready(const AlgebraCall *call, Handles *handles) {
    static atomic_bool is_open;
    TRY(library_open_once(&is_open, open_cusolver));
    if (!handles->solver) {
        cusolverDnHandle_t made;
        TRY(cusolver_check(libraries.cusolverDnCreate(&made)));
        handles->solver = made;
    }
    if (!handles->eigh_settings)
        TRY(cusolver_check(libraries.cusolverDnCreateSyevjInfo(&handles->eigh_settings)));
    if (!handles->svd_settings)
        TRY(cusolver_check(libraries.cusolverDnCreateGesvdjInfo(&handles->svd_settings)));
    return cusolver_check(libraries.cusolverDnSetStream(handles->solver, call->stream));
}

Status cufft_ready(void) {
    static atomic_bool is_open;
    return library_open_once(&is_open, open_cufft);
}

static Status fail_for_memory(const char *library) {
    return FAIL("out of memory on the GPU for %s's own use: gpu.memory.trim() may make room",
                library);
}

Status cublas_check(cublasStatus_t result) {
    if (result == CUBLAS_STATUS_ALLOC_FAILED)
        return fail_for_memory("cuBLAS");
    return result ? FAIL("cuBLAS failed: %s", libraries.cublasGetStatusString(result)) : STATUS_OK;
}

Status cusolver_check(cusolverStatus_t result) {
    if (result == CUSOLVER_STATUS_ALLOC_FAILED)
        return fail_for_memory("cuSOLVER");
    return result ? FAIL("cuSOLVER failed with status %u", result) : STATUS_OK;
}

Status cufft_check(cufftResult result) {
    if (result == CUFFT_ALLOC_FAILED)
        return fail_for_memory("cuFFT");
    if (result == CUFFT_INVALID_SIZE)
        return FAIL("cuFFT takes no transform of this size");
    return result ? FAIL("cuFFT failed with status %u", result) : STATUS_OK;
}

cudaDataType cuda_data_type(Element element) {
    static const cudaDataType types[] = {
        [ELEMENT_FLOAT32] = CUDA_R_32F,   [ELEMENT_FLOAT64] = CUDA_R_64F,
        [ELEMENT_COMPLEX64] = CUDA_C_32F, [ELEMENT_COMPLEX128] = CUDA_C_64F,
        [ELEMENT_FLOAT16] = CUDA_R_16F,   [ELEMENT_BFLOAT16] = CUDA_R_16BF,
    };
    return types[element];
}
