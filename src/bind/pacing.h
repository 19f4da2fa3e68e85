/* Keeps Lua's incremental collector abreast of values that have finalizers.
 *
 * Such a value outlives the cycle that finds it dead, because it is freed only after its finalizer
 * has run. Lua counts it among the survivors, whose size sets the pause before the next cycle. In a
 * loop that makes little else, each pause is therefore longer than the last, and memory grows
 * without bound. To cancel that, we charge the collector for each such value with the bytes that it
 * will add to the pause. The collector's mode and parameters stay as the host chose them. */
#ifndef GPUOPS_BIND_PACING_H
#define GPUOPS_BIND_PACING_H

#include "bind/state.h"

enum {
    USERDATA_HEADER_BYTES = 32,
    /* Charges are handed to Lua in batches, so that most values cost only an addition. */
    CHARGE_BATCH_BYTES = 32 << 10,
};

/* As if that much had been allocated; for 0, one basic step. */
void bind_step_collector(lua_State *L, int kilobytes);

void bind_charge_collector(lua_State *L, Binding *binding);

/* To be called before making a userdata of that size with a finalizer. Like any allocation, it may
 * run finalizers. */
static inline void bind_pace_collector(lua_State *L, Binding *binding, size_t bytes) {
    binding->uncharged_bytes += USERDATA_HEADER_BYTES + bytes;
    if (binding->uncharged_bytes >= CHARGE_BATCH_BYTES)
        bind_charge_collector(L, binding);
}

/* bind_new_array, for a caller that has the binding at hand. */
static inline Array *binding_new_array(lua_State *L, Binding *binding) {
    bind_pace_collector(L, binding, sizeof(Array));
    Array *array = bind_new_object(L, CLASS_ARRAY, sizeof *array);
    array->buffer = NULL;
    return array;
}

#endif
