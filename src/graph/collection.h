/* Ties the pool to the script's garbage collector, which cannot see how large an array is.
 *
 * The core never runs the collector itself. It gives STATUS_COLLECT, having lost nothing, and its
 * caller follows this protocol: collector_begin_call once; then, each time that status is given,
 * run the collection that `wanted` names, report it with collector_report, and make the call again.
 */
#ifndef GPUOPS_GRAPH_COLLECTION_H
#define GPUOPS_GRAPH_COLLECTION_H

#include "graph/context.h"

/* The start of the message when a device runs out of memory, by which compiled.c recognises that
 * error. */
#define OUT_OF_DEVICE_MEMORY "out of memory on "

void collector_init(Collector *collector);

static inline void collector_begin_call(Collector *collector) {
    collector->done = COLLECT_NONE;
    collector->tried_last_resort = false;
}

/* `found_all` says whether a young collection freed what had died since the last collection. */
void collector_report(Context *context, Collection collection, bool found_all, double seconds);

/* Whether the arrays that remain are, but for a few old ones, just those that the script holds. */
static inline bool collector_has_found_all(const Collector *collector) {
    return collector->done != COLLECT_NONE && collector->found_all;
}

/* Gives STATUS_COLLECT if a collection that finds all dead arrays would take less than `seconds`,
 * and the current call has not had one. */
Status collector_run_if_cheaper(Collector *collector, double seconds);

/* These give STATUS_COLLECT until the current call has had a full collection, or any that finds all
 * dead arrays. */
Status collector_run_full(Collector *collector);
Status collector_find_all(Collector *collector);

/* For the start of a compiled call: asks for a young collection if earlier results have piled up.
 * Later in the call, a result that is passed back in would live through two, and so grow old. */
Status collector_find_dead_results(Context *context);

/* Gives STATUS_COLLECT when enough has been allocated since the last collection, or when the device
 * is full; fails only if it is still full after a full one. */
Status memory_allocate(Context *context, DeviceState *state, size_t bytes, Block **block);

/* The same for memory that is released before the script goes on, and so brings no collection on.
 */
Status memory_allocate_briefly(Context *context, DeviceState *state, size_t bytes, Block **block);

void memory_release(DeviceState *state, Block *block);

/* Fails as memory_allocate would if so many bytes could not fit even on an empty device. */
Status memory_check_size(const Context *context, Device *device, size_t bytes);

/* Whether that much could be allocated; and whether with room to spare. */
bool memory_is_free(const DeviceState *state, size_t bytes);
bool memory_is_ample(const DeviceState *state, size_t bytes);

/* How much may be allocated before the next collection is due. */
size_t memory_headroom(const Context *context, const DeviceState *state);

/* From now on the context's new blocks are counted against this, or against nothing for 0. */
Status memory_set_hosts_limit(Context *context, size_t bytes);

/* What a script sets and sees: the context's own if the host has set a limit, or else the pool's. 0
 * lifts a limit, but not the host's. */
void memory_set_limit(Context *context, Device *device, size_t bytes);
PoolUsage memory_usage(const Context *context, Device *device);

#endif
