/* What a host may have set on its thread or in its state when it calls gpuops, as a Lua module. */
#include "gpuops.h"

#include <fenv.h>
#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#ifdef __x86_64__
static unsigned long control_register(void) {
    return __builtin_ia32_stmxcsr() & ~(unsigned)0x3f;
}

static void flush_to_zero(void) {
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
}
#else
static unsigned long control_register(void) {
    unsigned long control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

static void flush_to_zero(void) {
    __asm__ volatile("msr fpcr, %0" : : "r"(control_register() | 1 << 24));
}
#endif

/* (name): also clears the exception flags. */
static int set_float_mode(lua_State *L) {
    enum { DEFAULT, FLUSH, UPWARD, DOWNWARD, TRAPS };
    static const char *const names[] = {"default", "flush", "upward", "downward", "traps", NULL};
    int mode = luaL_checkoption(L, 1, NULL, names);
    fesetenv(FE_DFL_ENV);
    if (mode == FLUSH)
        flush_to_zero();
    else if (mode == TRAPS)
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    else if (mode != DEFAULT)
        fesetround(mode == UPWARD ? FE_UPWARD : FE_DOWNWARD);
    return 0;
}

/* The mode and the exception flags, as a string to compare. Lua itself raises the inexact flag. */
static int float_state(lua_State *L) {
    lua_pushfstring(L, "%I %d %d %d", (lua_Integer)control_register(), fegetround(), fegetexcept(),
                    fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT));
    return 1;
}

/* (libraries, code): runs the code in a new state that has only the libraries named in that string,
 * and `open_gpuops`. Returns its result or its error, as a string. */
static int run_with_libraries(lua_State *L) {
    static const luaL_Reg libraries[] = {{"_G", luaopen_base}, {"string", luaopen_string}};
    const char *wanted = luaL_checkstring(L, 1), *code = luaL_checkstring(L, 2);
    lua_State *state = luaL_newstate();
    for (size_t k = 0; k < sizeof libraries / sizeof *libraries; k++)
        if (strstr(wanted, libraries[k].name))
            luaL_requiref(state, libraries[k].name, libraries[k].func, 1);
    lua_register(state, "open_gpuops", luaopen_gpuops);
    (void)luaL_dostring(state, code);
    lua_pushstring(L, luaL_tolstring(state, -1, NULL));
    lua_close(state);
    return 1;
}

int luaopen_caller(lua_State *L) {
    static const luaL_Reg functions[] = {{"set_float_mode", set_float_mode},
                                         {"float_state", float_state},
                                         {"run_with_libraries", run_with_libraries},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
