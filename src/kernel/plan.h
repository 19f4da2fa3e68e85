/* How a program's elements are shared among threads and lanes on one device. */
#ifndef GPUOPS_KERNEL_PLAN_H
#define GPUOPS_KERNEL_PLAN_H

#include "device/geometry.h"
#include "kernel/program.h"

/* A reduction has at least one reduced and one kept axis, of extent 1 if need be. */
enum { MAX_PLAN_AXES = MAX_DIMS + 2 };

typedef enum {
    SKELETON_MAP,
    SKELETON_TILED,
    SKELETON_REDUCE,
    SKELETON_SCAN,
    SKELETON_ROWS,
    SKELETON_SHORT_REDUCE
} Skeleton;

/* As gpuops::Access in device/cursor.cuh. */
typedef enum {
    ACCESS_SAME,
    ACCESS_VECTOR,
    ACCESS_UNIT,
    ACCESS_STRIDED,
    ACCESS_SCATTERED,
    ACCESS_ACROSS,
} Access;

/* The part of a plan that is compiled in, and so part of a kernel's key. It has no padding. */
typedef struct {
    uint16_t threads;
    uint8_t skeleton, wide_index, axes;
    uint8_t leading_axes; /* a map's line, or a reduction's reduced axes */
    uint8_t lanes, step, tile, batch, lanes_reduced, chained;
    uint8_t weaves_lines; /* neighbouring warps take the same stretch of several lines */
    uint8_t holds_rows;   /* a team keeps its row in registers, `batch` steps to a thread */
    uint8_t access[MAX_OPERANDS];
} PlanForm;

typedef struct {
    PlanForm form;
    int64_t extents[MAX_PLAN_AXES]; /* the fastest first */
    int64_t strides[MAX_PLAN_AXES][MAX_OPERANDS];
    union {
        GpuopsMapSchedule map;
        GpuopsTileSchedule tiled;
        GpuopsReduceSchedule reduce;
        GpuopsScanSchedule scan;
    } schedule;
    int64_t blocks;       /* 0 when there is nothing to do */
    size_t scratch_bytes; /* that the launch needs on the device */
} Plan;

/* Of the operands' addresses, only their alignment and the distances between them affect the form.
 * The outputs' may still be 0. */
void plan_program(const Program *program, const Limits *limits, Plan *plan);

/* False only for row reductions that one kernel cannot do, or not in the order that they would have
 * alone. */
bool plan_is_sound(const Program *program, const Plan *plan);

/* Prepares a division by `extent` at the plan's index width. */
GpuopsAxis plan_divisor(const Plan *plan, int64_t extent);

#endif
