/* frames-host PACK DEVICE SCRIPT [WORD]: runs the script as an application would, from the pack and
 * with no compiler. The script is given the word, and two functions:
 *
 *   lend(size)         a size x size float32 array in memory that is not the state's
 *   frame(fn, ...)     makes the call and waits for its work; gives the seconds that this took */
#include "gpuops.h"

#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A second state holds the lent memory, which spares this file from calling CUDA. */
static lua_State *owner;

static void check(lua_State *L, int status, const char *message) {
    if (status == 0)
        return;
    fprintf(stderr, "frames-host: %s\n", message ? message : gpuops_error(L));
    exit(1);
}

static void run(lua_State *L, int status, int arguments) {
    status = status ? status : lua_pcall(L, arguments, 1, 0);
    check(L, status, lua_tostring(L, -1));
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int lend(lua_State *L) {
    int status = luaL_loadstring(owner, "return gpuops.empty({..., ...}, 'float32')");
    lua_pushinteger(owner, luaL_checkinteger(L, 1));
    run(owner, status, 1);
    gpuops_view view;
    check(owner, gpuops_to_array(owner, -1, &view), NULL);
    luaL_ref(owner, LUA_REGISTRYINDEX);
    check(L, gpuops_push_array(L, &view, NULL, NULL), NULL);
    return 1;
}

static int frame(lua_State *L) {
    double start = now();
    check(L, gpuops_call(L, lua_gettop(L) - 1, 0) || gpuops_synchronize(L), NULL);
    lua_pushnumber(L, now() - start);
    return 1;
}

/* With a limit, a state's figures of memory are its own. */
static lua_State *new_state(const char *device) {
    lua_State *L = gpuops_newstate();
    check(L, gpuops_set_option(L, "device", device), NULL);
    check(L, gpuops_set_option(L, "compile", "never"), NULL);
    check(L, gpuops_set_option(L, "memory_limit", "10000000000"), NULL);
    return L;
}

int main(int count, char **words) {
    check(NULL, count < 4, "expected PACK DEVICE SCRIPT [WORD]");
    owner = new_state(words[2]);
    lua_State *L = new_state(words[2]);
    int status = luaL_loadstring(L, "gpuops.use_pack(...)");
    lua_pushstring(L, words[1]);
    run(L, status, 1);
    status = luaL_loadfile(L, words[3]);
    lua_pushstring(L, words[4]);
    lua_pushcfunction(L, lend);
    lua_pushcfunction(L, frame);
    run(L, status, 3);
    lua_close(L);
    lua_close(owner);
    return 0;
}
