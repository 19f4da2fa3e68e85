/* gpuops.h as a Lua module for the gpuops command. Addresses are integers, and a call that fails
 * returns nil and the message. */
#include "bind/dlpack.h"
#include "gpuops.h"
#include "new_state.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(performance-no-int-to-ptr) */
static int releases;

static void count_release(void *counter) {
    ++*(int *)counter;
}

static void *address_at(lua_State *L, int index) {
    return (void *)luaL_checkinteger(L, index);
}

/* `top` is the stack's before the call, which should have pushed `pushed` values. */
static int finish(lua_State *L, int status, int top, int pushed) {
    if (lua_gettop(L) != top + (status == 0 ? pushed : 0))
        return luaL_error(L, "the call left the stack wrong");
    if (status != 0) {
        lua_pushnil(L);
        lua_pushstring(L, gpuops_error(L));
        return 2;
    }
    if (pushed == 0)
        lua_pushboolean(L, true);
    return 1;
}

/* (bytes): their address, and the userdata that holds them. */
static int allocate(lua_State *L) {
    size_t length = 0;
    const char *bytes = luaL_checklstring(L, 1, &length);
    lua_pushinteger(L, (lua_Integer)memcpy(lua_newuserdatauv(L, length, 0), bytes, length));
    lua_insert(L, -2);
    return 2;
}

static int peek(lua_State *L) {
    lua_pushlstring(L, address_at(L, 1), (size_t)luaL_checkinteger(L, 2));
    return 1;
}

static int poke(lua_State *L) {
    size_t length = 0;
    const char *bytes = luaL_checklstring(L, 2, &length);
    memcpy(address_at(L, 1), bytes, length);
    return 0;
}

static int read_list(lua_State *L, const char *field, int64_t *integers) {
    lua_getfield(L, 1, field);
    int count = (int)lua_rawlen(L, -1);
    for (int k = 0; k < count && k < GPUOPS_MAX_DIMS; k++) {
        lua_rawgeti(L, -1, k + 1);
        integers[k] = lua_tointeger(L, -1);
        lua_pop(L, 1);
    }
    return count;
}

static void write_list(lua_State *L, const char *field, const int64_t *integers, int count) {
    lua_newtable(L);
    for (int k = 0; k < count; k++) {
        lua_pushinteger(L, integers[k]);
        lua_rawseti(L, -2, k + 1);
    }
    lua_setfield(L, -2, field);
}

/* (view as a table, or nothing) */
static int push_array(lua_State *L) {
    if (lua_isnone(L, 1))
        return finish(L, gpuops_push_array(L, NULL, NULL, NULL), 0, 1);
    gpuops_view view = {0};
    read_list(L, "strides", view.strides);
    view.ndim = read_list(L, "shape", view.shape);
    if (lua_getfield(L, 1, "ndim") != LUA_TNIL)
        view.ndim = (int)lua_tointeger(L, -1);
    lua_getfield(L, 1, "data");
    view.data = address_at(L, -1);
    lua_getfield(L, 1, "dtype");
    view.dtype = lua_tostring(L, -1);
    lua_getfield(L, 1, "device");
    view.device = lua_tostring(L, -1);
    lua_getfield(L, 1, "readonly");
    view.readonly = lua_toboolean(L, -1);
    int top = lua_gettop(L);
    return finish(L, gpuops_push_array(L, &view, count_release, &releases), top, 1);
}

/* (value[, index]): the value is at index 1 of a stack of one. */
static int index_to_use(lua_State *L) {
    int index = (int)luaL_optinteger(L, 2, -1);
    lua_settop(L, 1);
    return index;
}

static int revoke_loan(lua_State *L) {
    return finish(L, gpuops_revoke(L, index_to_use(L)), 1, 0);
}

static int to_array(lua_State *L) {
    gpuops_view view;
    int status = gpuops_to_array(L, index_to_use(L), &view);
    if (status != 0)
        return finish(L, status, 1, 0);
    lua_newtable(L);
    lua_pushinteger(L, (lua_Integer)view.data);
    lua_setfield(L, -2, "data");
    lua_pushstring(L, view.dtype);
    lua_setfield(L, -2, "dtype");
    lua_pushstring(L, view.device);
    lua_setfield(L, -2, "device");
    lua_pushboolean(L, view.readonly);
    lua_setfield(L, -2, "readonly");
    write_list(L, "shape", view.shape, view.ndim);
    write_list(L, "strides", view.strides, view.ndim);
    return finish(L, 0, 1, 1);
}

