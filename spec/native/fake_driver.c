/* Stands in for libcuda, to show what gpuops does with drivers and faults that no test machine has.
 * It keeps memory on the host, runs no kernel, and refuses work outside its context.
 *
 * FAKE_VERSION    its version (13000)
 * FAKE_GPUS       how many GPUs it has (1)
 * FAKE_CAPABILITY their compute capability (90), and FAKE_LAST_CAPABILITY that of the last one
 * FAKE_FAULT      the number of the launch that faults, with the error FAKE_ERROR (700)
 * FAKE_REFUSE     the number of the stream or event that it has no room to make
 * FAKE_ANSWER     each byte of every result that a kernel would have left for the host (0)
 * FAKE_TRACE      prints what it is asked to load and look up
 * FAKE_GRAPHS     prints what is done to graphs
 * FAKE_PEERS      prints what passes between GPUs */
#include "backend/cuda/api.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_CONTEXT = 201, INVALID_HANDLE = 400, NOT_IN_CAPTURE = 900, CAPTURE_ENDED = 901 };
enum { GLOBAL_MODE = 0, MOST_GPUS = 8, MOST_HANDLES = 4096 };

/* A GPU's context is the start of its row, and its streams and events lie further along. */
static char primaries[MOST_GPUS][MOST_HANDLES], hosts, handle;
static _Thread_local CUcontext current;
static int launches, handles_made;
static char garbage; /* its address is what a refusal leaves in a handle */

/* The host captures in the global mode, and gpuops in the relaxed one. */
static bool host_captures, host_capture_is_spoiled, gpuops_captures;
static _Thread_local CUstreamCaptureMode thread_mode = GLOBAL_MODE;

#define DECLARE(result, name, symbol, parameters) result symbol parameters;
DRIVER_FUNCTIONS(DECLARE)

#define ALWAYS(symbol, parameters, ...)                                                            \
    CUresult symbol parameters {                                                                   \
        __VA_ARGS__;                                                                               \
        return CUDA_SUCCESS;                                                                       \
    }
#define IN_CONTEXT(symbol, parameters, ...)                                                        \
    ALWAYS(symbol, parameters, if (gpu_of(current) < 0) return INVALID_CONTEXT; __VA_ARGS__)
/* A call that a capture in the global mode forbids to every thread that has not relaxed. */
#define UNSAFE_IN_CAPTURE(symbol, parameters, ...)                                                 \
    IN_CONTEXT(symbol, parameters,                                                                 \
               if (thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED &&                                \
                   spoil_host_capture()) return NOT_IN_CAPTURE;                                    \
               __VA_ARGS__)

static bool spoil_host_capture(void) {
    host_capture_is_spoiled |= host_captures;
    return host_captures;
}

static void trace_graph(const char *action) {
    if (getenv("FAKE_GRAPHS"))
        printf("%s\n", action);
}

static CUresult end_capture(void) {
    if (gpuops_captures) {
        gpuops_captures = false;
        return CUDA_SUCCESS;
    }
    host_captures = false;
    return host_capture_is_spoiled ? CAPTURE_ENDED : CUDA_SUCCESS;
}

static int setting(const char *name, int otherwise) {
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : otherwise;
}

static CUresult make_handle(void **made) {
    bool refuses = ++handles_made == setting("FAKE_REFUSE", 0);
    *made = refuses ? &garbage : (char *)current + handles_made % MOST_HANDLES;
    return refuses ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

static int device_attribute(CUdevice_attribute which, CUdevice device) {
    int capability = setting("FAKE_CAPABILITY", 90);
    if (device == setting("FAKE_GPUS", 1) - 1)
        capability = setting("FAKE_LAST_CAPABILITY", capability);
    switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return capability % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return 4;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return 96 << 10;
    default:
        return 0;
    }
}

static int gpu_of(const void *object) {
    for (int gpu = 0; gpu < MOST_GPUS; gpu++)
        if ((uintptr_t)object - (uintptr_t)primaries[gpu] < MOST_HANDLES)
            return gpu;
    return -1;
}

static void trace_peer(const char *action, const void *peer) {
    if (setting("FAKE_PEERS", 0) && gpu_of(peer) != gpu_of(current))
        printf("%d %s %d\n", gpu_of(current), action, gpu_of(peer));
}

