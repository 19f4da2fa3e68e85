/* The CUDA driver, opened on first use, and the guard around every call into it. */
#ifndef GPUOPS_BACKEND_CUDA_DRIVER_H
#define GPUOPS_BACKEND_CUDA_DRIVER_H

#include "backend/backend.h"
#include "backend/cuda/api.h"
#include "backend/cuda/nvrtc.h"
#include "backend/cuda/suspects.h"
#include "backend/library.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    DRIVER_FUNCTIONS(LIBRARY_MEMBER)
    int major, minor; /* the newest CUDA that it supports */
    int device_count;
} Driver;

/* Valid once driver_start has succeeded. */
extern Driver driver;

Status driver_start(void);

/* Fails with the driver's words for `result`, unless that is success. */
Status driver_check(CUresult result, const char *action);

/* A Device's state. */
typedef struct {
    CUdevice handle;
    int capability; /* 90 for 9.0 */
    int max_shared_bytes;
    Target target;
    _Atomic(CUcontext) context; /* made at the first call that needs it */
    _Atomic CUresult fault;     /* what poisoned the context */
    Suspects suspects;
    atomic_bool has_asked_for_peer[MAX_DEVICES];
    /* Held while capture_stream is captured, which waiting for the whole context would spoil. */
    pthread_mutex_t capturing;
    CUstream capture_stream;
} Gpu;

bool gpu_is_lost(const Device *device);

/* Makes the device's context current, unless the device is lost. */
Status gpu_enter(Device *device, CUcontext *host_context);

/* Gives the thread back its context, and judges the result of what was done in between. */
Status gpu_leave(Device *device, CUcontext host_context, CUresult result, const char *action);

/* The whole body of a function that makes one call in the device's context. */
#define RETURN_IN_CONTEXT(device, call, action)                                                    \
    CUcontext host;                                                                                \
    TRY(gpu_enter(device, &host));                                                                 \
    return gpu_leave(device, host, call, action)

#endif
