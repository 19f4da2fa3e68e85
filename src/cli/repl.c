#include "cli/repl.h"

#include "cli/call.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static void show_prompt(lua_State *L, const char *global, const char *fallback) {
    int top = lua_gettop(L);
    fputs(lua_getglobal(L, global) == LUA_TNIL ? fallback : luaL_tolstring(L, -1, NULL), stdout);
    fflush(stdout);
    lua_settop(L, top);
}

/* Pushes a line without its newline. At the end of the input, pushes nothing and returns false. */
static bool push_line(lua_State *L) {
    int character = getchar();
    if (character == EOF)
        return false;
    luaL_Buffer line;
    luaL_buffinit(L, &line);
    for (; character != EOF && character != '\n'; character = getchar())
        luaL_addchar(&line, (char)character);
    luaL_pushresult(&line);
    return true;
}

static int load_text(lua_State *L, int index) {
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    return luaL_loadbuffer(L, text, length, "=stdin");
}

/* Pushes the text at `index` compiled as an expression or else as statements, or an error. */
static int load_entry(lua_State *L, int index) {
    lua_pushfstring(L, "return %s", lua_tostring(L, index));
    int status = load_text(L, -1);
    lua_remove(L, -2);
    if (status == LUA_OK)
        return status;
    lua_pop(L, 1);
    return load_text(L, index);
}

static bool is_unfinished(lua_State *L, int status) {
    if (status != LUA_ERRSYNTAX)
        return false;
    const char *last_word = strrchr(lua_tostring(L, -1), ' ');
    return last_word && strcmp(last_word, " <eof>") == 0;
}

/* Replaces the line on top of the stack with a function or an error, reading on as needed. */
static int complete_entry(lua_State *L) {
    int entry = lua_gettop(L);
    int status = load_entry(L, entry);
    while (is_unfinished(L, status)) {
        show_prompt(L, "_PROMPT2", ">> ");
        if (!push_line(L))
            break;
        lua_pushliteral(L, "\n");
        lua_replace(L, entry + 1);
        lua_concat(L, 3);
        status = load_entry(L, entry);
    }
    lua_remove(L, entry);
    return status;
}

/* Printing an array computes it, so this can fail or take long like any other call. */
static int print_values(lua_State *L, int count) {
    if (count == 0)
        return LUA_OK;
    luaL_checkstack(L, LUA_MINSTACK, "too many values to print");
    lua_getglobal(L, "print");
    lua_insert(L, -count - 1);
    return call_interruptibly(L, count, 0);
}

void repl_run(lua_State *L) {
    int base = lua_gettop(L);
    for (;;) {
        show_prompt(L, "_PROMPT", "> ");
        if (!push_line(L))
            break;
        int status = complete_entry(L);
        if (status == LUA_OK)
            status = call_interruptibly(L, 0, LUA_MULTRET);
        if (status == LUA_OK)
            status = print_values(L, lua_gettop(L) - base);
        if (status != LUA_OK)
            call_report_error(L, NULL);
    }
    putchar('\n');
}
