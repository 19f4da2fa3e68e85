#include "graph/collection.h"

#include "graph/graph.h"

#include <stdio.h>

/* Above this, a full collection is worth avoiding by trying a young one first. */
static const double SLOW_COLLECTION_SECONDS = 1e-3;

/* No collection is taken to cost less than this, since the call that asked for it must be made
 * again. */
static const double QUICKEST_COLLECTION_SECONDS = 1e-5;

/* Young collections put off the collector's own major ones, so now and then one is made full. */
static const double YOUNG_SECONDS_PER_FULL_SECOND = 16;

/* The garbage that is let pile up to spare quick collections. A GPU works on while they run. */
static const size_t MOST_GARBAGE_FOR_SPEED = (size_t)640 << 20;

/* The same for the results of compiled calls, which have no other garbage to wait for. */
enum { MOST_DEAD_RESULT_BYTES = 3 << 20, FEW_DEAD_RESULT_BYTES = 64 << 10 };

/* What pending values may hold on to before they are computed for the sake of memory. */
enum { LEAST_TOLERATED_BYTES = 8 << 20 };

void collector_init(Collector *collector) {
    *collector = (Collector){.young_finds_all = true,
                             .full_seconds = 1e-4,
                             .young_seconds = QUICKEST_COLLECTION_SECONDS};
}

/* The one source of STATUS_COLLECT. */
static Status ask_for(Collector *collector, Collection collection) {
    collector->wanted = collection;
    return STATUS_COLLECT;
}

Status collector_run_if_cheaper(Collector *collector, double seconds) {
    /* A young collection cannot free arrays that survived the last full one. So where much time
     * could be saved, a full one is run.
     */
    if (collector->done != COLLECT_FULL && seconds > SLOW_COLLECTION_SECONDS &&
        2 * collector->full_seconds < seconds)
        return ask_for(collector, COLLECT_FULL);
    if (collector_has_found_all(collector))
        return STATUS_OK;
    if (collector->young_finds_all && collector->done == COLLECT_NONE)
        return collector->young_seconds < seconds ? ask_for(collector, COLLECT_YOUNG) : STATUS_OK;
    return collector->full_seconds < seconds ? ask_for(collector, COLLECT_FULL) : STATUS_OK;
}

Status collector_run_full(Collector *collector) {
    return collector->done == COLLECT_FULL ? STATUS_OK : ask_for(collector, COLLECT_FULL);
}

Status collector_find_all(Collector *collector) {
    if (collector_has_found_all(collector))
        return STATUS_OK;
    bool tries_young = collector->young_finds_all && collector->done == COLLECT_NONE;
    return ask_for(collector, tries_young ? COLLECT_YOUNG : COLLECT_FULL);
}

static Collection young_or_overdue_full(const Collector *collector) {
    double young_seconds = collector->young_since_full * collector->young_seconds;
    return young_seconds > YOUNG_SECONDS_PER_FULL_SECOND * collector->full_seconds ? COLLECT_FULL
                                                                                   : COLLECT_YOUNG;
}

static void lower_to(size_t *threshold, size_t most) {
    *threshold = *threshold < most ? *threshold : most;
}

/* A young collection finds the results of recent calls. Arrays that have lived longer, such as the
 * state of a finished loop, take a full one, which is only run where it is quick. */
Status collector_find_dead_results(Context *context) {
    Collector *collector = &context->collector;
    bool full_is_quick = collector->full_seconds < SLOW_COLLECTION_SECONDS;
    for (uint32_t left = collector->young_finds_all ? context->used_devices : 0; left;
         left &= left - 1) {
        DeviceState *state = &context->states[__builtin_ctz(left)];
        size_t stored = state->stored_bytes;
        lower_to(&state->least_stored, stored);
        lower_to(&state->least_since_full, stored);
        size_t allowed = FEW_DEAD_RESULT_BYTES + state->least_stored / 4;
        lower_to(&allowed, MOST_DEAD_RESULT_BYTES);
        if (collector->done == COLLECT_NONE && stored - state->least_stored > allowed)
            return ask_for(collector, COLLECT_YOUNG);
        if (collector->done == COLLECT_YOUNG && full_is_quick &&
            stored - state->least_since_full > MOST_DEAD_RESULT_BYTES + state->least_since_full / 8)
            return ask_for(collector, COLLECT_FULL);
    }
    return STATUS_OK;
}

/* What the device moves in the time of four collections. */
static size_t worth_collecting(const DeviceState *state, double seconds) {
    size_t bytes = (size_t)(4 * seconds * state->device->limits.bytes_per_second);
    return seconds < SLOW_COLLECTION_SECONDS && bytes > MOST_GARBAGE_FOR_SPEED
               ? MOST_GARBAGE_FOR_SPEED
               : bytes;
}

