/* The gpuops command: a Lua interpreter with gpuops loaded. Each step below raises on failure, and
 * main reports the error. */
#include "backend/devices.h"
#include "bind/entry.h"
#include "cli/allocator.h"
#include "cli/call.h"
#include "cli/options.h"
#include "cli/packing.h"
#include "cli/repl.h"
#include "cli/scripts.h"
#include "cli/warnings.h"
#include "gpuops.h"
#include "kernel/disk_cache.h"
#include "runtime/profile.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void raise_on_failure(lua_State *L, int status) {
    if (status != LUA_OK)
        lua_error(L);
}

static void run_loaded(lua_State *L, int load_status) {
    raise_on_failure(L, load_status);
    raise_on_failure(L, call_interruptibly(L, 0, 0));
}

static void run_text(lua_State *L, const char *text, const char *chunk_name) {
    run_loaded(L, luaL_loadbuffer(L, text, strlen(text), chunk_name));
}

/* Not gpuops_newstate, since -E must be known before the package library opens. */
static void open_libraries(lua_State *L, const CommandLine *line) {
    if (line->given[OPTION_IGNORE_ENVIRONMENT]) {
        lua_pushboolean(L, true);
        lua_setfield(L, LUA_REGISTRYINDEX, "LUA_NOENV");
    }
    luaL_openlibs(L);
    luaL_requiref(L, "gpuops", luaopen_gpuops, true);
    lua_pop(L, 1);
    scripts_open(L);
    scripts_push(L, "cli.help");
    lua_setglobal(L, "help");
}

static void set_arg_table(lua_State *L, const CommandLine *line) {
    lua_newtable(L);
    for (int position = 0; position < line->word_count; position++) {
        lua_pushstring(L, line->words[position]);
        lua_rawseti(L, -2, position - line->script);
    }
    lua_setglobal(L, "arg");
}

static void use_device(lua_State *L, const char *name) {
    lua_getglobal(L, "gpuops");
    lua_getfield(L, -1, "use");
    lua_pushstring(L, name);
    if (lua_pcall(L, 1, 0, 0) != LUA_OK)
        luaL_error(L, "--device %s: %s", name, lua_tostring(L, -1));
    lua_pop(L, 1);
}

static void run_lua_init(lua_State *L) {
    const char *chunk_name =
        getenv("LUA_INIT" LUA_VERSUFFIX) ? "=LUA_INIT" LUA_VERSUFFIX : "=LUA_INIT";
    const char *setting = getenv(chunk_name + 1);
    if (setting && setting[0] == '@')
        run_loaded(L, luaL_loadfile(L, setting + 1));
    else if (setting)
        run_text(L, setting, chunk_name);
}

/* `request` is "module" or "global=module". */
static void require_into_global(lua_State *L, const char *request) {
    size_t global_length = strcspn(request, "=");
    const char *global = lua_pushlstring(L, request, global_length);
    lua_getglobal(L, "require");
    lua_pushstring(L, request[global_length] ? request + global_length + 1 : request);
    raise_on_failure(L, call_interruptibly(L, 1, 1));
    lua_setglobal(L, global);
    lua_pop(L, 1);
}

static void run_options_in_order(lua_State *L, const CommandLine *line) {
    Option option;
    for (int position = 1; options_next(line, &position, &option);) {
        if (option.kind == OPTION_EXECUTE)
            run_text(L, option.value, "=(command line)");
        else if (option.kind == OPTION_REQUIRE)
            require_into_global(L, option.value);
        else if (option.kind == OPTION_WARNINGS)
            lua_warning(L, "@on", false);
    }
}

/* The arguments come from `arg`, which earlier options may have changed. */
static void run_script(lua_State *L, const CommandLine *line) {
    raise_on_failure(L, luaL_loadfile(L, line->script_is_stdin ? NULL : line->words[line->script]));
    if (lua_getglobal(L, "arg") != LUA_TTABLE)
        luaL_error(L, "'arg' is not a table");
    int table = lua_gettop(L);
    int count = (int)luaL_len(L, table);
    luaL_checkstack(L, count + 1, "too many arguments to script");
    for (int index = 1; index <= count; index++)
        lua_rawgeti(L, table, index);
    lua_remove(L, table);
    raise_on_failure(L, call_interruptibly(L, count, 0));
}

static void print_version(void) {
    puts("gpuops " GPUOPS_VERSION ", " LUA_RELEASE);
    fflush(stdout);
}

static int run_command(lua_State *L) {
    const CommandLine *line = lua_touserdata(L, 1);
    const bool *given = line->given;
    bool has_work = line->script || given[OPTION_EXECUTE] || given[OPTION_VERSION];
    bool interactive = given[OPTION_INTERACTIVE] || (!has_work && isatty(STDIN_FILENO));
    if (interactive || given[OPTION_VERSION])
        print_version();
    if (line->pack)
        packing_start(L, line);
    open_libraries(L, line);
    set_arg_table(L, line);
    lua_gc(L, LUA_GCGEN, 0, 0);
    if (line->device)
        use_device(L, line->device);
    if (line->pack)
        packing_prepare_state(L, line);
    if (!given[OPTION_IGNORE_ENVIRONMENT])
        run_lua_init(L);
    run_options_in_order(L, line);
    if (line->script)
        run_script(L, line);
    if (interactive)
        repl_run(L);
    else if (!has_work)
        run_loaded(L, luaL_loadfile(L, NULL));
    if (entry_await_index_checks(L) != 0) {
        lua_pushstring(L, gpuops_error(L));
        return lua_error(L);
    }
    if (line->pack)
        packing_finish(L);
    return 0;
}

static bool run_in_new_state(CommandLine *line) {
    lua_State *L = luaL_newstate();
    if (!L) {
        fprintf(stderr, "%s: not enough memory for a Lua state\n", line->words[0]);
        return false;
    }
    allocator_install(L);
    warnings_install(L);
    lua_pushcfunction(L, run_command);
    lua_pushlightuserdata(L, line);
    int status = lua_pcall(L, 1, 0, 0);
    if (status != LUA_OK)
        call_report_error(L, line->words[0]);
    lua_close(L);
    return status == LUA_OK;
}

static void print_info(void) {
    print_version();
    Text report = {0};
    device_report(&report);
    disk_cache_describe(&report);
    fputs(text_string(&report), stdout);
    text_free(&report);
}

static void print_profile(void) {
    Text report = {0};
    profile_report(&report);
    fflush(stdout);
    fputs(text_string(&report), stderr);
    text_free(&report);
}

int main(int argc, char **argv) {
    CommandLine line;
    if (!options_parse(argc, argv, &line))
        return EXIT_FAILURE;
    profile_enabled = line.given[OPTION_PROFILE] && atexit(print_profile) == 0;
    if (line.given[OPTION_HELP])
        options_print_usage(stdout);
    else if (line.given[OPTION_INFO])
        print_info();
    else if (!run_in_new_state(&line))
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
