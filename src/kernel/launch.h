/* Packs a planned program's parameters as the skeletons expect them, and launches its kernel. */
#ifndef GPUOPS_KERNEL_LAUNCH_H
#define GPUOPS_KERNEL_LAUNCH_H

#include "kernel/plan.h"
#include "runtime/stream.h"

/* A kernel's three parameters, and how many threads it takes. */
enum { PARAMETER_SCHEDULE, PARAMETER_GEOMETRY, PARAMETER_SCALARS, KERNEL_PARAMETERS };

/* Describes the launch but for its `parameters`. `sizes` must last as long as it does. */
void launch_describe(const Program *program, const Plan *plan, size_t sizes[KERNEL_PARAMETERS],
                     Launch *launch);

/* `scratch` is plan->scratch_bytes of device memory, free again in stream order. */
Status launch_program(Stream *stream, FunctionHandle function, Program *program, Plan *plan,
                      void *scratch);

/* What the kernel's parameters take, which must be within the device's `parameter_bytes`. */
size_t launch_parameter_bytes(const Program *program, const Plan *plan);

/* The geometry is as gpuops::Geometry in device/cursor.cuh. */
size_t launch_geometry_bytes(const Program *program, const Plan *plan);
void launch_pack_geometry(const Program *program, const Plan *plan, int64_t *words);

/* The word of the geometry that holds the first operand's address, which the others follow. */
int launch_first_address_word(const Plan *plan);

size_t launch_scalar_bytes(const Program *program);

/* An element counts once for each way that it moves, however often it is broadcast. */
double launch_bytes_moved(const Program *program);

#endif