static size_t half_of_free(PoolUsage usage) {
    return usage.in_use < usage.size ? (usage.size - usage.in_use) / 2 : 0;
}

/* Whichever of the context's limit and the pool's leaves less room. */
static PoolUsage tighter_usage(const MemoryLimit *limit, Device *device) {
    PoolUsage usage = pool_usage(device);
    if (!limit->account)
        return usage;
    PoolUsage own = {limit->account->bytes, limit->account->peak, usage.pooled, limit->bytes};
    return half_of_free(own) <= half_of_free(usage) ? own : usage;
}

static PoolUsage usage_of(const DeviceState *state) {
    return tighter_usage(state->limit, state->device);
}

Status memory_set_hosts_limit(Context *context, size_t bytes) {
    MemoryLimit *limit = &context->limit;
    if (!limit->account && !(limit->account = account_create()))
        return FAIL_HOST_MEMORY();
    limit->hosts = limit->bytes = bytes > 0 ? bytes : SIZE_MAX;
    return STATUS_OK;
}

void memory_set_limit(Context *context, Device *device, size_t bytes) {
    MemoryLimit *limit = &context->limit;
    if (limit->account)
        limit->bytes = bytes > 0 && bytes < limit->hosts ? bytes : limit->hosts;
    else
        pool_set_limit(device, bytes);
}

PoolUsage memory_usage(const Context *context, Device *device) {
    PoolUsage usage = pool_usage(device);
    const Account *account = context->limit.account;
    return account ? (PoolUsage){account->bytes, account->peak, usage.pooled, context->limit.bytes}
                   : usage;
}

bool memory_is_free(const DeviceState *state, size_t bytes) {
    return bytes / 2 <= half_of_free(usage_of(state));
}

bool memory_is_ample(const DeviceState *state, size_t bytes) {
    return bytes <= half_of_free(usage_of(state));
}

/* Garbage may grow to the size of the live arrays, or to what the device moves in the time of four
 * collections, so that collecting never dominates. Half of the free memory is always left, for
 * storing the pending values that hold on to the rest. */
size_t memory_headroom(const Context *context, const DeviceState *state) {
    PoolUsage usage = usage_of(state);
    size_t room = worth_collecting(state, context->collector.full_seconds);
    if (room > usage.size / 4)
        room = usage.size / 4;
    if (room < state->buffered_bytes)
        room = state->buffered_bytes;
    return room < half_of_free(usage) ? room : half_of_free(usage);
}

typedef struct {
    char text[32];
} BytesText;

static BytesText bytes_text(size_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 10240; unit++)
        bytes = (bytes + 512) / 1024;
    BytesText text;
    snprintf(text.text, sizeof text.text, "%zu %s", bytes, units[unit]);
    return text;
}

static Status fail_out_of_memory(const MemoryLimit *limit, Device *device, size_t bytes) {
    PoolUsage usage = tighter_usage(limit, device);
    return FAIL(OUT_OF_DEVICE_MEMORY "%s: %zu bytes (%s) are needed, with %s in use %s %s",
                device->name, bytes, bytes_text(bytes).text, bytes_text(usage.in_use).text,
                usage.size < device->limits.memory_bytes ? "under a limit of" : "of the device's",
                bytes_text(usage.size).text);
}

Status memory_check_size(const Context *context, Device *device, size_t bytes) {
    const MemoryLimit *limit = &context->limit;
    return bytes <= tighter_usage(limit, device).size ? STATUS_OK
                                                      : fail_out_of_memory(limit, device, bytes);
}

/* The next thing to try when memory must be found. A young collection comes first, since even a
 * quick full one would delay each launch of a loop whose results are large. */
static Collection next_collection(const Collector *collector) {
    if (collector->done != COLLECT_NONE)
        return collector->done == COLLECT_FULL ? COLLECT_NONE : COLLECT_FULL;
    if (collector->full_seconds > SLOW_COLLECTION_SECONDS)
        return COLLECT_YOUNG;
    return collector->young_finds_all ? young_or_overdue_full(collector) : COLLECT_FULL;
}

static Collection collection_due(const Context *context, DeviceState *state, size_t bytes) {
    const Collector *collector = &context->collector;
    /* Arrays may have been freed, or the limit changed, since the thresholds were set. */
    size_t stored = state->stored_bytes;
    lower_to(&state->threshold, stored + half_of_free(usage_of(state)));
    lower_to(&state->young_threshold, stored + worth_collecting(state, collector->young_seconds));
    if (stored + bytes > state->threshold)
        return next_collection(collector);
    /* Dead temporaries that are found early are reused while the pool is still small. A compiled
     * call withdraws its own. */
    if (stored <= state->young_threshold || collector->done != COLLECT_NONE ||
        context->call.is_open)
        return COLLECT_NONE;
    return young_or_overdue_full(collector);
}

