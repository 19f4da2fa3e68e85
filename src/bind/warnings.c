#include "bind/warnings.h"

#include "bind/state.h"

#include <stdarg.h>
#include <string.h>
#include <xxhash.h>

void bind_warn(lua_State *L, const char *format, ...) {
    luaL_checkstack(L, 4, NULL);
    bind_push_origin(L);
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    lua_warning(L, WARNING_PREFIX, true);
    lua_warning(L, lua_tostring(L, -2), true);
    lua_warning(L, lua_tostring(L, -1), false);
    lua_pop(L, 2);
}

static uint64_t times_forgotten;

void bind_forget_warnings(void) {
    times_forgotten++;
}

/* Notes that the script's current line has been warned of `subject`, and says whether that is new.
 * A line that means what it says comes here on every run, so no string is made. */
static bool is_first_warning(lua_State *L, const char *subject) {
    lua_Debug frame;
    uint64_t key = XXH3_64bits_withSeed(subject, strlen(subject), times_forgotten);
    for (int level = 1; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.currentline >= 0 && !bind_is_library(&frame)) {
            key = XXH3_64bits_withSeed(frame.short_src, strlen(frame.short_src),
                                       key + (uint64_t)frame.currentline);
            break;
        }
    }
    luaL_checkstack(L, 3, NULL);
    bind_push_slot(L, SLOT_WARNED);
    bool is_first = lua_rawgeti(L, -1, (lua_Integer)key) == LUA_TNIL;
    if (is_first) {
        lua_pushboolean(L, true);
        lua_rawseti(L, -3, (lua_Integer)key);
    }
    lua_pop(L, 2);
    return is_first;
}

static bool is_called_by_library(lua_State *L) {
    lua_Debug caller;
    return lua_getstack(L, 1, &caller) && lua_getinfo(L, "S", &caller) && bind_is_library(&caller);
}

void bind_warn_of_slip(lua_State *L, const char *format, const char *subject) {
    if (!is_called_by_library(L) && is_first_warning(L, subject))
        bind_warn(L, format, subject);
}

static const char BOOLEAN_SLIP[] = "got a Lua %s. If the boolean is meant, pass gpu.bool(value)";

static const char *boolean_subject(lua_State *L, int index) {
    return lua_toboolean(L, index)
               ? "true, which is what ~= gives for an array: :ne compares elements, as :eq does"
               : "false, which is what == gives for an array: :eq compares elements";
}

void bind_warn_of_boolean(lua_State *L, int index) {
    bind_warn_of_slip(L, BOOLEAN_SLIP, boolean_subject(L, index));
}

/* The library uses these two for slips in the arguments that it was given. */
static int core_warn_once(lua_State *L) {
    const char *message = bind_check_string(L, 1, "the message");
    if (is_first_warning(L, message))
        bind_warn(L, "%s", message);
    return 0;
}

static int core_warn_if_boolean(lua_State *L) {
    if (lua_isboolean(L, 1) && is_first_warning(L, boolean_subject(L, 1)))
        bind_warn(L, BOOLEAN_SLIP, boolean_subject(L, 1));
    return 0;
}

void bind_open_warnings(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {{"warn_if_boolean", core_warn_if_boolean}, {NULL, NULL}};
    bind_set_functions(L, tables->core, functions);
    /* A warning names this label if no public function is running, as for a missing name. */
    bind_push_function(L, "gpu", core_warn_once, 0);
    lua_setfield(L, tables->core, "warn_once");
}