static void trace_load(const void *image) {
    if (setting("FAKE_TRACE", 0))
        printf("loaded %s\n", memcmp(image, "\177ELF", 4) == 0 ? "CUBIN" : "PTX");
}

/* NOLINTBEGIN(misc-unused-parameters, performance-no-int-to-ptr) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* clang-format off */
ALWAYS(cuInit, (unsigned flags), )
ALWAYS(cuDriverGetVersion, (int *version), *version = setting("FAKE_VERSION", 13000))
ALWAYS(cuGetErrorName, (CUresult result, const char **name), *name = "FAKE_ERROR")
ALWAYS(cuGetErrorString, (CUresult result, const char **words),
       *words = result == INVALID_CONTEXT            ? "wrong context"
                : result == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "illegal address")
ALWAYS(cuDeviceGetCount, (int *count), *count = setting("FAKE_GPUS", 1))
ALWAYS(cuDeviceGetPCIBusId, (char *id, int room, CUdevice device), snprintf(id, room, "%d", device))
ALWAYS(cuDeviceGet, (CUdevice *device, int ordinal), *device = ordinal)
ALWAYS(cuDeviceGetName, (char *name, int room, CUdevice device), snprintf(name, room, "Fake GPU"))
ALWAYS(cuDeviceGetAttribute, (int *value, CUdevice_attribute which, CUdevice device),
       *value = device_attribute(which, device))
ALWAYS(cuDeviceTotalMem_v2, (size_t *bytes, CUdevice device), *bytes = 1 << 30)
ALWAYS(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device),
       *context = (CUcontext)primaries[device])
ALWAYS(cuCtxGetCurrent, (CUcontext *context), *context = current)
ALWAYS(cuCtxSetCurrent, (CUcontext context), current = context)
ALWAYS(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *mode),
       CUstreamCaptureMode given = *mode; *mode = thread_mode; thread_mode = given)
IN_CONTEXT(cuCtxSynchronize, (void), if (spoil_host_capture()) return NOT_IN_CAPTURE)
UNSAFE_IN_CAPTURE(cuMemAlloc_v2, (CUdeviceptr *address, size_t bytes),
           *address = (CUdeviceptr)aligned_alloc(256, (bytes + 255) / 256 * 256))
UNSAFE_IN_CAPTURE(cuMemFree_v2, (CUdeviceptr address), free((void *)address))
UNSAFE_IN_CAPTURE(cuMemHostAlloc, (void **address, size_t bytes, unsigned flags),
           *address = memset(aligned_alloc(256, (bytes + 255) / 256 * 256),
                             setting("FAKE_ANSWER", 0), bytes))
IN_CONTEXT(cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t bytes, CUstream stream),
           memcpy((void *)to, from, bytes))
IN_CONTEXT(cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t bytes, CUstream stream),
           memcpy(to, (void *)from, bytes))
IN_CONTEXT(cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream),
           memcpy((void *)to, (void *)from, bytes))
IN_CONTEXT(cuCtxEnablePeerAccess, (CUcontext peer, unsigned flags), trace_peer("reaches", peer))
IN_CONTEXT(cuMemcpyPeerAsync,
           (CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source, size_t bytes,
            CUstream stream),
           if (gpu_of(stream) != gpu_of(target)) return INVALID_HANDLE;
           trace_peer("copies from", source); memcpy((void *)to, (void *)from, bytes))
IN_CONTEXT(cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream),
           memset((void *)to, value, bytes))
IN_CONTEXT(cuArray3DCreate_v2, (CUarray * array, const CUDA_ARRAY3D_DESCRIPTOR *shape),
           return make_handle((void **)array))
IN_CONTEXT(cuArrayDestroy, (CUarray array), )
IN_CONTEXT(cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *copy, CUstream stream), )
IN_CONTEXT(cuTexObjectCreate,
           (CUtexObject * texture, const CUDA_RESOURCE_DESC *resource,
            const CUDA_TEXTURE_DESC *reading, const CUDA_RESOURCE_VIEW_DESC *view),
           *texture = 1)
IN_CONTEXT(cuTexObjectDestroy, (CUtexObject texture), )
IN_CONTEXT(cuStreamCreate, (CUstream *stream, unsigned flags), return make_handle((void **)stream))
UNSAFE_IN_CAPTURE(cuStreamSynchronize, (CUstream stream),
           if (launches >= setting("FAKE_FAULT", INT_MAX))
               return setting("FAKE_ERROR", CUDA_ERROR_ILLEGAL_ADDRESS))
