/* Devices, memory, counters, and when deferred work runs. */
#include "backend/devices.h"
#include "base/clock.h"
#include "bind/arrays.h"
#include "bind/entry.h"
#include "bind/resources.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static void free_text(Context *context, void *text) {
    (void)context;
    text_free(text);
}

/* An empty Text that the collector frees. */
static Text *push_text(lua_State *L) {
    return bind_push_resource(L, CLASS_RESOURCE, sizeof(Text), free_text)->contents;
}

static int list_devices(lua_State *L) {
    bind_options(L, 0, 0, bind_no_options);
    Text *names = push_text(L);
    device_list(bind_context(L)->supply.has_pack, names);
    bind_check(L, text_status(names));
    lua_newtable(L);
    const char *name = text_string(names), *end;
    for (int position = 1; (end = strchr(name, '\n')); name = end + 1) {
        lua_pushlstring(L, name, (size_t)(end - name));
        lua_rawseti(L, -2, position++);
    }
    return 1;
}

static int current_device(lua_State *L) {
    if (lua_gettop(L) > 0)
        bind_raise(L, "expected no arguments; use(name) changes the device");
    lua_pushstring(L, bind_current_device(L)->name);
    return 1;
}

static int use_device(lua_State *L) {
    bind_options(L, 1, 0, bind_no_options);
    Device *device = bind_check_device(L, 1);
    bind_context(L)->device = device;
    return 0;
}

typedef struct {
    const char *name;
    int64_t value;
} Figure;

enum { FIGURES = 7 };

static void list_figures(lua_State *L, Figure figures[FIGURES]) {
    PoolUsage usage = memory_usage(bind_context(L), bind_current_device(L));
    const KernelCounts *counts = &bind_context(L)->counts;
    const Figure all[FIGURES] = {
        {"launches", counts->launches},          {"compiles", counts->compiles},
        {"disk_hits", counts->disk_hits},        {"copied_bytes", counts->copied_bytes},
        {"bytes_in_use", (int64_t)usage.in_use}, {"bytes_peak", (int64_t)usage.peak},
        {"bytes_pooled", (int64_t)usage.pooled}};
    memcpy(figures, all, sizeof all);
}

static int stats(lua_State *L) {
    bind_options(L, 0, 0, bind_no_options);
    Figure figures[FIGURES];
    list_figures(L, figures);
    lua_createtable(L, 0, FIGURES);
    for (int k = 0; k < FIGURES; k++) {
        lua_pushinteger(L, figures[k].value);
        lua_setfield(L, -2, figures[k].name);
    }
    return 1;
}

typedef struct {
    const char *name;
    int64_t *value;
} StatRequest;

static int get_stat(lua_State *L) {
    const StatRequest *request = lua_touserdata(L, 1);
    if (!request->name || !request->value)
        bind_raise(L, "the %s is NULL", request->name ? "place for the value" : "name");
    Figure figures[FIGURES];
    list_figures(L, figures);
    for (int k = 0; k < FIGURES; k++)
        if (strcmp(figures[k].name, request->name) == 0) {
            *request->value = figures[k].value;
            return 0;
        }
    bind_raise(L, "\"%s\" is not among the fields of gpu.stats()", request->name);
}

int gpuops_get_stat(lua_State *L, const char *name, int64_t *value) {
    return entry_call(L, (Entry){__func__, get_stat, &(StatRequest){name, value}, NULL});
}

static int set_limit(lua_State *L) {
    bind_options(L, 0, 1, (const char *const[]){"bytes", NULL});
    bool unlimited = lua_isnil(L, 1) || lua_tonumber(L, 1) == HUGE_VAL;
    int64_t bytes = unlimited ? 0 : bind_check_integer(L, 1, "the limit in bytes");
    if (bytes < 0)
        bind_raise(L, "the limit cannot be negative");
    memory_set_limit(bind_context(L), bind_current_device(L), (size_t)bytes);
    return 0;
}

static int trim(lua_State *L) {
    bind_options(L, 0, 0, bind_no_options);
    lua_gc(L, LUA_GCCOLLECT);
    pool_trim(bind_current_device(L));
    return 0;
}

int bind_eval(lua_State *L) {
    enum { FEW = 16 };
    const Array *few[FEW];
    int given = lua_gettop(L), count = 0;
    const Array **arrays =
        given <= FEW ? few : bind_push_scratch(L, (size_t)given * sizeof(const Array *));
    for (int index = 1; index <= given; index++)
        if ((arrays[count] = bind_test_array(L, index)))
            count++;
    if (count > 0) {
        Context *context = bind_context(L);
        BIND_RUN_IN(L, context, array_eval(context, arrays, count));
    }
    lua_settop(L, given);
    return given;
}

static int synchronize(lua_State *L) {
    BIND_RUN(L, context_synchronize(bind_context(L)));
    return 0;
}

static Status explain_afresh(Context *context, const Array *array, Text *source) {
    text_free(source);
    TRY(array_explain(context, array, source));
    return text_status(source);
}

static int explain(lua_State *L) {
    if (lua_isfunction(L, 1)) {
        bind_call(L, SLOT_CORE, "explain_function", lua_gettop(L), 1);
        return 1;
    }
    bind_options(L, 1, 0, bind_no_options);
    const Array *array = bind_check_array(L, 1, NULL);
    Text *source = push_text(L);
    BIND_RUN(L, explain_afresh(bind_context(L), array, source));
    lua_pushlstring(L, text_string(source), source->length);
    text_free(source);
    return 1;
}

static int wall_clock(lua_State *L) {
    lua_pushnumber(L, clock_seconds());
    return 1;
}

static int fresh_seed(lua_State *L) {
    lua_Integer seed;
    if (getentropy(&seed, sizeof seed) != 0)
        bind_raise(L, "cannot make up a seed, so give one: %s", strerror(errno));
    lua_pushinteger(L, seed);
    return 1;
}

void bind_open_runtime(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"devices", list_devices}, {"device", current_device},   {"use", use_device},
        {"stats", stats},          {"eval", bind_eval},          {"explain", explain},
        {"clock", wall_clock},     {"synchronize", synchronize}, {NULL, NULL},
    };
    static const luaL_Reg memory[] = {{"set_limit", set_limit}, {"trim", trim}, {NULL, NULL}};
    bind_set_functions(L, tables->module, functions);
    bind_set_functions(L, tables->core, (const luaL_Reg[]){{"fresh_seed", fresh_seed}, {0}});
    lua_newtable(L);
    bind_set_functions(L, -1, memory);
    lua_setfield(L, tables->module, "memory");
}
