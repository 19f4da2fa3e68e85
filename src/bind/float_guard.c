#include "bind/float_guard.h"

#include "base/float_mode.h"
#include "bind/compile.h"
#include "bind/traces.h"

#include <fenv.h>

/* Calls the running closure again, protected, since the caller's mode must come back after an error
 * too. It could not come back at a yield, so the call has no continuation, and refuses one. */
__attribute__((noinline)) static int call_again_in_default_mode(lua_State *L) {
    lua_Debug frame;
    lua_getstack(L, 0, &frame);
    lua_getinfo(L, "f", &frame);
    lua_insert(L, 1);
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    int outcome = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    fesetenv(&callers);
    return outcome == LUA_OK ? lua_gettop(L) : lua_error(L);
}

int bind_call_guarded(lua_State *L) {
    FloatFlags flags = float_flags();
    if (!float_mode_is_default(flags))
        return call_again_in_default_mode(L);
    Binding *binding = bind_binding(L);
    bind_note_thread(L, binding);
    int results = binding->context.traces.visible_count > 0 && bind_follow_rule(L)
                      ? lua_gettop(L)
                      : lua_tocfunction(L, lua_upvalueindex(GUARDED_FUNCTION_UPVALUE))(L);
    if (float_flags() != flags)
        float_set_flags(flags);
    return results;
}
