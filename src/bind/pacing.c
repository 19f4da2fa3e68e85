#include "bind/pacing.h"

/* The percentage of a value's size that it adds to the pause. Lua 5.5 also lets garbage grow during
 * a cycle, in proportion to the finalizers that it runs, so it is charged for that too. */
static int percent_to_charge(lua_State *L) {
#if LUA_VERSION_NUM >= 505
    return 2 * lua_gc(L, LUA_GCPARAM, LUA_GCPPAUSE, -1);
#else
    /* There is no call that only reads the pause. */
    int pause = lua_gc(L, LUA_GCSETPAUSE, 0);
    lua_gc(L, LUA_GCSETPAUSE, pause);
    return pause - 100;
#endif
}

void bind_step_collector(lua_State *L, int kilobytes) {
#if LUA_VERSION_NUM >= 505
    /* Lua 5.5 takes at most one basic step in a call, however large the debt. */
    enum { STEP_KILOBYTES = 8 };
    do {
        lua_gc(L, LUA_GCSTEP, (size_t)(kilobytes > 0 ? STEP_KILOBYTES : 0) << 10);
    } while ((kilobytes -= STEP_KILOBYTES) > 0);
#else
    lua_gc(L, LUA_GCSTEP, kilobytes);
#endif
}

void bind_charge_collector(lua_State *L, Binding *binding) {
    int kilobytes = (int)(binding->uncharged_bytes >> 10);
    binding->uncharged_bytes = 0;
    /* A step would run even a collector that the host has stopped. */
    if (lua_gc(L, LUA_GCISRUNNING) != 1)
        return;
    int charge = kilobytes * percent_to_charge(L) / 100;
    if (charge > 0)
        bind_step_collector(L, charge);
}