/* Whether `bytes` might be found by storing the pending values that keep old contents alive. */
static bool could_reclaim(const DeviceState *state, size_t bytes) {
    size_t held = state->stored_bytes > state->buffered_bytes
                      ? state->stored_bytes - state->buffered_bytes
                      : 0;
    return held > 0 && bytes <= held + 2 * half_of_free(usage_of(state));
}

static Status handle_shortage(Collector *collector, const DeviceState *state, size_t bytes) {
    if (collector->done != COLLECT_FULL)
        return ask_for(collector, next_collection(collector));
    if (collector->tried_last_resort || !could_reclaim(state, bytes))
        return fail_out_of_memory(state->limit, state->device, bytes);
    collector->pending_hold_much = collector->tried_last_resort = true;
    return ask_for(collector, COLLECT_FULL);
}

/* By asking for many sizes in turn, a script could otherwise leave the pool holding far more than
 * its limit. */
static Status allocate_on_account(const MemoryLimit *limit, Device *device, size_t bytes,
                                  Block **block) {
    enum { POOLED_SLACK_BYTES = 256 << 20 };
    size_t held = limit->account->bytes, pooled = pool_usage(device).pooled;
    *block = NULL;
    if (bytes > 0 && (held > limit->bytes || bytes > limit->bytes - held))
        return STATUS_OK;
    if (pooled > POOLED_SLACK_BYTES && pooled - POOLED_SLACK_BYTES > limit->hosts)
        pool_trim(device);
    TRY(pool_allocate(device, bytes, block));
    if (*block)
        account_charge(limit->account, *block);
    return STATUS_OK;
}

Status memory_allocate_briefly(Context *context, DeviceState *state, size_t bytes, Block **block) {
    TRY(context->limit.account ? allocate_on_account(&context->limit, state->device, bytes, block)
                               : pool_allocate(state->device, bytes, block));
    if (!*block)
        return handle_shortage(&context->collector, state, bytes);
    (*block)->is_constant = context->capture && !state->stream->recording;
    state->stored_bytes += bytes;
    return STATUS_OK;
}

Status memory_allocate(Context *context, DeviceState *state, size_t bytes, Block **block) {
    Collection due = collection_due(context, state, bytes);
    if (due != COLLECT_NONE)
        return ask_for(&context->collector, due);
    TRY(memory_allocate_briefly(context, state, bytes, block));
    /* This call's results have just lived through a full collection, so only another could free
     * them. If they counted as garbage, each such collection would bring on the next. */
    if (context->collector.done == COLLECT_FULL)
        state->threshold += bytes;
    return STATUS_OK;
}

void memory_release(DeviceState *state, Block *block) {
    if (!block->dispose)
        state->stored_bytes -= block->bytes;
    pool_release(block);
}

/* An array with a deferred write has a pending value, but the memory of its old one is still its
 * own. */
static size_t bytes_being_written(const Context *context, const DeviceState *state) {
    size_t bytes = 0;
    for (const Buffer *buffer = context->written; buffer; buffer = buffer->next_written)
        if (buffer->value->node && buffer->value->state == state)
            bytes += buffer->value->bytes;
    return bytes;
}

/* One slow collection may be an accident, such as the process being descheduled. */
static void update_estimate(double *estimate, double seconds) {
    seconds = seconds > QUICKEST_COLLECTION_SECONDS ? seconds : QUICKEST_COLLECTION_SECONDS;
    *estimate = seconds < 8 * *estimate ? seconds : 8 * *estimate;
}

void collector_report(Context *context, Collection collection, bool found_all, double seconds) {
    Collector *collector = &context->collector;
    bool full = collection == COLLECT_FULL;
    collector->done = collection;
    collector->found_all = full || found_all;
    collector->young_since_full = full ? 0 : collector->young_since_full + 1;
    if (!full)
        collector->young_finds_all = found_all;
    update_estimate(full ? &collector->full_seconds : &collector->young_seconds, seconds);
    for (DeviceState *state = context->states; state < context->states + MAX_DEVICES; state++) {
        state->young_threshold = SIZE_MAX;
        state->least_stored = state->stored_bytes;
        if (!state->device || !full)
            continue;
        size_t headroom = memory_headroom(context, state);
        state->least_since_full = state->stored_bytes;
        state->threshold = state->stored_bytes + headroom;
        /* However quick collections are, a little memory is not worth an extra kernel. */
        size_t tolerated = LEAST_TOLERATED_BYTES;
        lower_to(&tolerated, half_of_free(usage_of(state)));
        tolerated = tolerated > headroom ? tolerated : headroom;
        collector->pending_hold_much |=
            state->stored_bytes >
            state->buffered_bytes + bytes_being_written(context, state) + tolerated;
    }
}
