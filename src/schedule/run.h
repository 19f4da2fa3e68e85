/* The running of a schedule, for the files that take part in it. */
#ifndef GPUOPS_SCHEDULE_RUN_H
#define GPUOPS_SCHEDULE_RUN_H

#include "kernel/bundle.h"
#include "schedule/draft.h"

enum { MOST_BUNDLE_MEMORIES = 96 };

typedef struct {
    Schedule *schedule;
    bool builds_kernels, lacks_kernel;
    /* Set for a survey, which launches and allocates nothing. */
    Status (*visit)(const ScheduledLaunch *, void *);
    void *argument;
    Draft *draft;           /* set for a run that only writes down its launches */
    uintptr_t imagined_end; /* of the addresses that a survey has made up */

    Step *uncommitted; /* the first step whose values are not stored yet */
    Step *current;     /* the first whose programs have not all been submitted */
    bool may_bundle;
    size_t explained; /* the length of the explanation, up to the last launch */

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

/* Makes the stream's next work wait for others that have used the memory. */
Status run_use(const Run *run, const Memory *memory);

/* Counts a copy that the current step needs, and the script did not ask for. */
void run_count_copy(const Run *run, size_t bytes);

Status run_take_buffer(Run *run, Lowered **lowered);

/* Launches a program whose memories are set, now or along with later ones, and takes its buffer.
 * `step` is NULL for a copy. */
Status run_submit(Run *run, Lowered *lowered, const Step *step);

/* Launches a planned program by itself, with the launch's kernel. */
Status run_launch(Run *run, ScheduledLaunch *launch, Lowered *lowered);

/* Copies bytes after all that has been submitted, without a kernel. */
Status run_copy_bytes(Run *run, const Memory *to, const Memory *from, Span span);

/* Launches what is waiting, and commits the steps that are then complete. */
Status run_flush(Run *run);

/* The caller has set `builds_kernels`, `visit` and `draft`. */
Status run_steps(Run *run, Schedule *schedule);

/* reuse.c -------------------------------------------------------------------------------------- */

void replays_free(struct Replays *replays);

/* stand_ins.c ---------------------------------------------------------------------------------- */

/* As run_launch, for a schedule that does not insist on exact kernels. */
Status run_stand_in(Run *run, ScheduledLaunch *launch, Lowered *lowered);

/* Shows a survey the copies that may be needed for the program's operands. */
Status survey_possible_copies(Run *run, const Program *program);

/* tasks.c -------------------------------------------------------------------------------------- */

/* Gives a task's step its memory, launches it, and takes the buffer. */
Status run_task(Run *run, Step *step, Lowered *lowered);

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
