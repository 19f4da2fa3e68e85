/* SourceModule, and the objects for a module and for each function that it gives. */
#include "bind/raw.h"

#include "bind/host_options.h"
#include "bind/kernels.h"
#include "bind/records.h"

#include <string.h>

static const char MODULE[] = "gpuops.SourceModule", FUNCTION[] = "gpuops.RawKernel";

/* User values. A module keeps its name, its core, and a table of its exposures. A function keeps
 * its module, and closures whose name every error then carries. */
enum { MODULE_NAME = 1, MODULE_CORE, MODULE_KEPT };
enum { FUNCTION_MODULE = 1, FUNCTION_CALL, FUNCTION_PREPARE, FUNCTION_PREPARED_CALL };

static void *check_self(lua_State *L, const char *class_name) {
    void *self = luaL_testudata(L, 1, class_name);
    if (!self)
        bind_raise(L, "this is a method: call it with a colon");
    return self;
}

const RawSymbol *bind_find_raw(lua_State *L, ModuleObject *module, Device *device, const char *name,
                               bool is_kernel) {
    RawModule *core = bind_contents(L, module->core);
    if (!core)
        bind_raise(L, "the module has been collected");
    const RawSymbol *symbol = NULL;
    bind_check(L,
               raw_module_find(core, device, name, is_kernel, &bind_context(L)->supply, &symbol));
    return symbol;
}

/* Functions ------------------------------------------------------------------------------------ */

static int call_function(lua_State *L) {
    bind_raw_call(L, lua_touserdata(L, 1));
    return 0;
}

static int prepare(lua_State *L) {
    bind_raw_prepare(L, check_self(L, FUNCTION));
    lua_settop(L, 1);
    return 1;
}

static int prepared_call(lua_State *L) {
    bind_raw_prepared_call(L, check_self(L, FUNCTION));
    return 0;
}

static int call_through_closure(lua_State *L) {
    luaL_checkudata(L, 1, FUNCTION);
    lua_getiuservalue(L, 1, FUNCTION_CALL);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, 0);
    return 0;
}

static int index_function(lua_State *L) {
    FunctionObject *function = check_self(L, FUNCTION);
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    if (strcmp(key, "prepared_call") == 0)
        lua_getiuservalue(L, 1, FUNCTION_PREPARED_CALL);
    else if (strcmp(key, "prepare") == 0)
        lua_getiuservalue(L, 1, FUNCTION_PREPARE);
    else if (strcmp(key, "name") == 0)
        lua_pushstring(L, function->name);
    else if (strcmp(key, "num_regs") == 0)
        lua_pushinteger(L, bind_raw_kernel(L, function, bind_current_device(L))->needs.registers);
    else if (strcmp(key, "shared_size_bytes") == 0)
        lua_pushinteger(
            L,
            (lua_Integer)bind_raw_kernel(L, function, bind_current_device(L))->needs.shared_bytes);
    else
        lua_pushnil(L);
    return 1;
}

static int describe_function(lua_State *L) {
    const FunctionObject *function = check_self(L, FUNCTION);
    lua_pushfstring(L, "raw kernel \"%s\"", function->name);
    return 1;
}

/* Modules -------------------------------------------------------------------------------------- */

/* Any other name goes to the compiler. */
static bool is_known(lua_State *L, const ModuleObject *module, const char *name) {
    const RawSymbol *symbol = bind_contents(L, module->core) ? module->first->symbols : NULL;
    while (symbol && strcmp(symbol->name, name) != 0)
        symbol = symbol->next;
    return symbol != NULL;
}

static const RawSymbol *find_named(lua_State *L, bool is_kernel) {
    ModuleObject *module = check_self(L, MODULE);
    const char *name = bind_check_text(L, 2, "the name");
    bind_options(L, 2, 0, bind_no_options);
    if (!module->is_librarys && !is_known(L, module, name))
        bind_check_text_allowed(L);
    return bind_find_raw(L, module, bind_current_device(L), name, is_kernel);
}

