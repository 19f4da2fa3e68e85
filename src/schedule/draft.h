/* Makes a replay, by running a schedule on made-up addresses.
 *
 * Each piece of memory is given an address far from all others, with the alignment of the real one.
 * The launches are written down as commands. Any address in them then tells which memory it lies in
 * and where, and the first and last commands that name a piece of memory are its lifetime. */
#ifndef GPUOPS_SCHEDULE_DRAFT_H
#define GPUOPS_SCHEDULE_DRAFT_H

#include "kernel/launch.h"
#include "schedule/lower.h"
#include "schedule/packing.h"
#include "schedule/replay.h"

typedef struct {
    int offset, bytes; /* within the next command's arguments; an address has no bytes */
    const Input *scalar;
} DraftField;

/* Start from {0}. It keeps its memory from one replay to the next. */
typedef struct {
    Replay *replay; /* that is being made */
    const Structure *structure;
    LIST_OF(Lifetime) memories;
    LIST_OF(DraftField) fields;
} Draft;

/* Gives the slots of stored values their made-up addresses. The schedule has just been made, for
 * the work that has this structure. */
Status draft_begin(Draft *draft, const Structure *structure);

Status draft_allocate(Draft *draft, size_t bytes, char **address);

/* Stands for the stream's counters. */
uint32_t *draft_counters(void);

/* Notes the addresses and scalars of a bound and planned program, for the launch that is added
 * next. `starts` are where that launch's parameters hold the program's own. */
Status draft_note_program(Draft *draft, const Lowered *lowered,
                          const size_t starts[KERNEL_PARAMETERS]);

/* `start` is added to the offsets of what has been noted. */
Status draft_add_launch(Draft *draft, FunctionHandle function, const Launch *launch, size_t start);

Status draft_add_copy(Draft *draft, const StreamCopy *copy);

/* `arguments` are the node's task's, with the addresses filled in. */
Status draft_add_task(Draft *draft, const Node *node, const void *arguments);

/* Gives the caller the replay. */
Status draft_finish(Draft *draft, const Schedule *schedule, Replay **replay);

/* Drops a replay that was not finished. */
void draft_abandon(Draft *draft);

void draft_free(Draft *draft);

#endif
