#include "backend/cuda/cuda.h"

#include "backend/cuda/driver.h"
#include "backend/cuda/graph.h"
#include "backend/cuda/launch.h"
#include "backend/cuda/libraries.h"
#include "backend/cuda/nvrtc.h"
#include "backend/cuda/texture.h"
#include "backend/cuda/transfer.h"
#include "backend/launch_shape.h"

static Gpu gpus[MAX_DEVICES];

Status cuda_count_devices(int *count) {
    TRY(driver_start());
    *count = driver.device_count;
    return STATUS_OK;
}

static Status choose_compiler(const Gpu *gpu, Target *target) {
    TRY(compilers_choose_target(gpu->capability, driver.major, target));
    const Nvrtc *nvrtc = target->compiler;
    if (nvrtc->major > driver.major)
        return FAIL("NVRTC %d.%d is too new for the driver, which is for CUDA %d.%d: upgrade the "
                    "driver, or set CUDA_HOME to a CUDA %d toolkit",
                    nvrtc->major, nvrtc->minor, driver.major, driver.minor, driver.major);
    return STATUS_OK;
}

/* A GPU with no compiler can still run the kernels of a pack. This says why it has none. */
static Status check_compiler(const Gpu *gpu) {
    Target target;
    if (gpu->target.compiler)
        return STATUS_OK;
    TRY(choose_compiler(gpu, &target));
    return FAIL("NVRTC was not there when the GPU was opened");
}

/* The driver too must be for CUDA 12.1 or later. */
static size_t parameter_bytes(const Gpu *gpu) {
    if (gpu->capability < 70 || (driver.major == 12 && driver.minor == 0))
        return OLD_PARAMETER_BYTES;
    return gpu->target.compiler ? target_parameter_bytes(gpu->target) : MAX_PARAMETER_BYTES;
}

