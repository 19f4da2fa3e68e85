/* The parts of the CUDA driver's and NVRTC's interfaces that are used, so that building needs no
 * toolkit. With GPUOPS_TOOLKIT_TYPES the types come from the toolkit's headers instead, which is
 * how the tests compare the two. */
#ifndef GPUOPS_BACKEND_CUDA_API_H
#define GPUOPS_BACKEND_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

#define CUDA_CONSTANTS(X)                                                                          \
    X(CUDA_SUCCESS, 0)                                                                             \
    X(CUDA_ERROR_INVALID_VALUE, 1)                                                                 \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_ECC_UNCORRECTABLE, 214)                                                           \
    X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220)                                                        \
    X(CUDA_ERROR_CONTAINED, 226)                                                                   \
    X(CUDA_ERROR_NOT_FOUND, 500)                                                                   \
    X(CUDA_ERROR_NOT_READY, 600)                                                                   \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                             \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                              \
    X(CUDA_ERROR_ASSERT, 710)                                                                      \
    X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                                                        \
    X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715)                                                         \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                                                          \
    X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717)                                                       \
    X(CUDA_ERROR_INVALID_PC, 718)                                                                  \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)                                                               \
    X(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720)                                                \
    X(CUDA_ERROR_TENSOR_MEMORY_LEAK, 721)                                                          \
    X(CUDA_ERROR_MPS_CLIENT_TERMINATED, 810)                                                       \
    X(CUDA_ERROR_EXTERNAL_DEVICE, 911)                                                             \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                                                   \
    X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)                                             \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                       \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                   \
    X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                                                  \
    X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                                      \
    X(CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                                                               \
    X(CU_FUNC_ATTRIBUTE_PTX_VERSION, 5)                                                            \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                          \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)                                    \
    X(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2)                                                          \
    X(CU_AD_FORMAT_UNSIGNED_INT8, 1)                                                               \
    X(CU_AD_FORMAT_SIGNED_INT8, 8)                                                                 \
    X(CU_AD_FORMAT_HALF, 16)                                                                       \
    X(CU_AD_FORMAT_FLOAT, 32)                                                                      \
    X(CU_MEMORYTYPE_DEVICE, 2)                                                                     \
    X(CU_MEMORYTYPE_ARRAY, 3)                                                                      \
    X(CU_RESOURCE_TYPE_ARRAY, 0)                                                                   \
    X(CU_RESOURCE_TYPE_LINEAR, 2)                                                                  \
    X(CU_TR_FILTER_MODE_POINT, 0)                                                                  \
    X(CU_TR_FILTER_MODE_LINEAR, 1)                                                                 \
    X(CU_TRSF_READ_AS_INTEGER, 1)                                                                  \
    X(CU_TRSF_NORMALIZED_COORDINATES, 2)                                                           \
    X(CU_STREAM_NON_BLOCKING, 1)                                                                   \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                                                           \
    X(CU_STREAM_SET_CAPTURE_DEPENDENCIES, 1)                                                       \
    X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                                                      \
    X(CU_EVENT_DISABLE_TIMING, 2)                                                                  \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)                                                                 \
    X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                                                                \
    X(NVRTC_SUCCESS, 0)

#ifndef GPUOPS_TOOLKIT_TYPES
#define CUDA_ENUMERATOR(name, value) name = (value),
enum { CUDA_CONSTANTS(CUDA_ENUMERATOR) };

typedef unsigned CUresult, CUdevice_attribute, CUfunction_attribute, nvrtcResult;
typedef unsigned CUstreamCaptureMode, CUstreamCaptureStatus, CUpointer_attribute;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct NvrtcProgram *nvrtcProgram;

typedef struct {
    unsigned id;
    union {
        _Alignas(8) char pad[64];
        int programmaticStreamSerializationAllowed, cooperative;
    } value;
} CUlaunchAttribute;

typedef struct {
    unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    CUstream hStream;
    CUlaunchAttribute *attrs;
    unsigned numAttrs;
} CUlaunchConfig;

typedef struct {
    CUfunction func;
    unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    void **kernelParams, **extra;
    struct CUkern_st *kern;
    CUcontext ctx;
} CUDA_KERNEL_NODE_PARAMS;

typedef unsigned CUarray_format;
typedef unsigned long long CUtexObject;
typedef struct CUarray_st *CUarray;
typedef struct CUDA_RESOURCE_VIEW_DESC_st CUDA_RESOURCE_VIEW_DESC;

typedef struct {
    size_t Width, Height, Depth;
    CUarray_format Format;
    unsigned NumChannels, Flags;
} CUDA_ARRAY3D_DESCRIPTOR;