static int get_function(lua_State *L) {
    static const lua_CFunction closures[] = {[FUNCTION_CALL] = call_function,
                                             [FUNCTION_PREPARE] = prepare,
                                             [FUNCTION_PREPARED_CALL] = prepared_call};
    const char *name = find_named(L, true)->name;
    const char *title = lua_pushfstring(L, "kernel \"%s\"", name);
    FunctionObject *function = lua_newuserdatauv(L, sizeof *function, FUNCTION_PREPARED_CALL);
    *function = (FunctionObject){.module = lua_touserdata(L, 1), .name = name};
    luaL_setmetatable(L, FUNCTION);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, FUNCTION_MODULE);
    for (int slot = FUNCTION_CALL; slot <= FUNCTION_PREPARED_CALL; slot++) {
        bind_push_function(L, title, closures[slot], 0);
        lua_setiuservalue(L, -2, slot);
    }
    return 1;
}

/* The module keeps one array over each variable, and gives views, which a script may free. */
static const Array *expose(lua_State *L, const RawSymbol *variable) {
    ModuleObject *module = lua_touserdata(L, 1);
    for (const Exposure *known = module->exposures; known; known = known->next)
        if (known->variable == variable)
            return known->array;
    lua_getiuservalue(L, 1, MODULE_KEPT);
    Exposure *exposure = lua_newuserdatauv(L, sizeof *exposure, 0);
    Array *array = bind_new_array(L);
    BIND_RUN(L, raw_expose(bind_context(L), variable, array));
    lua_rawset(L, -3);
    *exposure = (Exposure){module->exposures, variable, array};
    module->exposures = exposure;
    return array;
}

static int get_global(lua_State *L) {
    const Array *whole = expose(L, find_named(L, false));
    Array *view = bind_new_array(L);
    BIND_RUN(L, array_view(bind_context(L), whole, whole->dtype, &whole->layout, false, view));
    return 1;
}

static int index_module(lua_State *L) {
    const ModuleObject *module = check_self(L, MODULE);
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    if (strcmp(key, "log") == 0 && bind_contents(L, module->core))
        lua_pushstring(L, text_string(&module->first->parts->binary->log));
    else if (strcmp(key, "name") == 0)
        lua_getiuservalue(L, 1, MODULE_NAME);
    else
        lua_getfield(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE), key);
    return 1;
}

static int describe_module(lua_State *L) {
    check_self(L, MODULE);
    lua_getiuservalue(L, 1, MODULE_NAME);
    lua_pushfstring(L, "SourceModule \"%s\"", lua_tostring(L, -1));
    return 1;
}

static void dispose_of_module(Context *context, void *core) {
    (void)context;
    raw_module_free(core);
}

enum { TEXT = 1, NAME, PREAMBLE, OPTIONS, KEEP, INCLUDE_DIRS, NO_EXTERN_C };

/* The flags and the folders, kept alive on the stack. Returns their number. */
static int read_flags(lua_State *L, const char *flags[MAX_OPTIONS]) {
    int count = bind_check_flags(L, OPTIONS, flags);
    if (lua_isnil(L, INCLUDE_DIRS))
        return count;
    if (!lua_istable(L, INCLUDE_DIRS))
        bind_raise(L, "include_dirs must be a list of folders, not %s",
                   bind_describe(L, INCLUDE_DIRS));
    for (lua_Unsigned k = 1; k <= lua_rawlen(L, INCLUDE_DIRS); k++) {
        if (count == MAX_OPTIONS)
            bind_raise(L, "there are over %d options and include_dirs", MAX_OPTIONS);
        lua_rawgeti(L, INCLUDE_DIRS, (lua_Integer)k);
        const char *folder = bind_check_text(L, lua_gettop(L), "each of include_dirs");
        flags[count++] = lua_pushfstring(L, "-I%s", folder[0] ? folder : ".");
        lua_rawseti(L, OPTIONS, count);
        lua_pop(L, 1);
    }
    return count;
}

