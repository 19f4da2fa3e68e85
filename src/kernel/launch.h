/* Packs a planned program's parameters as the skeletons expect them, and launches its kernel. */
#ifndef GPUOPS_KERNEL_LAUNCH_H
#define GPUOPS_KERNEL_LAUNCH_H

#include "array/stream.h"
#include "kernel/cache.h"

/* `scratch` is plan->scratch_bytes of device memory, free again in stream order. */
Status launch_program(Stream *stream, FunctionHandle function, Program *program, Plan *plan,
                      void *scratch);

/* What the kernel's parameters take, which must be within the device's `parameter_bytes`. */
size_t launch_parameter_bytes(const Program *program, const Plan *plan);

#endif