static int push_dlpack(lua_State *L) {
    return finish(L, gpuops_push_dlpack(L, address_at(L, 1)), 1, 1);
}

/* Exports the value, and imports the tensor again. */
static int through_dlpack(lua_State *L) {
    struct DLManagedTensorVersioned *tensor = NULL;
    int status = gpuops_to_dlpack(L, index_to_use(L), &tensor);
    if (status == 0 && (status = gpuops_push_dlpack(L, tensor)) != 0)
        tensor->deleter(tensor);
    return finish(L, status, 1, 1);
}

static int set_stream(lua_State *L) {
    return finish(L, gpuops_set_stream(L, address_at(L, 1)), 1, 0);
}

static int synchronize(lua_State *L) {
    return finish(L, gpuops_synchronize(L), 0, 0);
}

/* (fn, ...): as pcall, and after an error gpuops_error's text too. */
static int call(lua_State *L) {
    bool succeeded = gpuops_call(L, lua_gettop(L) - 1, LUA_MULTRET) == LUA_OK;
    if (!succeeded)
        lua_pushstring(L, gpuops_error(L));
    lua_pushboolean(L, succeeded);
    lua_insert(L, 1);
    return lua_gettop(L);
}

static int set_option(lua_State *L) {
    int top = lua_gettop(L);
    return finish(L, gpuops_set_option(L, lua_tostring(L, 1), lua_tostring(L, 2)), top, 0);
}

static int get_stat(lua_State *L) {
    int64_t value = 0;
    int top = lua_gettop(L), status = gpuops_get_stat(L, lua_tostring(L, 1), &value);
    if (status == 0)
        lua_pushinteger(L, value);
    return finish(L, status, top, 1);
}

static int use_pack(lua_State *L) {
    size_t size = 0;
    int top = lua_gettop(L);
    const char *bytes = lua_tolstring(L, 1, &size);
    return finish(L, gpuops_use_pack(L, bytes, size), top, 0);
}

static int count_releases(lua_State *L) {
    lua_pushinteger(L, releases);
    return 1;
}

/* (coroutine, or nothing for a state without gpuops): the message of a call that fails there. */
static int failure_in(lua_State *L) {
    lua_State *bare = luaL_newstate(), *state = lua_isnone(L, 1) ? bare : lua_tothread(L, 1);
    lua_pushstring(L, gpuops_synchronize(state) != 0 ? gpuops_error(state) : NULL);
    lua_close(bare);
    return 1;
}

/* `allowed` counts down the allocations that may succeed, unless it is negative. */
static void *allocate_while_allowed(void *allowed, void *memory, size_t old_bytes, size_t bytes) {
    int *left = allowed;
    if (bytes == 0) {
        free(memory);
        return NULL;
    }
    if (memory && bytes <= old_bytes)
        return realloc(memory, bytes);
    if (*left == 0)
        return NULL;
    *left -= *left > 0;
    return realloc(memory, bytes);
}

/* (count): with that many Lua allocations allowed, and no protected call, lends, describes and
 * revokes. Returns the message or nil, and the loans made less those released by lua_close. */
static int starve(lua_State *L) {
    int allowed = -1, released = 0;
    float element = 0;
    gpuops_view view = {.data = &element, .dtype = "float32", .device = "cpu"};
    lua_State *state = new_state_with(allocate_while_allowed, &allowed);
    luaL_openlibs(state);
    luaL_requiref(state, "gpuops", luaopen_gpuops, false);
    allowed = (int)luaL_checkinteger(L, 1);
    bool lent = gpuops_push_array(state, &view, count_release, &released) == 0;
    bool failed = !lent || gpuops_to_array(state, -1, &view) != 0 ||
                  gpuops_synchronize(state) != 0 || gpuops_revoke(state, -1) != 0;
    lua_pushstring(L, failed ? gpuops_error(state) : NULL);
    lua_close(state);
    lua_pushinteger(L, lent - released);
    return 2;
}
/* NOLINTEND(performance-no-int-to-ptr) */

int luaopen_interface(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"allocate", allocate},
        {"peek", peek},
        {"poke", poke},
        {"push_array", push_array},
        {"revoke", revoke_loan},
        {"to_array", to_array},
        {"push_dlpack", push_dlpack},
        {"through_dlpack", through_dlpack},
        {"set_stream", set_stream},
        {"synchronize", synchronize},
        {"call", call},
        {"set_option", set_option},
        {"get_stat", get_stat},
        {"use_pack", use_pack},
        {"releases", count_releases},
        {"failure_in", failure_in},
        {"starve", starve},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