static ModuleObject *push_module(lua_State *L, const char *name, bool keep) {
    ModuleObject *module = lua_newuserdatauv(L, sizeof *module, MODULE_KEPT);
    memset(module, 0, sizeof *module);
    luaL_setmetatable(L, MODULE);
    module->core = bind_push_resource(L, CLASS_RESOURCE, sizeof(RawModule), dispose_of_module);
    lua_setiuservalue(L, -2, MODULE_CORE);
    const char *kept_name = lua_pushstring(L, name);
    ((RawModule *)module->core->contents)->kept_name = keep ? kept_name : NULL;
    lua_setiuservalue(L, -2, MODULE_NAME);
    lua_newtable(L);
    lua_setiuservalue(L, -2, MODULE_KEPT);
    return module;
}

/* Kernels are found by their C++ names, so no_extern_c has nothing to change. */
static int source_module(lua_State *L) {
    static const char *const options[] = {"name",         "preamble",    "options", "keep",
                                          "include_dirs", "no_extern_c", NULL};
    bool is_librarys = lua_toboolean(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE));
    if (!is_librarys)
        bind_check_text_allowed(L);
    bind_options(L, TEXT, 0, options);
    if (lua_toboolean(L, KEEP))
        bind_check_files_allowed(L);
    const char *flags[MAX_OPTIONS];
    RecordNames records = bind_record_names(L);
    RawText text = {
        .text = bind_check_text(L, TEXT, "the text"), .options = flags, .records = &records};
    text.preamble = lua_isnil(L, PREAMBLE) ? NULL : bind_check_text(L, PREAMBLE, "preamble");
    text.option_count = read_flags(L, flags);
    bind_opt_boolean(L, NO_EXTERN_C, "no_extern_c", false);
    bool is_named = !lua_isnil(L, NAME);
    const char *name = is_named ? bind_check_string(L, NAME, "name") : "module";
    ModuleObject *module = push_module(L, name, bind_opt_boolean(L, KEEP, "keep", false));
    module->is_librarys = is_librarys;
    RawModule *core = module->core->contents;
    bind_check(L, raw_source_init(&core->source, &text));
    if (raw_module_instance(core, bind_current_device(L), &bind_context(L)->supply,
                            &module->first) != STATUS_OK)
        bind_raise(L, is_named ? "\"%s\": %s" : "%.0s%s", name, status_message());
    return 1;
}

/* Leaves the metatable on the stack. */
static void define_class(lua_State *L, const char *class_name, const char *title,
                         const luaL_Reg *metamethods) {
    luaL_newmetatable(L, class_name);
    for (; metamethods->name; metamethods++) {
        bind_push_function(L, title, metamethods->func, 0);
        lua_setfield(L, -2, metamethods->name);
    }
    lua_pushstring(L, class_name);
    lua_setfield(L, -2, "__metatable");
}

/* A function's __call is no closure of the binding's, so that errors carry the inner one's name. */
void bind_open_raw(lua_State *L, const BindTables *tables) {
    static const luaL_Reg builders[] = {{"SourceModule", source_module}, {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"get_function", get_function}, {"get_global", get_global}, {NULL, NULL}};
    static const luaL_Reg of_modules[] = {{"__tostring", describe_module}, {NULL, NULL}};
    static const luaL_Reg of_functions[] = {
        {"__tostring", describe_function}, {"__index", index_function}, {NULL, NULL}};
    bind_set_functions(L, tables->module, builders);
    lua_pushboolean(L, true);
    bind_push_function(L, "SourceModule", source_module, 1);
    lua_setfield(L, tables->core, "SourceModule");
    define_class(L, FUNCTION, "kernel", of_functions);
    lua_pushcfunction(L, call_through_closure);
    lua_setfield(L, -2, "__call");
    define_class(L, MODULE, "SourceModule", of_modules);
    lua_newtable(L);
    bind_set_functions(L, lua_gettop(L), methods);
    bind_push_function(L, "SourceModule", index_module, 1);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 2);
}
