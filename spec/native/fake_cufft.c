/* Stands in for cuFFT. It transforms nothing, and prints the length of each plan that it makes or
 * destroys. Like cuFFT, it takes a plan's tables from the driver. */
#include "backend/cuda/algebra_api.h"

#include <dlfcn.h>
#include <stdio.h>

enum { INVALID_PLAN = 1, MOST_PLANS = 1000 };

static struct {
    long long length;
    CUdeviceptr tables; /* 0 unless the plan is alive */
} plans[MOST_PLANS];
static int plan_count;

#define DECLARE(result, name, symbol, parameters) result symbol parameters;
CUFFT_FUNCTIONS(DECLARE)

static void *driver_function(const char *symbol) {
    return dlsym(dlopen("libcuda.so.1", RTLD_LAZY), symbol);
}

static cufftResult check_alive(cufftHandle plan) {
    return plans[plan].tables ? 0 : INVALID_PLAN;
}

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
cufftResult cufftCreate(cufftHandle *plan) {
    CUresult (*allocate)(CUdeviceptr *, size_t) = driver_function("cuMemAlloc_v2");
    *plan = plan_count++;
    return *plan < MOST_PLANS ? allocate(&plans[*plan].tables, 1) : CUFFT_ALLOC_FAILED;
}

cufftResult cufftDestroy(cufftHandle plan) {
    CUresult (*release)(CUdeviceptr) = driver_function("cuMemFree_v2");
    printf("%s %lld\n", release(plans[plan].tables) ? "leaked" : "destroyed", plans[plan].length);
    plans[plan].tables = 0;
    return 0;
}

cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long *lengths, long long *in_shape,
                                long long in_stride, long long in_distance, cudaDataType in_type,
                                long long *out_shape, long long out_stride, long long out_distance,
                                cudaDataType out_type, long long batch, size_t *work_bytes,
                                cudaDataType type) {
    printf("made %lld\n", plans[plan].length = lengths[0]);
    *work_bytes = 0;
    return check_alive(plan);
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates) {
    return check_alive(plan);
}

cufftResult cufftSetWorkArea(cufftHandle plan, void *work) {
    return check_alive(plan);
}

cufftResult cufftSetStream(cufftHandle plan, CUstream stream) {
    return check_alive(plan);
}

cufftResult cufftXtExec(cufftHandle plan, void *input, void *output, int direction) {
    return check_alive(plan);
}
/* NOLINTEND(misc-unused-parameters) */
