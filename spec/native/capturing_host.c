/* A host that captures a stream of its own on the first GPU, in CUDA's default mode, which is the
 * strictest. These are Lua functions after the manner of host.c: each gives back its argument if it
 * succeeds. */
#include "backend/cuda/api.h"
#include "backend/library.h"

enum { GLOBAL_MODE = 0 };

static struct { DRIVER_FUNCTIONS(LIBRARY_MEMBER) } driver;
static CUstream stream;

int begin_capture(void *state) {
    (void)state;
    __typeof__(driver) *table = &driver;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    const char *missing = NULL;
    DRIVER_FUNCTIONS(LIBRARY_BIND)
    CUcontext context;
    return !missing && driver.cuInit(0) == CUDA_SUCCESS &&
           driver.cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS &&
           driver.cuCtxSetCurrent(context) == CUDA_SUCCESS &&
           driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS &&
           driver.cuStreamBeginCapture(stream, GLOBAL_MODE) == CUDA_SUCCESS;
}

int end_capture(void *state) {
    (void)state;
    CUgraph graph;
    return driver.cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS;
}
