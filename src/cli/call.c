#include "cli/call.h"

#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>

static lua_State *volatile running_state;

static void raise_interruption(lua_State *L, lua_Debug *event) {
    (void)event;
    lua_sethook(L, NULL, 0, 0);
    luaL_error(L, "interrupted!");
}

/* Setting a hook is the one thing that Lua allows a signal handler to do to a state. */
static void on_interrupt(int signal_number) {
    (void)signal_number;
    int events = LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT;
    lua_sethook(running_state, raise_interruption, events, 1);
}

static int describe_error(lua_State *L) {
    if (lua_isstring(L, 1))
        luaL_traceback(L, L, lua_tostring(L, 1), 1);
    else if (!luaL_callmeta(L, 1, "__tostring") || lua_type(L, -1) != LUA_TSTRING)
        luaL_traceback(L, L,
                       lua_pushfstring(L, "(error object is a %s value)", luaL_typename(L, 1)), 1);
    return 1;
}

int call_interruptibly(lua_State *L, int argument_count, int result_count) {
    int handler = lua_gettop(L) - argument_count;
    lua_pushcfunction(L, describe_error);
    lua_insert(L, handler);

    /* The handler serves once, so a second Ctrl-C ends a process that is stuck in a kernel. */
    struct sigaction interruption = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND};
    struct sigaction previous;
    running_state = L;
    sigaction(SIGINT, &interruption, &previous);
    int status = lua_pcall(L, argument_count, result_count, handler);
    sigaction(SIGINT, &previous, NULL);

    lua_remove(L, handler);
    return status;
}

void call_report_error(lua_State *L, const char *program) {
    const char *message = lua_tostring(L, -1);
    fflush(stdout);
    if (program)
        fprintf(stderr, "%s: ", program);
    fprintf(stderr, "%s\n", message ? message : "(error object is not a string)");
    lua_pop(L, 1);
}
