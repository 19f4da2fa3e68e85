/* What the planners of the different skeletons share. */
#ifndef GPUOPS_KERNEL_PLANNER_H
#define GPUOPS_KERNEL_PLANNER_H

#include "kernel/plan.h"

enum {
    WARP_THREADS = 32,
    BLOCK_THREADS = 256,
    LARGEST_BLOCK_THREADS = 1024,
    /* Blocks of BLOCK_THREADS that one multiprocessor holds. */
    RESIDENT_BLOCKS = 8,
    WIDE_ACCESS_BYTES = 16,
    /* The steps of a reduction that one thread takes, where there is a choice. */
    USUAL_SHARE = 8,
    LEAST_ELEMENTS_FOR_WHOLE_LANES = 1 << 16,
    LARGEST_ACCUMULATOR_IN_SHARED_MEMORY = 128,
    /* What is fetched early must outlast the work in between, so it gets little of the cache. */
    LOOKAHEAD_CACHE_SHARE = 12,
    VECTOR_LANES = 64,
    /* Work below this is not worth waking another host thread. */
    VECTOR_BLOCK_ELEMENTS = 32768,
};

/* Adds the axes to the plan, as one wherever every operand allows; always at least one. */
void append_axes(const Program *program, const AxisOrder *order, Plan *plan);

/* Adds axes of one element, until the plan has so many. */
void pad_axes(const Program *program, int end, Plan *plan);

/* Sets each operand's access for lanes along plan axes [first, last). Needs form.lanes and
 * form.step. */
void choose_accesses(const Program *program, const Limits *limits, int first, int last, Plan *plan);

/* Gives ACCESS_WINDOW to the operands that suit it. Needs the accesses for lanes with a step of 1.
 */
void plan_windows(const Program *program, Plan *plan);

/* Whether 32 bits are too few for the program's indices or offsets. */
bool needs_wide_index(const Program *program, const Limits *limits);

/* The largest element that the program loads or stores for each lane; 0 if there is none. */
size_t widest_element(const Program *program);

/* As many elements of that size as fit one wide access; a power of two. */
int lanes_in_wide_access(size_t itemsize);

/* Lanes for a host thread, whose stack has no room for many large elements. */
int vector_lanes(size_t itemsize);

/* Sets the plan's axes, the reduced ones leading, and its index width. */
void append_groups(const Program *program, const Limits *limits, const AxisGroup *reduced,
                   const AxisGroup *kept, Plan *plan);

/* Whether a host thread's lanes run along the reduced axes, rather than the kept ones. */
bool vector_lanes_run_along(const AxisGroup *reduced, const AxisGroup *kept);

/* choose_accesses for the group that form.lanes_reduced names. */
void choose_group_accesses(const Program *program, const Limits *limits, Plan *plan);

/* For a plan whose blocks are counted. */
void plan_lookahead(const Program *program, const Limits *limits, const Plan *plan,
                    GpuopsLookahead *ahead);

/* For a GPU's map: PlanForm.evicted_walks. */
uint64_t plan_evictions(const Program *program, const Limits *limits, const Plan *plan);

/* On a GPU: a scan's lanes at most, and the steps that a thread takes together with so many. */
int scan_most_lanes(const Program *program);
int scan_batch(const Program *program, int lanes);

void plan_scan(const Program *program, const Limits *limits, Plan *plan);
void plan_map(const Program *program, const Limits *limits, Plan *plan);
void plan_reduction(const Program *program, const Limits *limits, Plan *plan);

#endif
