/* The CUDA driver, opened on first use, and the guard around every call into it. */
#ifndef GPUOPS_BACKEND_CUDA_DRIVER_H
#define GPUOPS_BACKEND_CUDA_DRIVER_H

#include "backend/backend.h"
#include "backend/cuda/api.h"
#include "backend/cuda/compilers.h"
#include "backend/cuda/recent_launches.h"
#include "backend/library.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    DRIVER_FUNCTIONS(LIBRARY_MEMBER)
    CUDA_12_DRIVER_FUNCTIONS(LIBRARY_MEMBER)
    int major, minor; /* the newest CUDA that it supports */
    int device_count;
} Driver;

/* Valid once driver_start has succeeded. */
extern Driver driver;

Status driver_start(void);

/* Fails with the driver's words for `result`, unless that is success. */
Status driver_check(CUresult result, const char *action);

/* 0 if the driver does not know. */
int driver_attribute(CUdevice handle, CUdevice_attribute which);

/* 90 for 9.0. */
int driver_capability(CUdevice handle);

/* A Device's state. */
typedef struct {
    CUdevice handle;
    int capability; /* 90 for 9.0 */
    int max_shared_bytes;
    Target target;              /* its compiler is NULL if there is none */
    _Atomic(CUcontext) context; /* made at the first call that needs it */
    _Atomic CUresult fault;     /* what poisoned the context */
    RecentLaunches recent;
    atomic_bool has_asked_for_peer[MAX_DEVICES];
    pthread_mutex_t capturing; /* held while capture_stream is captured */
    CUstream capture_stream;
} Gpu;

bool gpu_is_lost(const Device *device);

/* What a call changes in the calling thread, and puts back. */
typedef struct {
    CUcontext context;
    CUstreamCaptureMode capture_mode;
    bool is_relaxed;
} HostThread;

/* Makes the device's context current, unless the device is lost.
 *
 * The host may be capturing a stream into a graph, on this thread or another. By default CUDA then
 * answers an allocation or a wait by ending that capture, so the thread is put in the relaxed mode,
 * which allows them. No mode allows cuCtxSynchronize, which is why we never call it. */
Status gpu_enter(Device *device, HostThread *host);

/* The same but for the mode, which saves a launch two calls into the driver. */
Status gpu_enter_to_launch(Device *device, HostThread *host);

/* Puts the thread back as it was, and judges the result of what was done in between. */
Status gpu_leave(Device *device, HostThread host, CUresult result, const char *action);

/* The whole body of a function that makes one call in the device's context. */
#define RETURN_IN_CONTEXT(device, call, action)                                                    \
    HostThread host;                                                                               \
    TRY(gpu_enter(device, &host));                                                                 \
    return gpu_leave(device, host, call, action)

/* Passes on the result of making a handle, which the driver may write even when it fails. */
static inline CUresult driver_null_on_failure(CUresult result, void **handle) {
    if (result != CUDA_SUCCESS)
        *handle = NULL;
    return result;
}

/* Makes a non-blocking stream in the current context. After a failure *stream is NULL. */
CUresult driver_create_stream(CUstream *stream);

/* The oldest NVRTC that a GPU of this machine needs. The other libraries must be of its toolkit to
 * serve them all. NULL if there is none. */
const Nvrtc *driver_oldest_compiler(void);

#endif
