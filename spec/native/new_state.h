/* lua_newstate, which has a third argument from Lua 5.5 on. */
#ifndef GPUOPS_SPEC_NEW_STATE_H
#define GPUOPS_SPEC_NEW_STATE_H

#include <lua.h>

static inline lua_State *new_state_with(lua_Alloc allocate, void *context) {
#if LUA_VERSION_NUM >= 505
    return lua_newstate(allocate, context, 0);
#else
    return lua_newstate(allocate, context);
#endif
}

#endif
