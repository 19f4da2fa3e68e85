/* A call of a compiled function, or the one call that a capture records.
 *
 * The function's Lua runs as ever. But while the call is open, every operation stays pending: also
 * those that a plain script runs at once, such as a library's product, a kernel with effects, or a
 * write to memory that the host can see. At the return it is known which arrays are still wanted
 * (survivors.h). The others are withdrawn, so the scheduler sees exact lifetimes, and all the work
 * runs as one schedule.
 *
 * Every function here that returns a Status may give STATUS_COLLECT. */
#ifndef GPUOPS_GRAPH_COMPILED_H
#define GPUOPS_GRAPH_COMPILED_H

#include "graph/graph.h"

/* A call is run in parts of about so many operations. */
enum { PART_NODES = 8192 };

/* No call may be open. `function` tells one compiled function from another. */
Status compiled_begin(Context *context, uint64_t function);

/* The same for a call that compiled_suspend has closed, or for a capture. */
void compiled_open(Context *context, uint64_t function);

/* Runs the call's work and closes it, also after an error. The caller has set `is_result` in the
 * buffers that the function returns. With no call open, this and compiled_suspend do nothing. */
Status compiled_finish(Context *context);

/* Runs what cannot be left pending in a plain script, and closes the call, also after an error. The
 * arrays made so far become ordinary ones. */
Status compiled_suspend(Context *context);

/* Closes the call, and runs nothing. */
void compiled_abandon(Context *context);

void compiled_free(Context *context);

/* While a call is open ------------------------------------------------------------------------- */

static inline bool buffer_is_made_in_call(const Buffer *buffer) {
    return buffer->context->call.is_open && buffer->number >= buffer->context->call.first_buffer;
}

/* Adds to the sequence of operations by which the call is recognised. */
static inline void compiled_note_operation(Context *context, uint64_t operation) {
    uint64_t mixed = (context->call.sequence ^ operation) * UINT64_C(0x9e3779b97f4a7c15);
    context->call.sequence = mixed ^ mixed >> 29;
}

/* Readies a node that is about to be linked. */
void compiled_admit(Context *context, Node *node);

/* Makes room for one more effect, so that compiled_add_effect cannot fail. */
Status compiled_reserve_effect(Context *context);

/* Has the value's node run even if nothing reads it, and in order with other such nodes. */
void compiled_add_effect(Context *context, Value *token);

/* Notes that the buffer is about to be written. */
Status compiled_note_write(Context *context, Buffer *buffer);

/* Notes that memory which the host can see is about to be used. Work on it must run at once if it
 * overlaps other such memory, since the graph does not know that the two are one. */
Status compiled_note_shared(Context *context, const Block *block, bool *at_once);

/* Notes that a value which was pending before the call is about to be used. */
Status compiled_note_earlier_work(Context *context, Value *value);

/* What gpu.eval does: the buffer outlasts the call, and is stored by then. */
Status compiled_mark(Context *context, Buffer *buffer);

/* Stores some values of one device, and runs the effects that have been recorded for it. */
Status compiled_store(Context *context, Value *const *values, int count);

/* Runs the effects and the writes to older arrays, and stores what has been marked or reads memory
 * that the host can see. Afterwards the host may touch that memory. */
Status compiled_flush(Context *context);

Status compiled_end_part(Context *context);

/* A very long call is run in parts, which bounds the memory of its graph. */
static inline Status compiled_limit_length(Context *context) {
    return context->call.part_nodes >= PART_NODES ? compiled_end_part(context) : STATUS_OK;
}

#endif
