/* The running of a schedule, for the files that take part in it. */
#ifndef GPUOPS_SCHEDULE_RUN_H
#define GPUOPS_SCHEDULE_RUN_H

#include "kernel/bundle.h"
#include "schedule/lower.h"

enum { MOST_BUNDLE_MEMORIES = 96 };

typedef struct {
    Schedule *schedule;
    bool builds_kernels, lacks_kernel;
    /* Set for a survey, which launches and allocates nothing. */
    Status (*visit)(const ScheduledLaunch *, void *);
    void *argument;
    uintptr_t imagined_end; /* of the addresses that a survey has made up */

    Step *uncommitted; /* the first step whose values are not stored yet */
    Step *current;     /* the first whose programs have not all been submitted */
    bool may_bundle, has_submitted;
    const Lowered *only_program; /* if the whole schedule is one, with no copies; or NULL */

    /* Submitted, but waiting for more small maps to join it. */
    ScheduledLaunch first;
    Lowered *first_lowered; /* NULL if nothing waits */
    int memory_count;
    Memory memories[MOST_BUNDLE_MEMORIES];
    Bundle bundle;

    int scratch_count; /* blocks that only the current step needs */
    Block *scratch[MAX_OPERANDS + MAX_PORTS];
} Run;

/* run.c ---------------------------------------------------------------------------------------- */

/* Sets the memory's base and block. These may give STATUS_COLLECT. Scratch memory lasts until the
 * current step is launched. */
Status run_allocate(Run *run, size_t bytes, Memory *memory);
Status run_allocate_scratch(Run *run, size_t bytes, Memory *memory);

Status run_take_buffer(Run *run, Lowered **lowered);

/* Launches a program whose memories are set, now or along with later ones, and takes its buffer.
 * `step` is NULL for a copy. */
Status run_submit(Run *run, Lowered *lowered, const Step *step);

/* Copies bytes after all that has been submitted, without a kernel. */
Status run_copy_bytes(Run *run, const Memory *to, const Memory *from, Span span);

/* memory.c ------------------------------------------------------------------------------------- */

/* Gives the step's results memory, submits the copies which that takes, and sets the memories of
 * the step's program. */
Status place_results(Run *run, Step *step, Lowered *lowered);

/* copies.c ------------------------------------------------------------------------------------- */

Status copy_whole(Run *run, const Memory *to, const Memory *from, size_t bytes);

/* Copies at least the first `bytes` of `from` that are not in the region. */
Status copy_around(Run *run, const Memory *to, const Memory *from, size_t bytes,
                   const Region *region);

/* Copies the region's elements to the start of `to`, and gives their strides there. */
Status copy_compactly(Run *run, const Memory *to, const Memory *from, const Region *region,
                      const Dtype *dtype, int64_t *strides);

/* What copy_compactly writes. */
size_t compact_bytes(const Region *region);

#endif
