#include "cli/call.h"

#include "cli/scripts.h"

#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { EVERY_EVENT = LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT };

static lua_State *volatile running_thread;
/* Presses of Ctrl-C during this call: all, and those that have raised no error yet. */
static volatile sig_atomic_t presses, unanswered;

/* A script may catch the first interruption. After a second, the hook stays, and raises again in
 * whatever catches it. */
static void raise_interruption(lua_State *L, lua_Debug *event) {
    (void)event;
    unanswered = 0;
    if (presses < 2)
        lua_sethook(L, NULL, 0, 0);
    if (presses > 0)
        luaL_error(L, "interrupted!");
}

/* Setting a hook is the one thing that Lua allows a signal handler to do to a state. */
static void on_interrupt(int signal_number) {
    static const char notice[] = "\ngpuops: still busy; another Ctrl-C ends the process\n";
    presses++;
    unanswered++;
    lua_sethook(running_thread, raise_interruption, EVERY_EVENT, 1);
    if (unanswered == 2 && write(STDERR_FILENO, notice, sizeof notice - 1) > 0)
        return;
    if (unanswered >= 2) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
}

int __real_lua_resume(lua_State *thread, lua_State *from, int argument_count, int *result_count);

/* A hook belongs to one coroutine, so the linker sends Lua's own calls of lua_resume here, where
 * the running one is noted. An interruption goes on to the coroutine's caller. */
int __wrap_lua_resume(lua_State *thread, lua_State *from, int argument_count, int *result_count) {
    if (!from || from != running_thread)
        return __real_lua_resume(thread, from, argument_count, result_count);
    int answered = presses - unanswered;
    running_thread = thread;
    if (unanswered)
        lua_sethook(thread, raise_interruption, EVERY_EVENT, 1);
    int status = __real_lua_resume(thread, from, argument_count, result_count);
    running_thread = from;
    if (presses > answered)
        lua_sethook(from, raise_interruption, EVERY_EVENT, 1);
    return status;
}

/* Leaves the message at index 1 as it is if the search fails, as it may when memory is short. An
 * interruption has no spelling, and its hook would stop the search. */
static void add_suggestion(lua_State *L) {
    if (lua_type(L, 1) != LUA_TSTRING || presses > 0)
        return;
    scripts_push(L, "cli.suggest");
    lua_pushvalue(L, 1);
    if (lua_pcall(L, 1, 1, 0) == LUA_OK)
        lua_copy(L, -1, 1);
    lua_pop(L, 1);
}

static int describe_error(lua_State *L) {
    add_suggestion(L);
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

    struct sigaction interruption = {.sa_handler = on_interrupt}, previous;
    running_thread = L;
    sigaction(SIGINT, &interruption, &previous);
    int status = lua_pcall(L, argument_count, result_count, handler);
    sigaction(SIGINT, &previous, NULL);
    presses = unanswered = 0;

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
