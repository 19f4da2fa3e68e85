/* Errors that name the script's line, and the collections that the core asks for. */
#include "base/clock.h"
#include "bind/pacing.h"
#include "bind/state.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The name of the gpuops closure that a frame is running, or NULL. */
static const char *closure_name(lua_State *L, lua_Debug *frame) {
    int top = lua_gettop(L);
    const char *name = NULL;
    lua_getinfo(L, "f", frame);
    if (lua_getupvalue(L, top + 1, 1) && lua_touserdata(L, -1) == bind_binding(L) &&
        lua_getupvalue(L, top + 1, 2))
        name = lua_tostring(L, -1);
    lua_settop(L, top);
    return name;
}

/* The outermost gpuops function since the script's last frame, and the level of that frame. */
static const char *find_origin(lua_State *L, int *level) {
    const char *name = "gpuops";
    lua_Debug frame;
    for (*level = 0; lua_getstack(L, *level, &frame); ++*level) {
        lua_getinfo(L, "S", &frame);
        if (strcmp(frame.what, "C") == 0) {
            const char *outer = closure_name(L, &frame);
            name = outer ? outer : name;
        } else if (!bind_is_library(&frame)) {
            break;
        }
    }
    return name;
}

const char *bind_public_name(lua_State *L) {
    int level = 0;
    return find_origin(L, &level);
}

void bind_push_origin(lua_State *L) {
    int level = 0;
    const char *name = find_origin(L, &level);
    luaL_where(L, level);
    lua_pushfstring(L, "%s: ", name);
    lua_concat(L, 2);
}

static int do_nothing(lua_State *L) {
    (void)L;
    return 0;
}

void bind_allow_interruption(lua_State *L) {
    if (lua_gethookmask(L) & LUA_MASKCALL) {
        lua_pushcfunction(L, do_nothing);
        lua_call(L, 0, 0);
    }
}

void bind_raise(lua_State *L, const char *format, ...) {
    /* Formatted first: anything that allocates may run a finalizer, and change an argument. */
    char message[STATUS_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    luaL_checkstack(L, 4, message);
    /* Ctrl-C also stops a compiler. Were that reported, the interruption would come only after the
     * error had been caught, and so outside the pcall that it belongs to. */
    bind_allow_interruption(L);
    bind_push_origin(L);
    lua_pushstring(L, bind_binding(L)->closed ? STATE_IS_CLOSING : message);
    lua_concat(L, 2);
    lua_error(L);
    __builtin_unreachable();
}

void bind_fail(lua_State *L, Status status) {
    if (status != STATUS_EARLIER_ERROR)
        bind_raise(L, "%s", status_message());
    char message[STATUS_MESSAGE_BYTES];
    (void)snprintf(message, sizeof message, "%s", status_message());
    luaL_checkstack(L, 1, message);
    lua_pushstring(L, message);
    lua_error(L);
    __builtin_unreachable();
}

/* One step of Lua's collector is a whole young collection only in generational mode, and Lua has no
 * way to ask for the mode without setting it. So we drop a value, and see whether it goes. */
static bool collect_young(lua_State *L) {
    luaL_checkstack(L, 2, NULL);
    bind_push_slot(L, SLOT_SENTINEL);
    lua_newuserdatauv(L, 0, 0);
    lua_rawseti(L, -2, 1);
    bind_step_collector(L, 0);
    bool found_all = lua_rawgeti(L, -1, 1) == LUA_TNIL;
    lua_pop(L, 2);
    return found_all;
}

void bind_recover(lua_State *L, Status status) {
    assert(status != STATUS_OK);
    if (status != STATUS_COLLECT)
        bind_check(L, status);
    Context *context = bind_context(L);
    Collection collection = context->collector.wanted;
    /* A call from a finalizer would reset it, and this one might then retry for ever. */
    bool tried_last_resort = context->collector.tried_last_resort, found_all = true;
    double start = clock_seconds();
    if (collection == COLLECT_YOUNG)
        found_all = collect_young(L);
    else
        lua_gc(L, LUA_GCCOLLECT);
    context->collector.tried_last_resort = tried_last_resort;
    collector_report(context, collection, found_all, clock_seconds() - start);
}
