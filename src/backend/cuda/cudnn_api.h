/* The parts of cuDNN 9 that the core uses, declared as in api.h. lua/gpuops/nn/cudnn/constants.lua
 * has those that describe a computation. */
#ifndef GPUOPS_BACKEND_CUDA_CUDNN_API_H
#define GPUOPS_BACKEND_CUDA_CUDNN_API_H

#include "backend/cuda/api.h"

#include <stdint.h>

#define CUDNN_CONSTANTS(X)                                                                         \
    X(CUDNN_TYPE_HANDLE, 0)                                                                        \
    X(CUDNN_TYPE_INT64, 3)                                                                         \
    X(CUDNN_TYPE_VOID_PTR, 6)                                                                      \
    X(CUDNN_TYPE_HEUR_MODE, 8)                                                                     \
    X(CUDNN_TYPE_NUMERICAL_NOTE, 11)                                                               \
    X(CUDNN_TYPE_BACKEND_DESCRIPTOR, 15)                                                           \
    X(CUDNN_BACKEND_ENGINE_DESCRIPTOR, 2)                                                          \
    X(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, 3)                                                       \
    X(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, 4)                                                      \
    X(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, 5)                                                  \
    X(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, 16)                                                   \
    X(CUDNN_ATTR_ENGINEHEUR_MODE, 200)                                                             \
    X(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, 201)                                                  \
    X(CUDNN_ATTR_ENGINEHEUR_RESULTS, 202)                                                          \
    X(CUDNN_ATTR_ENGINECFG_ENGINE, 300)                                                            \
    X(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, 400)                                                       \
    X(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, 401)                                                \
    X(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, 402)                                               \
    X(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, 1000)                                                    \
    X(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, 1001)                                                 \
    X(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, 1003)                                                     \
    X(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, 1303)                                                      \
    X(CUDNN_HEUR_MODE_A, 3)

#ifndef CUDNN_MAJOR
enum { CUDNN_CONSTANTS(CUDA_ENUMERATOR) };

typedef unsigned cudnnStatus_t, cudnnBackendDescriptorType_t, cudnnBackendAttributeName_t,
    cudnnBackendAttributeType_t;
typedef struct cudnnContext *cudnnHandle_t;
typedef void *cudnnBackendDescriptor_t;
#endif

/* clang-format off */
#define CUDNN(X, name, ...) X(cudnnStatus_t, cudnn##name, cudnn##name, (__VA_ARGS__))

#define CUDNN_FUNCTIONS(X) \
    X(size_t, cudnnGetVersion, cudnnGetVersion, (void)) \
    X(size_t, cudnnGetCudartVersion, cudnnGetCudartVersion, (void)) \
    X(const char *, cudnnGetErrorString, cudnnGetErrorString, (cudnnStatus_t)) \
    CUDNN(X, Create, cudnnHandle_t *) \
    CUDNN(X, SetStream, cudnnHandle_t, CUstream) \
    CUDNN(X, BackendCreateDescriptor, cudnnBackendDescriptorType_t, cudnnBackendDescriptor_t *) \
    CUDNN(X, BackendDestroyDescriptor, cudnnBackendDescriptor_t) \
    CUDNN(X, BackendSetAttribute, cudnnBackendDescriptor_t, cudnnBackendAttributeName_t, cudnnBackendAttributeType_t, int64_t, const void *) \
    CUDNN(X, BackendGetAttribute, cudnnBackendDescriptor_t, cudnnBackendAttributeName_t, cudnnBackendAttributeType_t, int64_t, int64_t *, void *) \
    CUDNN(X, BackendFinalize, cudnnBackendDescriptor_t) \
    CUDNN(X, BackendExecute, cudnnHandle_t, cudnnBackendDescriptor_t, cudnnBackendDescriptor_t)
/* clang-format on */

#endif
