#ifndef GPUOPS_BACKEND_CUDA_CUDA_H
#define GPUOPS_BACKEND_CUDA_CUDA_H

#include "backend/backend.h"

extern const Backend cuda_backend;
extern const Algebra cuda_algebra;

/* Compiles every kernel and runs none: a check of the GPU's sources with no GPU. A device's ordinal
 * is the architecture to compile for, or 0 for an H100's. */
extern const Backend compile_check_backend;

/* Starts the driver. Succeeds only if there is at least one GPU. */
Status cuda_count_devices(int *count);

#endif