typedef struct {
    size_t srcXInBytes, srcY, srcZ, srcLOD;
    unsigned srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    CUarray srcArray;
    void *reserved0;
    size_t srcPitch, srcHeight, dstXInBytes, dstY, dstZ, dstLOD;
    unsigned dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    CUarray dstArray;
    void *reserved1;
    size_t dstPitch, dstHeight, WidthInBytes, Height, Depth;
} CUDA_MEMCPY3D;

typedef struct {
    unsigned resType;
    union {
        struct {
            CUarray hArray;
        } array;
        struct {
            CUdeviceptr devPtr;
            CUarray_format format;
            unsigned numChannels;
            size_t sizeInBytes;
        } linear;
        int reserved[32];
    } res;
    unsigned flags;
} CUDA_RESOURCE_DESC;

typedef struct {
    unsigned addressMode[3], filterMode, flags;
    int unused[21];
} CUDA_TEXTURE_DESC;
#endif

/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
    X(CUresult, cuInit, cuInit, (unsigned)) \
    X(CUresult, cuDriverGetVersion, cuDriverGetVersion, (int *)) \
    X(CUresult, cuGetErrorName, cuGetErrorName, (CUresult, const char **)) \
    X(CUresult, cuGetErrorString, cuGetErrorString, (CUresult, const char **)) \
    X(CUresult, cuDeviceGetCount, cuDeviceGetCount, (int *)) \
    X(CUresult, cuDeviceGet, cuDeviceGet, (CUdevice *, int)) \
    X(CUresult, cuDeviceGetName, cuDeviceGetName, (char *, int, CUdevice)) \
    X(CUresult, cuDeviceGetAttribute, cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice)) \
    X(CUresult, cuDeviceTotalMem, cuDeviceTotalMem_v2, (size_t *, CUdevice)) \
    X(CUresult, cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice)) \
    X(CUresult, cuCtxGetCurrent, cuCtxGetCurrent, (CUcontext *)) \
    X(CUresult, cuCtxSetCurrent, cuCtxSetCurrent, (CUcontext)) \
    X(CUresult, cuThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *)) \
    X(CUresult, cuMemAlloc, cuMemAlloc_v2, (CUdeviceptr *, size_t)) \
    X(CUresult, cuMemFree, cuMemFree_v2, (CUdeviceptr)) \
    X(CUresult, cuMemHostAlloc, cuMemHostAlloc, (void **, size_t, unsigned)) \
    X(CUresult, cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, (CUdeviceptr, const void *, size_t, CUstream)) \
    X(CUresult, cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, (void *, CUdeviceptr, size_t, CUstream)) \
    X(CUresult, cuMemcpyAsync, cuMemcpyAsync, (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
    X(CUresult, cuMemcpyPeerAsync, cuMemcpyPeerAsync, (CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t, CUstream)) \
    X(CUresult, cuCtxEnablePeerAccess, cuCtxEnablePeerAccess, (CUcontext, unsigned)) \
    X(CUresult, cuDeviceGetPCIBusId, cuDeviceGetPCIBusId, (char *, int, CUdevice)) \
    X(CUresult, cuMemsetD8Async, cuMemsetD8Async, (CUdeviceptr, unsigned char, size_t, CUstream)) \
    X(CUresult, cuArray3DCreate, cuArray3DCreate_v2, (CUarray *, const CUDA_ARRAY3D_DESCRIPTOR *)) \
    X(CUresult, cuArrayDestroy, cuArrayDestroy, (CUarray)) \
    X(CUresult, cuMemcpy3DAsync, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *, CUstream)) \
    X(CUresult, cuTexObjectCreate, cuTexObjectCreate, (CUtexObject *, const CUDA_RESOURCE_DESC *, const CUDA_TEXTURE_DESC *, const CUDA_RESOURCE_VIEW_DESC *)) \
    X(CUresult, cuTexObjectDestroy, cuTexObjectDestroy, (CUtexObject)) \
    X(CUresult, cuStreamCreate, cuStreamCreate, (CUstream *, unsigned)) \
    X(CUresult, cuStreamSynchronize, cuStreamSynchronize, (CUstream)) \
    X(CUresult, cuStreamWaitEvent, cuStreamWaitEvent, (CUstream, CUevent, unsigned)) \
    X(CUresult, cuEventCreate, cuEventCreate, (CUevent *, unsigned)) \
    X(CUresult, cuEventRecord, cuEventRecord, (CUevent, CUstream)) \
    X(CUresult, cuEventSynchronize, cuEventSynchronize, (CUevent)) \
    X(CUresult, cuEventQuery, cuEventQuery, (CUevent)) \
    X(CUresult, cuEventDestroy, cuEventDestroy_v2, (CUevent)) \
    X(CUresult, cuPointerGetAttribute, cuPointerGetAttribute, (void *, CUpointer_attribute, CUdeviceptr)) \
    X(CUresult, cuStreamBeginCapture, cuStreamBeginCapture_v2, (CUstream, CUstreamCaptureMode)) \
    X(CUresult, cuStreamEndCapture, cuStreamEndCapture, (CUstream, CUgraph *)) \
    X(CUresult, cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, (CUgraphExec *, CUgraph, unsigned long long)) \
    X(CUresult, cuGraphAddChildGraphNode, cuGraphAddChildGraphNode, (CUgraphNode *, CUgraph, const CUgraphNode *, size_t, CUgraph)) \
    X(CUresult, cuGraphExecKernelNodeSetParams, cuGraphExecKernelNodeSetParams_v2, (CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *)) \
    X(CUresult, cuGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams, (CUgraphExec, CUgraphNode, CUgraph)) \
    X(CUresult, cuGraphDestroy, cuGraphDestroy, (CUgraph)) \
    X(CUresult, cuGraphLaunch, cuGraphLaunch, (CUgraphExec, CUstream)) \
    X(CUresult, cuGraphExecDestroy, cuGraphExecDestroy, (CUgraphExec)) \
    X(CUresult, cuModuleLoadData, cuModuleLoadData, (CUmodule *, const void *)) \
    X(CUresult, cuModuleGetFunction, cuModuleGetFunction, (CUfunction *, CUmodule, const char *)) \
    X(CUresult, cuModuleGetGlobal, cuModuleGetGlobal_v2, (CUdeviceptr *, size_t *, CUmodule, const char *)) \
    X(CUresult, cuFuncGetAttribute, cuFuncGetAttribute, (int *, CUfunction_attribute, CUfunction)) \
    X(CUresult, cuFuncSetAttribute, cuFuncSetAttribute, (CUfunction, CUfunction_attribute, int)) \
    X(CUresult, cuLaunchKernelEx, cuLaunchKernelEx, (const CUlaunchConfig *, CUfunction, void **, void **))

/* CUDA 13's headers give these names to newer symbols, which a driver for CUDA 12.0 lacks. */
#define CUDA_12_DRIVER_FUNCTIONS(X) \
    X(CUresult, cuStreamGetCaptureInfo, cuStreamGetCaptureInfo_v2, (CUstream, CUstreamCaptureStatus *, uint64_t *, CUgraph *, const CUgraphNode **, size_t *)) \
    X(CUresult, cuStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies, (CUstream, CUgraphNode *, size_t, unsigned))

#define NVRTC_FUNCTIONS(X) \
    X(nvrtcResult, nvrtcVersion, nvrtcVersion, (int *, int *)) \
    X(const char *, nvrtcGetErrorString, nvrtcGetErrorString, (nvrtcResult)) \
    X(nvrtcResult, nvrtcGetNumSupportedArchs, nvrtcGetNumSupportedArchs, (int *)) \
    X(nvrtcResult, nvrtcGetSupportedArchs, nvrtcGetSupportedArchs, (int *)) \
    X(nvrtcResult, nvrtcCreateProgram, nvrtcCreateProgram, (nvrtcProgram *, const char *, const char *, int, const char *const *, const char *const *)) \
    X(nvrtcResult, nvrtcDestroyProgram, nvrtcDestroyProgram, (nvrtcProgram *)) \
    X(nvrtcResult, nvrtcAddNameExpression, nvrtcAddNameExpression, (nvrtcProgram, const char *)) \
    X(nvrtcResult, nvrtcGetLoweredName, nvrtcGetLoweredName, (nvrtcProgram, const char *, const char **)) \
    X(nvrtcResult, nvrtcCompileProgram, nvrtcCompileProgram, (nvrtcProgram, int, const char *const *)) \
    X(nvrtcResult, nvrtcGetProgramLogSize, nvrtcGetProgramLogSize, (nvrtcProgram, size_t *)) \
    X(nvrtcResult, nvrtcGetProgramLog, nvrtcGetProgramLog, (nvrtcProgram, char *)) \
    X(nvrtcResult, nvrtcGetCUBINSize, nvrtcGetCUBINSize, (nvrtcProgram, size_t *)) \
    X(nvrtcResult, nvrtcGetCUBIN, nvrtcGetCUBIN, (nvrtcProgram, char *)) \
    X(nvrtcResult, nvrtcGetPTXSize, nvrtcGetPTXSize, (nvrtcProgram, size_t *)) \
    X(nvrtcResult, nvrtcGetPTX, nvrtcGetPTX, (nvrtcProgram, char *))
/* clang-format on */

#endif
