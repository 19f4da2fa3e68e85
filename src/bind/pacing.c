#include "bind/pacing.h"

/* Lua has no call that only reads the pause, which is a percentage. */
static int pause_of(lua_State *L) {
    int pause = lua_gc(L, LUA_GCSETPAUSE, 0);
    lua_gc(L, LUA_GCSETPAUSE, pause);
    return pause;
}

void bind_charge_collector(lua_State *L, Binding *binding) {
    int kilobytes = (int)(binding->uncharged_bytes >> 10);
    binding->uncharged_bytes = 0;
    /* A step would run even a collector that the host has stopped. */
    if (lua_gc(L, LUA_GCISRUNNING) != 1)
        return;
    int charge = kilobytes * (pause_of(L) - 100) / 100;
    if (charge > 0)
        lua_gc(L, LUA_GCSTEP, charge);
}
