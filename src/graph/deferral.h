/* When a plain script's work runs.
 *
 * Lua has no reference counts, so an array that the script has dropped looks like one that it will
 * read again, until the garbage collector has run. The scheduler wants to be told which values must
 * exist. This file guesses that, bounds what a wrong guess costs, and asks for a collection where
 * knowing is cheaper than guessing. docs/speed/fusion.md gives the rules as a user sees them.
 *
 * Every function here that returns a Status may give STATUS_COLLECT. */
#ifndef GPUOPS_GRAPH_DEFERRAL_H
#define GPUOPS_GRAPH_DEFERRAL_H

#include "graph/compiled.h"

/* Readies a node that is about to be linked. If too much work is pending beneath it, that is stored
 * first. An input that has been computed before is marked to be stored next time. */
Status defer_admit(Context *context, Node *node);

/* Whether the pending value is a few operations on much smaller arrays, such as a grid made from
 * its axes. */
bool defer_is_expansion(const Value *value);

/* Notes that `bytes` of a value are about to be overwritten. */
void defer_note_write(Context *context, const Value *value, size_t bytes);

/* Whether a write from `source` over part of `old` may be deferred. If it might need a second
 * array, and memory is short, it should run at the call, where failing leaves the old value
 * readable. */
bool defer_can_wait_to_write(Context *context, const Value *old, const Layout *target,
                             Value *source, const Layout *read);

/* Collects garbage if dead readers could otherwise keep the writes so noted from going in place. */
Status defer_settle_writes(Context *context);

/* Stores those of the values that are pending. The caller holds them. It may reorder them. */
Status defer_store(Context *context, Value **values, int count);

/* The same for values on one device that the script has only just asked for, after the caller has
 * settled the writes. */
Status defer_store_new(Context *context, Value *const *values, int count);

/* Launches every deferred write, but for those on a lost device. */
Status defer_launch_writes(Context *context);

/* Stores every pending value that the script can reach, but for those on a lost device. */
Status defer_store_all(Context *context);

/* Makes a stored value's pending readers let go of it, where that is cheaper than copying it. */
Status defer_clear_readers(Context *context, Value *value);

/* Writes that could not be launched stay pending, and are tried again when their arrays are read.
 * They no longer come before other work, which they would otherwise stop for good. */
void defer_set_writes_aside(Context *context);

Status defer_store_holders(Context *context);

/* For the start of an operation. If the last collection left much memory held by pending values
 * alone, stores those that the script can reach, which lets go of it. */
static inline Status defer_relieve_memory(Context *context) {
    if (context->call.is_open)
        return compiled_limit_length(context);
    return context->collector.pending_hold_much ? defer_store_holders(context) : STATUS_OK;
}

#endif