static double memory_bandwidth(const Gpu *gpu) {
    double transfers = 2e3 * driver_attribute(gpu->handle, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
    double bandwidth =
        transfers * driver_attribute(gpu->handle, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
    return bandwidth > 0 ? bandwidth : 200e9; /* integrated GPUs report no memory clock */
}

static Status cuda_open(Device *device) {
    TRY(driver_start());
    if (device->ordinal >= driver.device_count)
        return FAIL("the NVIDIA driver finds %d GPU%s, numbered from 0", driver.device_count,
                    driver.device_count == 1 ? "" : "s");
    Gpu *gpu = device->state = &gpus[device->index];
    TRY(driver_check(driver.cuDeviceGet(&gpu->handle, device->ordinal), "cannot open the GPU"));
    gpu->capability = driver_capability(gpu->handle);
    gpu->max_shared_bytes =
        driver_attribute(gpu->handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    if (choose_compiler(gpu, &gpu->target) != STATUS_OK)
        gpu->target.compiler = NULL;
    pthread_mutex_init(&gpu->capturing, NULL);
    device->limits = (Limits){
        .skeletons = SKELETONS_SIMT,
        .capability = gpu->capability,
        .pitch_bytes = DEVICE_ALIGNMENT,
        .processors = driver_attribute(gpu->handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .cache_bytes = (size_t)driver_attribute(gpu->handle, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
        .parameter_bytes = parameter_bytes(gpu),
        .bytes_per_second = memory_bandwidth(gpu),
        .launch_seconds = 4e-6,
        .compile_seconds = 0.1,
    };
    return driver_check(driver.cuDeviceTotalMem(&device->limits.memory_bytes, gpu->handle),
                        "cannot open the GPU");
}

static void cuda_describe(Device *device, Text *out) {
    const Gpu *gpu = device->state;
    char model[128] = "unknown";
    if (driver_start() == STATUS_OK)
        driver.cuDeviceGetName(model, sizeof model, gpu->handle);
    text_printf(out, "model: %s\ncompute capability: %d.%d\n", model, gpu->capability / 10,
                gpu->capability % 10);
    text_printf(out, "multiprocessors: %d\nmemory: %zu MiB\ndriver: CUDA %d.%d\n",
                device->limits.processors, device->limits.memory_bytes >> 20, driver.major,
                driver.minor);
    if (check_compiler(gpu) == STATUS_OK)
        nvrtc_describe(gpu->target, out);
    else
        text_printf(out, "compiler: %s\n", status_message());
    cudnn_describe(out);
}

static Status cuda_allocate(Device *device, size_t bytes, void **address) {
    HostThread host;
    CUdeviceptr pointer = 0;
    TRY(gpu_enter(device, &host));
    CUresult result = bytes > device->limits.memory_bytes
                          ? CUDA_ERROR_OUT_OF_MEMORY
                          : driver.cuMemAlloc(&pointer, bytes ? bytes : 1);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers */
    *address = result == CUDA_SUCCESS ? (void *)pointer : NULL;
    return gpu_leave(device, host, result == CUDA_ERROR_OUT_OF_MEMORY ? CUDA_SUCCESS : result,
                     "cannot allocate on the GPU");
}

/* The driver itself waits for work that may use the memory. A fault that shows here is remembered,
 * and reported by the next call. */
static void cuda_release(Device *device, void *address, size_t bytes) {
    (void)bytes;
    HostThread host;
    if (gpu_enter(device, &host) == STATUS_OK)
        gpu_leave(device, host, driver.cuMemFree((CUdeviceptr)address), "cannot free GPU memory");
}

static Status cuda_allocate_mapped(Device *device, size_t bytes, void **address) {
    unsigned flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
    RETURN_IN_CONTEXT(device, driver.cuMemHostAlloc(address, bytes, flags),
                      "cannot allocate mapped host memory");
}

static Status cuda_check_address(Device *device, const void *address) {
    HostThread host;
    CUdeviceptr reachable = 0;
    TRY(gpu_enter(device, &host));
    CUresult result = driver.cuPointerGetAttribute(&reachable, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                                   (CUdeviceptr)address);
    Status status = gpu_leave(device, host, result, "cannot look up an address");
    if (result == CUDA_ERROR_INVALID_VALUE)
        return FAIL("the address %p is not in memory that %s can reach", address, device->name);
    return status;
}

static Status cuda_copy(Device *device, StreamHandle stream, void *to, const void *from,
                        size_t bytes) {
    RETURN_IN_CONTEXT(device,
                      driver.cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream),
                      "cannot copy on the GPU");
}

/* Where the cards cannot reach each other, the driver takes the copy through the host. */
static Status cuda_copy_from_peer(Device *device, StreamHandle stream, void *to, Device *peer,
                                  const void *from, size_t bytes) {
    Gpu *gpu = device->state;
    HostThread host;
    CUcontext source = ((Gpu *)peer->state)->context;
    TRY(gpu_enter(device, &host));
    if (!atomic_exchange(&gpu->has_asked_for_peer[peer->index], true))
        driver.cuCtxEnablePeerAccess(source, 0);
    CUresult result = driver.cuMemcpyPeerAsync((CUdeviceptr)to, gpu->context, (CUdeviceptr)from,
                                               source, bytes, stream);
    return gpu_leave(device, host, result, "cannot copy between GPUs");
}

static Status cuda_zero(Device *device, StreamHandle stream, void *to, size_t bytes) {
    RETURN_IN_CONTEXT(device, driver.cuMemsetD8Async((CUdeviceptr)to, 0, bytes, stream),
                      "cannot clear GPU memory");
}

static Status cuda_stream_create(Device *device, StreamHandle *stream) {
    RETURN_IN_CONTEXT(device, driver_create_stream((CUstream *)stream), "cannot create a stream");
}

static Status cuda_stream_synchronize(Device *device, StreamHandle stream) {
    HostThread host;
    TRY(gpu_enter(device, &host));
    TRY(gpu_leave(device, host, driver.cuStreamSynchronize(stream), "cannot wait for the GPU"));
    recent_launches_clear(&((Gpu *)device->state)->recent, stream);
    return STATUS_OK;
}

static Status cuda_stream_wait(Device *device, StreamHandle stream, EventHandle event) {
    RETURN_IN_CONTEXT(device, driver.cuStreamWaitEvent(stream, event, 0),
                      "cannot wait for an event");
}

static Status cuda_event_create(Device *device, EventHandle *event) {
    RETURN_IN_CONTEXT(device,
                      driver_null_on_failure(
                          driver.cuEventCreate((CUevent *)event, CU_EVENT_DISABLE_TIMING), event),
                      "cannot create an event");
}

static Status cuda_event_record(Device *device, EventHandle event, StreamHandle stream) {
    RETURN_IN_CONTEXT(device, driver.cuEventRecord(event, stream), "cannot record an event");
}

static Status cuda_event_synchronize(Device *device, EventHandle event) {
    RETURN_IN_CONTEXT(device, driver.cuEventSynchronize(event), "cannot wait for an event");
}

static CUresult query_event(EventHandle event, bool *is_done) {
    CUresult result = driver.cuEventQuery(event);
    *is_done = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result;
}

static Status cuda_event_query(Device *device, EventHandle event, bool *is_done) {
    RETURN_IN_CONTEXT(device, query_event(event, is_done), "cannot ask about an event");
}

static void cuda_event_destroy(Device *device, EventHandle event) {
    HostThread host;
    if (gpu_enter(device, &host) == STATUS_OK)
        gpu_leave(device, host, driver.cuEventDestroy(event), "cannot destroy an event");
}

static Status cuda_identify_compiler(Device *device, Text *out) {
    const Gpu *gpu = device->state;
    TRY(check_compiler(gpu));
    return nvrtc_identify(gpu->target, out);
}

static bool cuda_provides_header(const Device *device, const char *name) {
    const Gpu *gpu = device->state;
    return gpu->target.compiler && nvrtc_provides_header(gpu->target, name);
}

static Status cuda_compile(Device *device, const Source *source, Text *binary, Text *log) {
    const Gpu *gpu = device->state;
    TRY(driver_start()); /* refuses in a forked child */
    TRY(check_compiler(gpu));
    return nvrtc_compile(gpu->target, source, binary, log);
}

const Backend cuda_backend = {
    .name = "cuda",
    .algebra = &cuda_algebra,
    .open = cuda_open,
    .describe = cuda_describe,
    .is_lost = gpu_is_lost,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .allocate_mapped = cuda_allocate_mapped,
    .check_address = cuda_check_address,
    .upload = cuda_upload,
    .download = cuda_download,
    .copy = cuda_copy,
    .copy_from_peer = cuda_copy_from_peer,
    .zero = cuda_zero,
    .texture_create = cuda_texture_create,
    .texture_destroy = cuda_texture_destroy,
    .stream_create = cuda_stream_create,
    .stream_synchronize = cuda_stream_synchronize,
    .stream_wait = cuda_stream_wait,
    .event_create = cuda_event_create,
    .event_record = cuda_event_record,
    .event_synchronize = cuda_event_synchronize,
    .event_query = cuda_event_query,
    .event_destroy = cuda_event_destroy,
    .graph_create = cuda_graph_create,
    .graph_patch = cuda_graph_patch,
    .graph_launch = cuda_graph_launch,
    .graph_destroy = cuda_graph_destroy,
    .identify_compiler = cuda_identify_compiler,
    .provides_header = cuda_provides_header,
    .compile = cuda_compile,
    .load = cuda_load,
    .find_function = cuda_find_function,
    .launch = cuda_launch,
    .inspector = &cuda_inspector,
};
