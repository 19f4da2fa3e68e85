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
} Skeleton;

/* As gpuops::Access in device/cursor.cuh. */
typedef enum {
    ACCESS_SAME,
    ACCESS_VECTOR,
    ACCESS_UNIT,
    ACCESS_STRIDED,
    ACCESS_SCATTERED,
    ACCESS_ACROSS,
    ACCESS_WINDOW,
    /* Added for an address whose lanes lie side by side and are all displaced alike. */
    ACCESS_TOGETHER = 0x80,
} Access;

/* The part of a plan that is compiled in, and so part of a kernel's key. No padding comes before
 * `access`. */
typedef struct {
    uint64_t still_walks;   /* bit k: walk k stays put along the reduced axes */
    uint64_t evicted_walks; /* bit k: what walk k loads leaves the cache first */
    uint16_t threads;
    uint8_t skeleton, wide_index, axes;
    uint8_t leading_axes; /* a map's line, or a reduction's reduced axes */
    uint8_t lanes, step, tile, batch, lanes_reduced;
    /* A scan's tiles each wait for those before; or one block does all of a row's splits in turn.
     */
    uint8_t chained;
    /* If not 0, a map works on several lines side by side, which take turns of so many chunks. */
    uint8_t turn_chunks;
    uint8_t holds_rows;    /* a team keeps its row in registers, `batch` steps to a thread */
    uint8_t whole_lanes;   /* the lanes divide the lines, so the kernel has no code for the ends */
    uint8_t block_teams;   /* each row has a block to itself, so a thread's stride is a constant */
    uint8_t evicts_writes; /* what it writes leaves the cache first, which keeps its rows there */
    uint8_t fetches_early; /* a reduction asks for its operands while the kernel ahead still runs */
    uint8_t is_general;    /* it assumes nothing of sizes and strides, and has axes to spare */
    uint8_t has_windows;
    uint8_t access[MAX_OPERANDS];
    /* Only with `has_windows`, and for operands of ACCESS_WINDOW: the one that is furthest back,
     * and how many elements after the aligned address before that one this one starts. */
    struct {
        uint8_t leader, place;
    } window[MAX_OPERANDS];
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
    int least_axes;       /* of a general map, or of each of a general reduction's two groups */
    int64_t blocks;       /* 0 when there is nothing to do */
    size_t scratch_bytes; /* that the launch needs on the device */
} Plan;

/* Of the operands' addresses, only their alignment and the distances between them affect the form.
 * The outputs' may still be 0. */
void plan_program(const Program *program, const Limits *limits, Plan *plan);

/* The plan of a general kernel: see general.h. That of a single operation has more axes to spare.
 */
void plan_general(const Program *program, const Limits *limits, bool is_single, Plan *plan);

/* Prepares a division by `extent` at the plan's index width. */
GpuopsAxis plan_divisor(const Plan *plan, int64_t extent);

#endif
