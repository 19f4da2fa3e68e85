/* The part of NCCL's interface that is used. With GPUOPS_TOOLKIT_TYPES the types come from nccl.h
 * instead, which is how the tests compare the two. */
#ifndef GPUOPS_COMM_NCCL_API_H
#define GPUOPS_COMM_NCCL_API_H

#include "backend/cuda/api.h"

#define NCCL_CONSTANTS(X)                                                                          \
    X(NCCL_UNIQUE_ID_BYTES, 128)                                                                   \
    X(ncclSuccess, 0)                                                                              \
    X(ncclSum, 0)                                                                                  \
    X(ncclProd, 1)                                                                                 \
    X(ncclMax, 2)                                                                                  \
    X(ncclMin, 3)                                                                                  \
    X(ncclUint8, 1)                                                                                \
    X(ncclInt32, 2)                                                                                \
    X(ncclUint32, 3)                                                                               \
    X(ncclInt64, 4)                                                                                \
    X(ncclUint64, 5)                                                                               \
    X(ncclFloat32, 7)                                                                              \
    X(ncclFloat64, 8)

#ifndef GPUOPS_TOOLKIT_TYPES
enum { NCCL_CONSTANTS(CUDA_ENUMERATOR) };

typedef unsigned ncclResult_t, ncclRedOp_t, ncclDataType_t;
typedef struct ncclComm *ncclComm_t;
typedef struct {
    char internal[NCCL_UNIQUE_ID_BYTES];
} ncclUniqueId;
#endif

/* clang-format off */
#define NCCL_FUNCTIONS(X) \
    X(const char *, ncclGetErrorString, ncclGetErrorString, (ncclResult_t)) \
    X(ncclResult_t, ncclGetUniqueId, ncclGetUniqueId, (ncclUniqueId *)) \
    X(ncclResult_t, ncclCommInitRank, ncclCommInitRank, (ncclComm_t *, int, ncclUniqueId, int)) \
    X(ncclResult_t, ncclAllReduce, ncclAllReduce, (const void *, void *, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t, CUstream)) \
    X(ncclResult_t, ncclBroadcast, ncclBroadcast, (const void *, void *, size_t, ncclDataType_t, int, ncclComm_t, CUstream)) \
    X(ncclResult_t, ncclAllGather, ncclAllGather, (const void *, void *, size_t, ncclDataType_t, ncclComm_t, CUstream)) \
    X(ncclResult_t, ncclSend, ncclSend, (const void *, size_t, ncclDataType_t, int, ncclComm_t, CUstream)) \
    X(ncclResult_t, ncclRecv, ncclRecv, (void *, size_t, ncclDataType_t, int, ncclComm_t, CUstream)) \
    X(ncclResult_t, ncclGroupStart, ncclGroupStart, (void)) \
    X(ncclResult_t, ncclGroupEnd, ncclGroupEnd, (void))
/* clang-format on */

#endif