IN_CONTEXT(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
           trace_peer("waits for", event))
IN_CONTEXT(cuEventCreate, (CUevent *event, unsigned flags), return make_handle((void **)event))
IN_CONTEXT(cuEventRecord, (CUevent event, CUstream stream),
           if ((void *)stream == &garbage || (void *)event == &garbage) return INVALID_HANDLE;
           if (gpu_of(stream) >= 0 && gpu_of(stream) != gpu_of(event)) return INVALID_HANDLE)
UNSAFE_IN_CAPTURE(cuEventSynchronize, (CUevent event), )
IN_CONTEXT(cuEventDestroy_v2, (CUevent event), )
IN_CONTEXT(cuPointerGetAttribute, (void *value, CUpointer_attribute which, CUdeviceptr address), )
UNSAFE_IN_CAPTURE(cuEventQuery, (CUevent event), )
IN_CONTEXT(cuStreamBeginCapture_v2, (CUstream stream, CUstreamCaptureMode mode),
           if ((void *)stream == &garbage) return INVALID_HANDLE;
           *(mode == GLOBAL_MODE ? &host_captures : &gpuops_captures) = true)
IN_CONTEXT(cuStreamEndCapture, (CUstream stream, CUgraph *graph),
           *graph = (CUgraph)&handle; return end_capture())
IN_CONTEXT(cuGraphInstantiateWithFlags,
           (CUgraphExec *made, CUgraph graph, unsigned long long flags),
           *made = (CUgraphExec)&handle; trace_graph("make"))
IN_CONTEXT(cuStreamGetCaptureInfo_v2,
           (CUstream stream, CUstreamCaptureStatus *status, uint64_t *id, CUgraph *graph,
            const CUgraphNode **nodes, size_t *count),
           static CUgraphNode last = (CUgraphNode)&handle;
           *graph = (CUgraph)&handle; *nodes = &last; *count = 1)
IN_CONTEXT(cuStreamUpdateCaptureDependencies,
           (CUstream stream, CUgraphNode *nodes, size_t count, unsigned flags), )
IN_CONTEXT(cuGraphAddChildGraphNode,
           (CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, CUgraph child),
           *node = (CUgraphNode)&handle)
IN_CONTEXT(cuGraphExecKernelNodeSetParams_v2,
           (CUgraphExec graph, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters),
           trace_graph("patch"))
IN_CONTEXT(cuGraphExecChildGraphNodeSetParams, (CUgraphExec graph, CUgraphNode node, CUgraph child),
           trace_graph("patch a child"))
IN_CONTEXT(cuGraphDestroy, (CUgraph graph), )
IN_CONTEXT(cuGraphLaunch, (CUgraphExec graph, CUstream stream), launches++; trace_graph("launch"))
IN_CONTEXT(cuGraphExecDestroy, (CUgraphExec graph), )
UNSAFE_IN_CAPTURE(cuModuleLoadData, (CUmodule *module, const void *image),
           trace_load(image); *module = (CUmodule)&handle)
IN_CONTEXT(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name),
           *function = (CUfunction)&handle)
IN_CONTEXT(cuModuleGetGlobal_v2,
           (CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name),
           if (setting("FAKE_TRACE", 0)) printf("looked up %s\n", name);
           return CUDA_ERROR_NOT_FOUND)
IN_CONTEXT(cuFuncGetAttribute, (int *value, CUfunction_attribute which, CUfunction function),
           *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0)
IN_CONTEXT(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute which, int value), )
IN_CONTEXT(cuLaunchKernelEx,
           (const CUlaunchConfig *launch, CUfunction function, void **parameters, void **extra),
           if (++launches == setting("FAKE_FAULT", 0) && setting("CUDA_LAUNCH_BLOCKING", 0))
               return CUDA_ERROR_ILLEGAL_ADDRESS)
/* clang-format on */

/* Lua functions, after the manner of host.c. */
int enter_host_context(void *state) {
    current = (CUcontext)&hosts;
    return 0;
}

int in_host_context(void *state) {
    return current == (CUcontext)&hosts;
}

int in_no_context(void *state) {
    return current == NULL;
}

int in_global_capture_mode(void *state) {
    return thread_mode == GLOBAL_MODE;
}
/* NOLINTEND(misc-unused-parameters, performance-no-int-to-ptr) */
