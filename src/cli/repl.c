#include "cli/repl.h"

#include "bind/warnings.h"
#include "cli/call.h"
#include "cli/editor.h"
#include "cli/scripts.h"

#include <lauxlib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Prompts with the global's value, if it has one. */
static LineOutcome read_line(lua_State *L, const char *global, const char *prompt) {
    int top = lua_gettop(L);
    lua_pushglobaltable(L);
    lua_pushstring(L, global);
    if (lua_rawget(L, -2) != LUA_TNIL)
        prompt = luaL_tolstring(L, -1, NULL);
    LineOutcome outcome = editor_read(prompt);
    if (outcome == LINE_READ)
        lua_copy(L, -1, ++top);
    else
        putchar('\n');
    lua_settop(L, top);
    return outcome;
}

/* Replaces the text on top of the stack with a function or an error. */
static int compile(lua_State *L) {
    size_t length = 0;
    const char *text = lua_tolstring(L, -1, &length);
    int status = luaL_loadbuffer(L, text, length, "=stdin");
    lua_remove(L, -2);
    return status;
}

static bool is_unfinished(lua_State *L, int status) {
    if (status != LUA_ERRSYNTAX)
        return false;
    const char *last_word = strrchr(lua_tostring(L, -1), ' ');
    return last_word && strcmp(last_word, " <eof>") == 0;
}

/* Pushes the text at `entry` compiled as an expression or else as statements, or an error. */
static int compile_entry(lua_State *L, int entry) {
    lua_pushfstring(L, "return %s", lua_tostring(L, entry));
    int as_expression = compile(L);
    if (as_expression == LUA_OK)
        return LUA_OK;
    bool may_go_on = is_unfinished(L, as_expression);
    scripts_push(L, "cli.locals");
    lua_pushvalue(L, entry);
    lua_call(L, 1, 1);
    int status = compile(L);
    lua_remove(L, status != LUA_OK && may_go_on ? -1 : -2);
    return status;
}

/* Raw, since a script may have made it an error to set a new global. */
static void set_global(lua_State *L, const char *name, int value) {
    lua_pushglobaltable(L);
    lua_pushstring(L, name);
    lua_pushvalue(L, value);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

/* Printing an array computes it, so this can fail or take long like any other call. */
static int run_and_print(lua_State *L) {
    int base = lua_gettop(L) - 1;
    int status = call_interruptibly(L, 0, LUA_MULTRET);
    int count = lua_gettop(L) - base;
    if (status != LUA_OK || count == 0)
        return status;
    luaL_checkstack(L, LUA_MINSTACK, "too many values to print");
    if (!lua_isnil(L, base + 1))
        set_global(L, "_", base + 1);
    scripts_push(L, "cli.show");
    lua_insert(L, base + 1);
    return call_interruptibly(L, count, 0);
}

/* Runs the entry whose first line is on top of the stack, reading on as needed. */
static void run_entry(lua_State *L) {
    int entry = lua_gettop(L);
    int status = compile_entry(L, entry);
    while (is_unfinished(L, status)) {
        LineOutcome outcome = read_line(L, "_PROMPT2", ">> ");
        if (outcome == LINE_CANCELLED) {
            editor_remember(lua_tostring(L, entry));
            return;
        }
        if (outcome == LINE_END)
            break;
        lua_pushliteral(L, "\n");
        lua_replace(L, entry + 1);
        lua_concat(L, 3);
        status = compile_entry(L, entry);
    }
    editor_remember(lua_tostring(L, entry));
    bind_forget_warnings();
    if (status != LUA_OK || run_and_print(L) != LUA_OK)
        call_report_error(L, NULL);
}

static void overlook(int signal_number) {
    (void)signal_number;
}

/* A script that has run before the prompt may have a `gpu` of its own. */
static void define_gpu(lua_State *L) {
    int top = lua_gettop(L);
    lua_pushglobaltable(L);
    lua_pushliteral(L, "gpu");
    if (lua_rawget(L, -2) == LUA_TNIL) {
        lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
        lua_getfield(L, -1, "gpuops");
        set_global(L, "gpu", lua_gettop(L));
    }
    lua_settop(L, top);
}

void repl_run(lua_State *L) {
    /* Between reading and running, Ctrl-C has nothing to stop, and must not end the process. */
    struct sigaction idle = {.sa_handler = overlook, .sa_flags = SA_RESTART}, previous;
    sigaction(SIGINT, &idle, &previous);
    define_gpu(L);
    editor_open(L);
    int base = lua_gettop(L);
    LineOutcome outcome;
    while ((outcome = read_line(L, "_PROMPT", "> ")) != LINE_END) {
        if (outcome == LINE_READ)
            run_entry(L);
        lua_settop(L, base);
    }
    sigaction(SIGINT, &previous, NULL);
}
