#include "backend/cuda/driver.h"

#include <pthread.h>
#include <stdio.h>

Driver driver;

static char start_failure[512];
static bool forked;

static void note_fork(void) {
    forked = true;
}

static Status fail_after_fork(void) {
    return FAIL("the GPU cannot be used in a child made by fork after its parent started CUDA: "
                "fork first, start a new program, or use the cpu device");
}

Status driver_check(CUresult result, const char *action) {
    if (result == CUDA_SUCCESS)
        return STATUS_OK;
    const char *name = NULL, *words = NULL;
    driver.cuGetErrorName(result, &name);
    driver.cuGetErrorString(result, &words);
    if (!name || !words)
        return FAIL("%s: CUDA error %u", action, result);
    return FAIL("%s: %s (%s)", action, words, name);
}

static Status bind_driver(Driver *table) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return FAIL("no NVIDIA driver was found on the loader's path (%s)", dlerror());
    const char *missing = NULL;
    DRIVER_FUNCTIONS(LIBRARY_BIND)
    if (missing)
        return FAIL("the NVIDIA driver is too old: it lacks %s, and one for CUDA 12 is needed",
                    missing);
    return STATUS_OK;
}

static void *preload_nvrtc(void *unused) {
    nvrtc_start(driver.major);
    return unused;
}

/* cuInit mostly waits for the kernel's driver, which leaves time to read NVRTC from disk. */
static CUresult initialise_beside_nvrtc(void) {
    pthread_t loader;
    bool loading = pthread_create(&loader, NULL, preload_nvrtc, NULL) == 0;
    CUresult result = driver.cuInit(0);
    if (loading)
        pthread_join(loader, NULL);
    return result;
}

static Status try_start(void) {
    static const char action[] = "the NVIDIA driver cannot start";
    int version = 0;
    TRY(bind_driver(&driver));
    TRY(driver_check(driver.cuDriverGetVersion(&version), action));
    driver.major = version / 1000;
    driver.minor = version % 1000 / 10;
    TRY(driver_check(initialise_beside_nvrtc(), action));
    pthread_atfork(NULL, NULL, note_fork);
    TRY(driver_check(driver.cuDeviceGetCount(&driver.device_count), action));
    return driver.device_count > 0 ? STATUS_OK : FAIL("the NVIDIA driver finds no GPU");
}

static void start_once(void) {
    if (try_start() != STATUS_OK)
        snprintf(start_failure, sizeof start_failure, "%s", status_message());
}

Status driver_start(void) {
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_once);
    if (start_failure[0])
        return FAIL("%s", start_failure);
    return forked ? fail_after_fork() : STATUS_OK;
}

static bool poisons_context(CUresult result) {
    switch (result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
        return true;
    default:
        return false;
    }
}

static Status fail_lost(const Device *device) {
    const Gpu *gpu = device->state;
    char blame[512];
    suspects_describe(&gpu->suspects, blame, sizeof blame);
    driver_check(gpu->fault, "a kernel faulted");
    return FAIL("%s is lost until the process ends, with its arrays: %s. %s", device->name,
                status_message(), blame);
}

/* Two threads may both retain the primary context, which is never released anyway. */
static Status retain_context(Gpu *gpu) {
    CUcontext context;
    TRY(driver_check(driver.cuDevicePrimaryCtxRetain(&context, gpu->handle),
                     "cannot make a context on the GPU"));
    gpu->context = context;
    return STATUS_OK;
}

bool gpu_is_lost(const Device *device) {
    const Gpu *gpu = device->state;
    return forked || gpu->fault != CUDA_SUCCESS;
}

Status gpu_enter(Device *device, CUcontext *host_context) {
    Gpu *gpu = device->state;
    if (forked)
        return fail_after_fork();
    if (gpu->fault != CUDA_SUCCESS)
        return fail_lost(device);
    if (!gpu->context)
        TRY(retain_context(gpu));
    CUresult result = driver.cuCtxGetCurrent(host_context);
    if (result == CUDA_SUCCESS && *host_context != gpu->context)
        result = driver.cuCtxSetCurrent(gpu->context);
    return driver_check(result, "cannot switch to the GPU's context");
}

Status gpu_leave(Device *device, CUcontext host_context, CUresult result, const char *action) {
    Gpu *gpu = device->state;
    if (host_context != gpu->context)
        driver.cuCtxSetCurrent(host_context);
    if (!poisons_context(result))
        return driver_check(result, action);
    gpu->fault = result;
    return fail_lost(device);
}
