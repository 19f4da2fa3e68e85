#include "backend/cuda/driver.h"

#include <limits.h>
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
    CUDA_12_DRIVER_FUNCTIONS(LIBRARY_BIND)
    if (missing)
        return FAIL("the NVIDIA driver is too old: it lacks %s, and one for CUDA 12 is needed",
                    missing);
    return STATUS_OK;
}

static void *preload_nvrtc(void *unused) {
    Target any;
    compilers_choose_target(INT_MAX, driver.major, &any);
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

int driver_attribute(CUdevice handle, CUdevice_attribute which) {
    int value = 0;
    driver.cuDeviceGetAttribute(&value, which, handle);
    return value;
}

int driver_capability(CUdevice handle) {
    return 10 * driver_attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           driver_attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

const Nvrtc *driver_oldest_compiler(void) {
    const Nvrtc *oldest = NULL;
    for (int ordinal = 0; ordinal < driver.device_count; ordinal++) {
        CUdevice handle;
        Target target;
        if (driver.cuDeviceGet(&handle, ordinal) == CUDA_SUCCESS &&
            compilers_choose_target(driver_capability(handle), driver.major, &target) ==
                STATUS_OK &&
            (!oldest || target.compiler->major < oldest->major))
            oldest = target.compiler;
    }
    return oldest;
}

CUresult driver_create_stream(CUstream *stream) {
    return driver_null_on_failure(driver.cuStreamCreate(stream, CU_STREAM_NON_BLOCKING),
                                  (void **)stream);
}

/* These errors and the next leave the context unusable until the process ends. */
static bool is_failure_of_system(CUresult result) {
    return result == CUDA_ERROR_ECC_UNCORRECTABLE || result == CUDA_ERROR_NVLINK_UNCORRECTABLE ||
           result == CUDA_ERROR_MPS_CLIENT_TERMINATED || result == CUDA_ERROR_EXTERNAL_DEVICE;
}

static bool is_fault_of_kernel(CUresult result) {
    switch (result) {
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
        return true;
    default:
        return false;
    }
}

static Status fail_lost(const Device *device) {
    const Gpu *gpu = device->state;
    char blame[512] = "No kernel is at fault.";
    bool by_kernel = is_fault_of_kernel(gpu->fault);
    if (by_kernel)
        recent_launches_describe(&gpu->recent, blame, sizeof blame);
    driver_check(gpu->fault, by_kernel ? "a kernel faulted" : "the driver gave it up");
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

Status gpu_enter_to_launch(Device *device, HostThread *host) {
    Gpu *gpu = device->state;
    if (forked)
        return fail_after_fork();
    if (gpu->fault != CUDA_SUCCESS)
        return fail_lost(device);
    if (!gpu->context)
        TRY(retain_context(gpu));
    *host = (HostThread){.capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED};
    CUresult result = driver.cuCtxGetCurrent(&host->context);
    if (result == CUDA_SUCCESS && host->context != gpu->context)
        result = driver.cuCtxSetCurrent(gpu->context);
    return driver_check(result, "cannot switch to the GPU's context");
}

Status gpu_enter(Device *device, HostThread *host) {
    TRY(gpu_enter_to_launch(device, host));
    host->is_relaxed =
        driver.cuThreadExchangeStreamCaptureMode(&host->capture_mode) == CUDA_SUCCESS;
    return STATUS_OK;
}

Status gpu_leave(Device *device, HostThread host, CUresult result, const char *action) {
    Gpu *gpu = device->state;
    if (host.is_relaxed)
        driver.cuThreadExchangeStreamCaptureMode(&host.capture_mode);
    if (host.context != gpu->context)
        driver.cuCtxSetCurrent(host.context);
    if (!is_fault_of_kernel(result) && !is_failure_of_system(result))
        return driver_check(result, action);
    gpu->fault = result;
    return fail_lost(device);
}
