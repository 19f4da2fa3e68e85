/* The driver stages pageable memory on one thread. A large copy goes instead through two pinned
 * buffers: the host's threads fill or empty one while the GPU moves the other. */
#include "backend/cuda/transfer.h"

#include "backend/cuda/driver.h"
#include "backend/host.h"
#include "backend/workers.h"

#include <pthread.h>

enum { STAGE_BYTES = 16 << 20, SMALLEST_STAGED_BYTES = 2 * STAGE_BYTES };

static pthread_mutex_t stages_lock = PTHREAD_MUTEX_INITIALIZER;
static void *stages; /* two, side by side; pinned for every context */

/* Leaves the stages locked if it returns true. They may be busy, or impossible to pin. */
static bool take_stages(size_t bytes) {
    int threads = 0;
    if (bytes < SMALLEST_STAGED_BYTES || workers_configure(&threads) != STATUS_OK ||
        pthread_mutex_trylock(&stages_lock) != 0)
        return false;
    if (stages || driver.cuMemHostAlloc(&stages, 2 * (size_t)STAGE_BYTES,
                                        CU_MEMHOSTALLOC_PORTABLE) == CUDA_SUCCESS)
        return true;
    stages = NULL;
    pthread_mutex_unlock(&stages_lock);
    return false;
}

static char *stage_for(size_t offset) {
    return (char *)stages + offset % (2 * (size_t)STAGE_BYTES);
}

static size_t piece_at(size_t offset, size_t bytes) {
    return bytes - offset < STAGE_BYTES ? bytes - offset : STAGE_BYTES;
}

static CUresult upload_staged(CUstream stream, char *to, const char *from, size_t bytes) {
    CUresult result = CUDA_SUCCESS;
    for (size_t at = 0; at < bytes && result == CUDA_SUCCESS; at += STAGE_BYTES) {
        host_copy(NULL, NULL, stage_for(at), from + at, piece_at(at, bytes));
        result = driver.cuStreamSynchronize(stream);
        if (result == CUDA_SUCCESS)
            result = driver.cuMemcpyHtoDAsync((CUdeviceptr)(to + at), stage_for(at),
                                              piece_at(at, bytes), stream);
    }
    return result;
}

static CUresult download_staged(CUstream stream, char *to, const char *from, size_t bytes) {
    CUresult result =
        driver.cuMemcpyDtoHAsync(stage_for(0), (CUdeviceptr)from, STAGE_BYTES, stream);
    for (size_t at = 0; at < bytes && result == CUDA_SUCCESS; at += STAGE_BYTES) {
        size_t next = at + STAGE_BYTES;
        result = driver.cuStreamSynchronize(stream);
        if (result == CUDA_SUCCESS && next < bytes)
            result = driver.cuMemcpyDtoHAsync(stage_for(next), (CUdeviceptr)(from + next),
                                              piece_at(next, bytes), stream);
        host_copy(NULL, NULL, to + at, stage_for(at), piece_at(at, bytes));
    }
    return result;
}

static Status transfer(Device *device, CUstream stream, void *to, const void *from, size_t bytes,
                       bool uploads) {
    HostThread host;
    TRY(gpu_enter(device, &host));
    bool staged = take_stages(bytes);
    CUresult result = staged ? (uploads ? upload_staged : download_staged)(stream, to, from, bytes)
                      : uploads ? driver.cuMemcpyHtoDAsync((CUdeviceptr)to, from, bytes, stream)
                                : driver.cuMemcpyDtoHAsync(to, (CUdeviceptr)from, bytes, stream);
    /* A copy returns before it is done whenever the host's memory is pinned. */
    if (result == CUDA_SUCCESS)
        result = driver.cuStreamSynchronize(stream);
    if (staged)
        pthread_mutex_unlock(&stages_lock);
    return gpu_leave(device, host, result,
                     uploads ? "cannot copy to the GPU" : "cannot copy from the GPU");
}

Status cuda_upload(Device *device, StreamHandle stream, void *to, const void *from, size_t bytes) {
    return transfer(device, stream, to, from, bytes, true);
}

Status cuda_download(Device *device, StreamHandle stream, void *to, const void *from,
                     size_t bytes) {
    return transfer(device, stream, to, from, bytes, false);
}
