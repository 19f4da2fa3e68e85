/* Packs a planned program's parameters as the skeletons expect them, and launches its kernel. */
#ifndef GPUOPS_KERNEL_LAUNCH_H
#define GPUOPS_KERNEL_LAUNCH_H

#include "kernel/plan.h"
#include "runtime/stream.h"

/* A kernel's three parameters, and how many threads it takes. */
enum { PARAMETER_SCHEDULE, PARAMETER_GEOMETRY, PARAMETER_SCALARS, KERNEL_PARAMETERS };

enum {
    GEOMETRY_WORDS =
        MAX_PLAN_AXES * (sizeof(GpuopsAxis) / sizeof(int64_t) + MAX_WALKS) + MAX_OPERANDS,
};

/* A launch that points into itself, and into its program and plan. */
typedef struct {
    Launch launch;
    void *parameters[KERNEL_PARAMETERS];
    size_t sizes[KERNEL_PARAMETERS];
    int64_t geometry[GEOMETRY_WORDS];
} ProgramLaunch;

/* `scratch` is plan->scratch_bytes of device memory, which a scan needs zeroed. `counters` are a
 * stream's, and only a reduction with scratch needs them. */
Status launch_prepare(Program *program, Plan *plan, void *scratch, uint32_t *counters,
                      ProgramLaunch *prepared);

/* For a program of one operation: "add (float32, float32 to float32)". */
void launch_name_operation(const Program *program, Text *name);

Status launch_program(Stream *stream, FunctionHandle function, const Program *program,
                      const Launch *launch);

/* What the kernel's parameters take, which must be within the device's `parameter_bytes`. */
size_t launch_parameter_bytes(const Program *program, const Plan *plan);

/* The geometry is as gpuops::Geometry in device/cursor.cuh. */
size_t launch_geometry_bytes(const Program *program, const Plan *plan);
void launch_pack_geometry(const Program *program, const Plan *plan, int64_t *words);

/* Where an operand's address lies in the geometry, in bytes. */
size_t launch_operand_address(const Plan *plan, int operand);

enum { MOST_SCHEDULE_ADDRESSES = GPUOPS_LOOKAHEAD_RANGES };

/* The same for each address in the schedule. Returns how many there are. */
int launch_find_schedule_addresses(const Plan *plan, size_t offsets[MOST_SCHEDULE_ADDRESSES]);

size_t launch_scalar_bytes(const Program *program);

/* An element counts once for each way that it moves, however often it is broadcast. */
double launch_bytes_moved(const Program *program);

/* Appends a name such as "float32: sin, add, sum": the dtype of the first array read, and the last
 * few ops. */
void launch_name_program(const Program *program, Text *name);

#endif
