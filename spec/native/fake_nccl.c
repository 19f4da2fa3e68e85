/* Stands in for NCCL beside fake_driver.c, whose memory is the host's, so that the routes between
 * several GPUs can be followed on a machine with none. It moves the bytes with the process's MPI.
 */
#ifdef GPUOPS_TOOLKIT_TYPES
#include <nccl.h>
#endif

#include "comm/nccl_api.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>

/* With the real header, this compiles only if our declarations agree with it. */
#define DECLARE(result, name, symbol, parameters) result symbol parameters;
#define SAME_VALUE(name, value) _Static_assert((name) == (value), #name);
NCCL_FUNCTIONS(DECLARE)
NCCL_CONSTANTS(SAME_VALUE)

enum { MOST_MOVES = 16 };

static const char known_id[] = "from rank\0zero";
static MPI_Request moves[MOST_MOVES];
static int move_count, own_rank;

#define TRACED(symbol, parameters, ...)                                                            \
    ncclResult_t symbol parameters {                                                               \
        fprintf(stderr, #symbol "\n");                                                             \
        __VA_ARGS__;                                                                               \
        return ncclSuccess;                                                                        \
    }

const char *ncclGetErrorString(ncclResult_t result) {
    return result ? "wrong id" : "no error";
}

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* clang-format off */
TRACED(ncclGetUniqueId, (ncclUniqueId *id), memcpy(id, known_id, sizeof known_id))
TRACED(ncclCommInitRank, (ncclComm_t *comm, int size, ncclUniqueId id, int rank),
       if (memcmp(&id, known_id, sizeof known_id) != 0) return 1;
       own_rank = rank)
TRACED(ncclAllReduce, (const void *from, void *to, size_t count, ncclDataType_t type,
                       ncclRedOp_t operation, ncclComm_t comm, CUstream stream),
       MPI_Datatype types[] = {[ncclInt32] = MPI_INT32_T, [ncclUint32] = MPI_UINT32_T,
                               [ncclInt64] = MPI_INT64_T, [ncclUint64] = MPI_UINT64_T,
                               [ncclFloat32] = MPI_FLOAT, [ncclFloat64] = MPI_DOUBLE};
       MPI_Op operations[] = {[ncclSum] = MPI_SUM, [ncclProd] = MPI_PROD, [ncclMax] = MPI_MAX,
                              [ncclMin] = MPI_MIN};
       MPI_Allreduce(from, to, (int)count, types[type], operations[operation], MPI_COMM_WORLD))
TRACED(ncclBroadcast, (const void *from, void *to, size_t bytes, ncclDataType_t type, int root,
                       ncclComm_t comm, CUstream stream),
       if (own_rank == root) memcpy(to, from, bytes);
       MPI_Bcast(to, (int)bytes, MPI_BYTE, root, MPI_COMM_WORLD))
TRACED(ncclAllGather, (const void *from, void *to, size_t bytes, ncclDataType_t type,
                       ncclComm_t comm, CUstream stream),
       MPI_Allgather(from, (int)bytes, MPI_BYTE, to, (int)bytes, MPI_BYTE, MPI_COMM_WORLD))
TRACED(ncclSend, (const void *from, size_t bytes, ncclDataType_t type, int peer, ncclComm_t comm,
                  CUstream stream),
       MPI_Isend(from, (int)bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &moves[move_count++]))
TRACED(ncclRecv, (void *to, size_t bytes, ncclDataType_t type, int peer, ncclComm_t comm,
                  CUstream stream),
       MPI_Irecv(to, (int)bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &moves[move_count++]))
TRACED(ncclGroupStart, (void), move_count = 0)
TRACED(ncclGroupEnd, (void), MPI_Waitall(move_count, moves, MPI_STATUSES_IGNORE))
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */
