#include "backend/cuda/libraries.h"

#include "backend/cuda/driver.h"
#include "backend/cuda/toolkit.h"
#include "backend/stack.h"

#include <stdio.h>

Libraries libraries;

static Handles device_handles[MAX_DEVICES];

/* `lag` is how far the library's major version is behind its toolkit's. */
static Status load(const char *name, int lag, void **library) {
    const Nvrtc *nvrtc = driver_oldest_compiler();
    int major = nvrtc ? nvrtc->major : driver.major, minor = nvrtc ? nvrtc->minor : driver.minor;
    char advice[128];
    snprintf(advice, sizeof advice,
             "install the package %s-%d-%d, or set CUDA_HOME to a toolkit that has it", name, major,
             minor);
    LibrarySearch search = {name, major - lag, NVRTC_OLDEST_MAJOR - lag, .advice = advice};
    return toolkit_open_library(&search, library);
}

LIBRARY_DEFINE_OPENER(cublas_open, libraries, "libcublas", load("libcublas", 0, &library),
                      CUBLAS_FUNCTIONS(LIBRARY_BIND))
LIBRARY_DEFINE_OPENER(cublaslt_open, libraries, "libcublasLt", load("libcublasLt", 0, &library),
                      CUBLASLT_FUNCTIONS(LIBRARY_BIND))
LIBRARY_DEFINE_OPENER(cusolver_open, libraries, "libcusolver", load("libcusolver", 1, &library),
                      CUSOLVER_FUNCTIONS(LIBRARY_BIND))
LIBRARY_DEFINE_OPENER(cusolver_eig_open, libraries, "libcusolver, older than CUDA 12.6's,",
                      load("libcusolver", 1, &library), CUSOLVER_EIG_FUNCTIONS(LIBRARY_BIND))
LIBRARY_DEFINE_OPENER(cufft_open, libraries, "libcufft", load("libcufft", 1, &library),
                      CUFFT_FUNCTIONS(LIBRARY_BIND))

static void make_locks(void) {
    for (int index = 0; index < MAX_DEVICES; index++)
        pthread_mutex_init(&device_handles[index].lock, NULL);
}

typedef struct {
    LibraryWork *work;
    AlgebraCall *call;
    Handles *handles;
    void *problem;
} LibraryCall;

static Status call_library(void *given) {
    const LibraryCall *request = given;
    return request->work(request->call, request->handles, request->problem);
}

Status libraries_run(AlgebraCall *call, LibraryWork *work, void *problem) {
    static pthread_once_t made = PTHREAD_ONCE_INIT;
    Handles *handles = &device_handles[call->device->index];
    Gpu *gpu = call->device->state;
    HostThread host;
    TRY(gpu_enter(call->device, &host));
    pthread_once(&made, make_locks);
    pthread_mutex_lock(&handles->lock);
    Status status =
        stack_call_with_room(call_library, &(LibraryCall){work, call, handles, problem});
    pthread_mutex_unlock(&handles->lock);
    /* The libraries hide a kernel's fault behind errors of their own. */
    CUresult result = status == STATUS_ERROR ? driver.cuStreamSynchronize(call->stream) : 0;
    if (status == STATUS_OK)
        recent_launches_note(&gpu->recent, NULL, "a CUDA library's", false);
    TRY(gpu_leave(call->device, host, result, "a CUDA library failed"));
    return status;
}

Status cublas_ready(const AlgebraCall *call, Handles *handles) {
    TRY(cublas_open());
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
    TRY(cusolver_open());
    if (!handles->solver) {
        cusolverDnHandle_t made;
        TRY(cusolver_check(libraries.cusolverDnCreate(&made)));
        handles->solver = made;
    }
    if (!handles->solver_settings)
        TRY(cusolver_check(libraries.cusolverDnCreateParams(&handles->solver_settings)));
    if (!handles->eigh_settings)
        TRY(cusolver_check(libraries.cusolverDnCreateSyevjInfo(&handles->eigh_settings)));
    if (!handles->svd_settings)
        TRY(cusolver_check(libraries.cusolverDnCreateGesvdjInfo(&handles->svd_settings)));
    return cusolver_check(libraries.cusolverDnSetStream(handles->solver, call->stream));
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
