/* Remembers schedules of one launch by the structure of their work. When a loop comes round to the
 * same work, the launch is made again with new scalars and addresses, and nothing is planned. */
#ifndef GPUOPS_SCHEDULE_REPLAY_H
#define GPUOPS_SCHEDULE_REPLAY_H

#include "schedule/lower.h"

/* Stores the roots, if a launch is remembered for their structure. May give STATUS_COLLECT. */
Status replay_if_known(Schedule *schedule, Value *const *roots, int count, bool *replayed);

/* Keeps the launch that has just done all the work which replay_if_known last declined, if it has
 * met that structure before. Failing for lack of memory loses only time. */
void replay_remember(Schedule *schedule, const Lowered *lowered, FunctionHandle function);

void replays_free(struct Replays *replays);

#endif
