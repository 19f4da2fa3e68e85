#include "graph/survivors.h"

#include "graph/collection.h"

#include <stdlib.h>
#include <utlist.h>

enum { MOST_SEQUENCES = 1024 };

/* The list of these has the most recently used first. */
typedef struct Survivors {
    struct Survivors *prev, *next;
    uint64_t sequence;
    int64_t made, count;
    int64_t places[]; /* among the buffers that the call makes, the latest first */
} Survivors;

static void forget(CompiledCall *call, Survivors *survivors) {
    DL_DELETE(call->learned, survivors);
    call->learned_count--;
    free(survivors);
}

void survivors_free(Context *context) {
    while (context->call.learned)
        forget(&context->call, context->call.learned);
}

static const Survivors *recall(Context *context) {
    CompiledCall *call = &context->call;
    int64_t made = context->buffers_made - call->first_buffer;
    Survivors *found = call->learned;
    while (found && (found->sequence != call->sequence || found->made != made))
        found = found->next;
    if (found && found != call->learned) {
        DL_DELETE(call->learned, found);
        DL_PREPEND(call->learned, found);
    }
    return found;
}

/* After a full collection, the buffers that remain are the survivors. If they cannot be noted, the
 * next call finds them again. */
static void learn(Context *context) {
    CompiledCall *call = &context->call;
    size_t count = 0;
    for (Buffer *buffer = call_newest_buffer(context); buffer; buffer = call_older_buffer(buffer))
        count++;
    Survivors *survivors = malloc(sizeof *survivors + count * sizeof(int64_t));
    if (!survivors)
        return;
    *survivors =
        (Survivors){.sequence = call->sequence, .made = context->buffers_made - call->first_buffer};
    for (Buffer *buffer = call_newest_buffer(context); buffer; buffer = call_older_buffer(buffer))
        survivors->places[survivors->count++] = buffer->number - call->first_buffer;
    DL_PREPEND(call->learned, survivors);
    if (++call->learned_count > MOST_SEQUENCES)
        forget(call, call->learned->prev);
}

/* Memory that the host can see is no temporary. */
static bool may_be_dead(const Buffer *buffer) {
    return buffer->value && !buffer->is_result && !buffer->is_held_by_call &&
           !value_is_shared(buffer->value);
}

static bool any_may_be_dead(const Context *context) {
    for (Buffer *buffer = call_newest_buffer(context); buffer; buffer = call_older_buffer(buffer))
        if (may_be_dead(buffer))
            return true;
    return false;
}

/* Returns how long it would take to store the arrays that are kept only for being marked. */
static double withdraw_all_but(Context *context, const Survivors *survivors) {
    const int64_t *place = survivors->places, *end = place + survivors->count;
    double marked_seconds = 0;
    for (Buffer *buffer = call_newest_buffer(context); buffer; buffer = call_older_buffer(buffer)) {
        int64_t own = buffer->number - context->call.first_buffer;
        while (place != end && *place > own)
            place++;
        if (!may_be_dead(buffer) || (place < end && *place == own))
            continue;
        if (!buffer->is_marked)
            buffer_withdraw(buffer, WITHDRAWN_BY_CALL);
        else if (buffer->value->node)
            marked_seconds += value_storing_seconds(buffer->value);
    }
    return marked_seconds;
}

static void withdraw_all(Context *context) {
    for (Buffer *buffer = call_newest_buffer(context); buffer; buffer = call_older_buffer(buffer))
        if (may_be_dead(buffer))
            buffer_withdraw(buffer, WITHDRAWN_BY_CAPTURE);
}

Status survivors_withdraw_others(Context *context) {
    Collector *collector = &context->collector;
    if (context->capture) {
        withdraw_all(context);
        return STATUS_OK;
    }
    if (collector->done != COLLECT_FULL && !any_may_be_dead(context))
        return STATUS_OK;
    const Survivors *survivors = recall(context);
    if (!survivors) {
        TRY(collector_run_full(collector));
        learn(context);
        return STATUS_OK;
    }
    /* A loop inside the function may mark a result at each turn, as it would in a plain script. A
     * few small arrays are never worth a collection. */
    double marked_seconds = withdraw_all_but(context, survivors);
    return marked_seconds > 1e-4 ? collector_run_if_cheaper(collector, marked_seconds) : STATUS_OK;
}
