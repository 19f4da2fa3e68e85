/* Compiles, with GPUOPS_TOOLKIT_TYPES, only if our declarations agree with the toolkit's. Run, it
 * prints the layout of the types, which must be the same with that macro and without. */
#ifdef GPUOPS_TOOLKIT_TYPES
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cufftXt.h>
#include <cusolverDn.h>
#include <nvrtc.h>
#if __has_include(<cudnn_graph.h>)
#include <cudnn.h>
#endif
#endif

#include "backend/cuda/algebra_api.h"
#include "backend/cuda/cudnn_api.h"

#include <stdio.h>

#ifdef GPUOPS_TOOLKIT_TYPES
#define QUOTED(symbol) #symbol
#define SAME_VALUE(name, value) _Static_assert(name == (value), #name);
/* The toolkit's headers turn a name into its current symbol with a macro. */
#define SAME_FUNCTION(result, name, symbol, parameters)                                            \
    _Static_assert(__builtin_strcmp(QUOTED(name), #symbol) == 0, #symbol);                         \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #symbol);
CUDA_CONSTANTS(SAME_VALUE)
DRIVER_FUNCTIONS(SAME_FUNCTION)
#if CUDA_VERSION < 13000
CUDA_12_DRIVER_FUNCTIONS(SAME_FUNCTION)
#endif
NVRTC_FUNCTIONS(SAME_FUNCTION)
ALGEBRA_CONSTANTS(SAME_VALUE)
CUBLAS_FUNCTIONS(SAME_FUNCTION)
CUSOLVER_FUNCTIONS(SAME_FUNCTION)
#if CUDA_VERSION >= 12060
CUSOLVER_EIG_FUNCTIONS(SAME_FUNCTION)
#endif
CUFFT_FUNCTIONS(SAME_FUNCTION)
CUBLASLT_FUNCTIONS(SAME_FUNCTION)
#ifdef CUDNN_MAJOR
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
CUDNN_CONSTANTS(SAME_VALUE)
CUDNN_FUNCTIONS(SAME_FUNCTION)
#endif
#endif

#define PRINT_TYPE(type) printf(#type " %zu %zu\n", sizeof(type), _Alignof(type))
#define PRINT_FIELD(type, field) printf(#field " %zu\n", offsetof(type, field))

int main(void) {
    PRINT_TYPE(CUresult);
    PRINT_TYPE(CUdevice);
    PRINT_TYPE(CUdeviceptr);
    PRINT_TYPE(CUdevice_attribute);
    PRINT_TYPE(CUfunction_attribute);
    PRINT_TYPE(nvrtcResult);
    PRINT_TYPE(cudaDataType);
    PRINT_TYPE(cublasStatus_t);
    PRINT_TYPE(cublasOperation_t);
    PRINT_TYPE(cublasFillMode_t);
    PRINT_TYPE(cublasMath_t);
    PRINT_TYPE(cublasComputeType_t);
    PRINT_TYPE(cublasGemmAlgo_t);
    PRINT_TYPE(cusolverStatus_t);
    PRINT_TYPE(cusolverEigMode_t);
    PRINT_TYPE(cublasLtMatmulHeuristicResult_t);
    PRINT_TYPE(cufftResult);
    PRINT_TYPE(cufftHandle);
    PRINT_TYPE(CUlaunchAttribute);
    PRINT_FIELD(CUlaunchAttribute, id);
    PRINT_FIELD(CUlaunchAttribute, value.programmaticStreamSerializationAllowed);
    PRINT_TYPE(CUlaunchConfig);
    PRINT_FIELD(CUlaunchConfig, gridDimX);
    PRINT_FIELD(CUlaunchConfig, gridDimY);
    PRINT_FIELD(CUlaunchConfig, gridDimZ);
    PRINT_FIELD(CUlaunchConfig, blockDimX);
    PRINT_FIELD(CUlaunchConfig, blockDimY);
    PRINT_FIELD(CUlaunchConfig, blockDimZ);
    PRINT_FIELD(CUlaunchConfig, sharedMemBytes);
    PRINT_FIELD(CUlaunchConfig, hStream);
    PRINT_FIELD(CUlaunchConfig, attrs);
    PRINT_FIELD(CUlaunchConfig, numAttrs);
    PRINT_TYPE(CUstreamCaptureStatus);
    PRINT_TYPE(CUDA_KERNEL_NODE_PARAMS);
    PRINT_FIELD(CUDA_KERNEL_NODE_PARAMS, gridDimX);
    PRINT_FIELD(CUDA_KERNEL_NODE_PARAMS, blockDimX);
    PRINT_FIELD(CUDA_KERNEL_NODE_PARAMS, sharedMemBytes);
    PRINT_FIELD(CUDA_KERNEL_NODE_PARAMS, kernelParams);
    PRINT_TYPE(CUDA_ARRAY3D_DESCRIPTOR);
    PRINT_FIELD(CUDA_ARRAY3D_DESCRIPTOR, NumChannels);
    PRINT_TYPE(CUDA_MEMCPY3D);
    PRINT_FIELD(CUDA_MEMCPY3D, srcDevice);
    PRINT_FIELD(CUDA_MEMCPY3D, srcPitch);
    PRINT_FIELD(CUDA_MEMCPY3D, dstMemoryType);
    PRINT_FIELD(CUDA_MEMCPY3D, dstArray);
    PRINT_TYPE(CUDA_RESOURCE_DESC);
    PRINT_FIELD(CUDA_RESOURCE_DESC, res.linear.sizeInBytes);
    PRINT_TYPE(CUDA_TEXTURE_DESC);
    PRINT_FIELD(CUDA_TEXTURE_DESC, flags);
    return 0;
}
