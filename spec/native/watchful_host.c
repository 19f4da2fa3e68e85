/* Runs a script that watches what gpuops does to its host. In every state, `require` finds gpuops,
 * `interface` and `host`, which has the functions below. */
#include "allocators.h"
#include "gpuops.h"
#include "new_state.h"

#include <dirent.h>
#include <lauxlib.h>
#include <lualib.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

int luaopen_interface(lua_State *L);
static lua_State *new_state(void);

/* (allocator, first, last, fn, ...): calls fn while those of the allocator's requests fail. Gives
 * the number of requests, then what pcall would. */
static int attempt(lua_State *L) {
    static const char *const names[] = {"lua", "core", "device", NULL};
    allocators_refuse((Allocator)luaL_checkoption(L, 1, NULL, names), luaL_checkinteger(L, 2),
                      luaL_checkinteger(L, 3));
    bool succeeded = lua_pcall(L, lua_gettop(L) - 4, 1, 0) == LUA_OK;
    lua_pushinteger(L, allocators_relent());
    lua_pushboolean(L, succeeded);
    lua_rotate(L, -3, 2);
    return 3;
}

static int add_traceback(lua_State *L) {
    luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
    return 1;
}

/* On an empty stack. Leaves its result or its error on top. */
static bool run_file(lua_State *L, const char *path, const char *const *words, int count) {
    lua_pushcfunction(L, add_traceback);
    if (luaL_loadfile(L, path) != LUA_OK)
        return false;
    for (int k = 0; k < count; k++)
        lua_pushstring(L, words[k]);
    return lua_pcall(L, count, 1, 1) == LUA_OK;
}

/* (path, strings...): runs the file in a state of its own, and closes that. Gives whether it
 * succeeded, and the string that it returned or raised. */
static int in_new_state(lua_State *L) {
    const char *words[LUA_MINSTACK / 2] = {0};
    int count = lua_gettop(L);
    luaL_argcheck(L, count > 0 && count <= LUA_MINSTACK / 2, 1, "a path and a few strings");
    for (int k = 0; k < count; k++)
        words[k] = luaL_checkstring(L, k + 1);
    lua_State *state = new_state();
    lua_pushboolean(L, run_file(state, words[0], words + 1, count - 1));
    lua_pushstring(L, lua_tostring(state, -1));
    lua_close(state);
    return 2;
}

/* (fn): calls it in a child process, and gives the integer that it returns, which is below 128; or
 * 128 plus the signal that ended the child. */
static int in_child(lua_State *L) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        lua_call(L, 0, 1);
        exit((int)lua_tointeger(L, -1));
    }
    int ending = 0;
    if (child < 0 || waitpid(child, &ending, 0) != child)
        return luaL_error(L, "cannot run a child");
    lua_pushinteger(L, WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending));
    return 1;
}

static int count_blocks(lua_State *L) {
    lua_pushinteger(L, allocators_blocks());
    return 1;
}

/* What the whole process has from malloc. */
static int malloc_bytes(lua_State *L) {
    struct mallinfo2 heap = mallinfo2();
    size_t bytes = heap.uordblks + heap.hblkhd;
    lua_pushinteger(L, (lua_Integer)bytes);
    return 1;
}

/* (folder): the names in it, as a list. */
static int list_folder(lua_State *L) {
    DIR *folder = opendir(luaL_checkstring(L, 1));
    lua_newtable(L);
    for (const struct dirent *file; folder && (file = readdir(folder));)
        if (file->d_name[0] != '.') {
            lua_pushstring(L, file->d_name);
            lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
        }
    if (folder)
        closedir(folder);
    return 1;
}

/* (folder): whether anything in it has been opened, made or changed since the last call, which
 * must have named the same. */
static int was_touched(lua_State *L) {
    static int watcher = -1;
    if (watcher < 0 && ((watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) < 0 ||
                        inotify_add_watch(watcher, luaL_checkstring(L, 1), IN_ALL_EVENTS) < 0))
        return luaL_error(L, "cannot watch the folder");
    char events[4096];
    bool has_events = false;
    while (read(watcher, events, sizeof events) > 0)
        has_events = true;
    lua_pushboolean(L, has_events);
    return 1;
}

/* (seconds): ends the process unless this is called again before then. */
static int set_alarm(lua_State *L) {
    alarm((unsigned)luaL_checkinteger(L, 1));
    return 0;
}

static int open_host(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"attempt", attempt},     {"in_new_state", in_new_state}, {"in_child", in_child},
        {"blocks", count_blocks}, {"malloc_bytes", malloc_bytes}, {"list", list_folder},
        {"alarm", set_alarm},     {"was_touched", was_touched},   {NULL, NULL},
    };
    luaL_newlib(L, functions);
    lua_pushlightuserdata(L, L);
    lua_setfield(L, -2, "light_userdata");
    return 1;
}

static int panic(lua_State *L) {
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
    return 0;
}

static lua_State *new_state(void) {
    static const luaL_Reg modules[] = {{"gpuops", luaopen_gpuops},
                                       {"interface", luaopen_interface},
                                       {"host", open_host},
                                       {NULL, NULL}};
    lua_State *L = new_state_with(allocate_for_lua, NULL);
    lua_atpanic(L, panic);
    luaL_openlibs(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    luaL_setfuncs(L, modules, 0);
    lua_pop(L, 1);
    return L;
}

int main(int count, char **words) {
    lua_State *L = new_state();
    bool succeeded = count > 1 && run_file(L, words[1], (const char *const *)words + 2, count - 2);
    if (!succeeded)
        panic(L);
    lua_close(L);
    return !succeeded;
}
