/* Decides whether fused kernels are worth compiling yet.
 *
 * A compile takes about 0.1 s and a launch a few microseconds, so a script that never repeats
 * itself would do best unfused, and one that does should be fused at once. A script's first fused
 * kernels are therefore compiled when they are met. Later ones wait, and their work runs one
 * operation at a time, until the time so lost suggests that a compile would pay. */
#ifndef GPUOPS_GRAPH_BUDGET_H
#define GPUOPS_GRAPH_BUDGET_H

#include "schedule/schedule.h"

/* The fused kernels of a schedule that are neither in memory nor on disk. Start from {0}. */
typedef struct {
    int distinct;
    int count; /* of the small kernels that would take as long to compile */
    Kernel *first, *last;
    bool unlikely; /* one of them looks as if it will not come again */
} MissingKernels;

void budget_init(Guesses *guesses);

void budget_add_missing(MissingKernels *missing, const ScheduledLaunch *launch);

/* If not, the schedule's work is to run unfused, and what that loses has been noted. */
bool budget_allows(Guesses *guesses, const DeviceState *state, const MissingKernels *missing,
                   Savings savings);

#endif
