#include "bind/entry.h"

#include "bind/interrupts.h"
#include "graph/bad_indices.h"
#include "graph/streams.h"

#include <assert.h>
#include <stdio.h>

/* Their addresses are keys in the registry. */
static const char dispatcher_key = 0, message_key = 0, caller_key = 0;

enum { CALL_SLOTS = 3, FAILED = 1 };

/* CUDA's name for a stream that differs from thread to thread. */
enum { PER_THREAD_STREAM = 2 };

static const char no_room[] = "the Lua stack has no room for a call to gpuops";

/* (call[, value]) */
static int dispatch(lua_State *L) {
    const Entry *call = lua_touserdata(L, 1);
    bind_push_function(L, call->name, call->function, 0);
    lua_replace(L, 1);
    lua_pushlightuserdata(L, call->request);
    lua_insert(L, 2);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* Needs one free slot. NULL until the module is open. */
static char *message_of(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &message_key);
    char *message = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return message;
}

static int fail(char *message, const char *cause) {
    (void)snprintf(message, STATUS_MESSAGE_BYTES, "%s", cause);
    return FAILED;
}

static bool holds_value(lua_State *L, int index) {
    if (index <= LUA_REGISTRYINDEX)
        return index >= lua_upvalueindex(255) && !lua_isnone(L, index);
    return index != 0 && (index < 0 ? -index : index) <= lua_gettop(L);
}

/* Nothing outside lua_pcall allocates, except lua_checkstack, which does not raise. */
int entry_call(lua_State *L, Entry call) {
    char *message = L && lua_checkstack(L, 1) ? message_of(L) : NULL;
    if (!message)
        return FAILED;
    if (lua_status(L) != LUA_OK)
        return fail(message, "gpuops cannot be called on a coroutine that is suspended or dead");
    if (!lua_checkstack(L, CALL_SLOTS))
        return fail(message, no_room);
    int top = lua_gettop(L);
    if (call.index && holds_value(L, *call.index))
        lua_pushvalue(L, *call.index);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &dispatcher_key);
    lua_pushlightuserdata(L, &call);
    lua_rotate(L, top + 1, 2);
    assert(lua_iscfunction(L, top + 1));
    if (lua_pcall(L, lua_gettop(L) - top - 1, LUA_MULTRET, 0) == LUA_OK)
        return 0;
    fail(message, lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "a hook raised an error");
    lua_settop(L, top);
    return FAILED;
}

/* The error object is nil if there is no other, since making one could raise. */
static int fail_call(lua_State *L, int arguments, char *message, const char *cause) {
    lua_pop(L, arguments + 1);
    lua_pushnil(L);
    if (message)
        fail(message, cause);
    return LUA_ERRRUN;
}

int gpuops_call(lua_State *L, int arguments, int results) {
    if (!L || arguments < 0 || arguments >= lua_gettop(L))
        return LUA_ERRRUN;
    char *message = lua_checkstack(L, 1) ? message_of(L) : NULL;
    if (!message || !lua_checkstack(L, 2 + (results > 0 ? results : 0)))
        return fail_call(L, arguments, message, no_room);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &caller_key);
    lua_insert(L, -(arguments + 2));
    interrupts_enter_call(L);
    int outcome = lua_pcall(L, arguments + 1, results, 0);
    if (lua_checkstack(L, 1))
        interrupts_leave_call(L);
    if (outcome != LUA_OK)
        fail(message,
             lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "the error is not a string");
    return outcome;
}

const char *gpuops_error(lua_State *L) {
    if (!L)
        return "the Lua state is NULL";
    if (!lua_checkstack(L, 1))
        return no_room;
    const char *message = message_of(L);
    return message ? message : "gpuops is not open in this Lua state: call luaopen_gpuops first";
}

static int set_stream(lua_State *L) {
    StreamHandle handle = lua_touserdata(L, 1);
    Device *device = bind_current_device(L);
    if ((uintptr_t)handle == PER_THREAD_STREAM)
        bind_raise(L, "a state may change threads, so it cannot use the per-thread stream");
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a name, as CUDA's own special streams are */
    bool own = handle == GPUOPS_OWN_STREAM;
    bind_check(L, streams_choose_home(bind_context(L), device, own ? NULL : &handle));
    return 0;
}

int gpuops_set_stream(lua_State *L, void *stream) {
    return entry_call(L, (Entry){__func__, set_stream, stream, NULL});
}

static int synchronize(lua_State *L) {
    BIND_RUN(L, context_synchronize(bind_context(L)));
    return 0;
}

int gpuops_synchronize(lua_State *L) {
    return entry_call(L, (Entry){__func__, synchronize, NULL, NULL});
}

static int await_index_checks(lua_State *L) {
    BIND_RUN(L, bad_index_await(bind_context(L)));
    return 0;
}

int entry_await_index_checks(lua_State *L) {
    return entry_call(L, (Entry){"gpuops", await_index_checks, NULL, NULL});
}

void bind_open_entry(lua_State *L, const BindTables *tables) {
    lua_getfield(L, tables->core, "call_compiled");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &caller_key);
    /* It has no name, so that errors carry that of the function it calls. */
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushcclosure(L, dispatch, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &dispatcher_key);
    *(char *)lua_newuserdatauv(L, STATUS_MESSAGE_BYTES, 0) = '\0';
    lua_rawsetp(L, LUA_REGISTRYINDEX, &message_key);
}
