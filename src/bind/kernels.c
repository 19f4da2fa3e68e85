/* ElementwiseKernel and ReductionKernel: from a script's strings to a callable object. */
#include "bind/kernels.h"

#include "bind/host_options.h"
#include "bind/records.h"
#include "bind/warnings.h"

#include <stddef.h>
#include <string.h>

static const char KERNEL[] = "gpuops.Kernel";

/* A kernel's user values. Each variant keeps the one before it, so a kernel needs no finalizer. */
enum { DEFINITION = 1, LAST_VARIANT, CLOSURE };

enum { MAX_TEXT_BYTES = 16 << 20 };

typedef struct {
    const char *key;
    size_t offset; /* of its string in UserText */
} TextField;

#define TEXT_FIELD(name)                                                                           \
    { #name, offsetof(UserText, name) }

typedef struct {
    const char *const *keys;            /* of the table form; each list ends with NULL */
    const char *const *value_positions; /* the keys of the positional forms */
    const char *const *pointer_positions;
    const char *const *required;
    const char *default_name;
} Builder;

static const TextField text_fields[] = {
    TEXT_FIELD(name),       TEXT_FIELD(preamble),    TEXT_FIELD(in_params),
    TEXT_FIELD(out_params), TEXT_FIELD(arguments),   TEXT_FIELD(dtype_out),
    TEXT_FIELD(operation),  TEXT_FIELD(loop_prep),   TEXT_FIELD(after_loop),
    TEXT_FIELD(map_expr),   TEXT_FIELD(reduce_expr), TEXT_FIELD(post_map_expr),
    TEXT_FIELD(locals),     TEXT_FIELD(prologue),    TEXT_FIELD(epilogue),
    TEXT_FIELD(result),     TEXT_FIELD(neutral),     TEXT_FIELD(reduce_type),
    TEXT_FIELD(dtype),      TEXT_FIELD(scan_expr)};

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define COMMON_KEYS                                                                                \
    "in_params", "out_params", "arguments", "name", "preamble", "options", "keep", "fuse", "pure", \
        "reduce_dims"

static const Builder elementwise = {KEYS(COMMON_KEYS, "operation", "loop_prep", "after_loop"),
                                    KEYS("in_params", "out_params", "operation", "name", "options"),
                                    KEYS("arguments", "operation", "name", "options"),
                                    KEYS("operation"), "elementwise"};

static const Builder reduction = {
    KEYS(COMMON_KEYS, "dtype_out", "map_expr", "reduce_expr", "post_map_expr", "neutral",
         "reduce_type"),
    KEYS("in_params", "out_params", "map_expr", "reduce_expr", "post_map_expr", "neutral", "name"),
    NULL, KEYS("reduce_expr", "neutral"), "reduction"};

static const Builder scan = {
    KEYS("dtype", "scan_expr", "neutral", "name", "preamble", "options", "keep", "fuse"),
    KEYS("dtype", "scan_expr", "neutral", "name"), NULL, KEYS("dtype", "scan_expr", "neutral"),
    "scan"};

const char *bind_check_text(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) == LUA_TSTRING && lua_rawlen(L, index) > MAX_TEXT_BYTES)
        bind_raise(L, "%s is too long: the limit on kernel text is %d bytes", what, MAX_TEXT_BYTES);
    return bind_check_string(L, index, what);
}

/* Stops once there are too many. */
static void add_words(lua_State *L, int list, const char *text) {
    for (text += strspn(text, " \t\r\n"); *text && lua_rawlen(L, list) <= MAX_OPTIONS;
         text += strspn(text, " \t\r\n")) {
        size_t length = strcspn(text, " \t\r\n");
        lua_pushlstring(L, text, length);
        lua_rawseti(L, list, (lua_Integer)lua_rawlen(L, list) + 1);
        text += length;
    }
}

int bind_check_flags(lua_State *L, int index, const char *flags[MAX_OPTIONS]) {
    lua_newtable(L);
    int list = lua_gettop(L);
    if (lua_type(L, index) == LUA_TSTRING)
        add_words(L, list, bind_check_text(L, index, "options"));
    else if (!lua_isnil(L, index) &&
             (!lua_istable(L, index) ||
              (bind_is_options(L, index) && (lua_pushnil(L), lua_next(L, index)))))
        bind_raise(L, "options must be a list of compiler flags, not %s", bind_describe(L, index));
    for (lua_Integer k = 1;
         lua_istable(L, index) && k <= (lua_Integer)lua_rawlen(L, index) && k <= MAX_OPTIONS + 1;
         k++) {
        lua_rawgeti(L, index, k);
        bind_check_text(L, list + 1, "each of the options");
        lua_rawseti(L, list, k);
    }
    lua_Unsigned count = lua_rawlen(L, list);
    if (count > MAX_OPTIONS)
        bind_raise(L, "there are over %d options", MAX_OPTIONS);
    for (int k = 0; k < (int)count; k++) {
        lua_rawgeti(L, list, k + 1);
        flags[k] = lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    lua_replace(L, index);
    return (int)count;
}

/* Leaves only a table of the definition's fields on the stack, whichever form the call has. */
static void gather_definition(lua_State *L, const Builder *builder) {
    const char *const *positions = builder->value_positions;
    if (builder->pointer_positions && lua_type(L, 1) == LUA_TSTRING &&
        strchr(lua_tostring(L, 1), '*'))
        positions = builder->pointer_positions;
    int top = lua_gettop(L), given = top > 0 && lua_istable(L, top) ? top - 1 : top;
    luaL_checkstack(L, 32, NULL);
    lua_newtable(L);
    for (int k = 0; k < given; k++) {
        if (!positions[k])
            bind_raise(L, "at most %d arguments and a table of options are expected, not %d", k,
                       top);
        lua_pushvalue(L, k + 1);
        lua_setfield(L, -2, positions[k]);
    }
    /* A last table that is a list holds the compiler's flags. */
    if (given > 0 && given < top && !bind_is_options(L, top)) {
        lua_pushvalue(L, top);
        lua_setfield(L, -2, "options");
        given = top;
    }
    lua_insert(L, 1);
    if (given > 0)
        lua_rotate(L, 2, -given);
    lua_settop(L, given < top ? 2 : 1);
    bind_options(L, 1, 0, builder->keys);
    for (int k = 0; builder->keys[k]; k++)
        if (!lua_isnil(L, 2 + k)) {
            lua_pushvalue(L, 2 + k);
            lua_setfield(L, 1, builder->keys[k]);
        }
    lua_settop(L, 1);
}

/* The text under a key of the definition, which keeps it alive; NULL for any other value. */
static const char *peek_text(lua_State *L, const char *key) {
    const char *text = lua_getfield(L, 1, key) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
    lua_pop(L, 1);
    return text;
}

/* Pushes the dtype of a reduction's result: its first output's, or else its first pointer's. */
static void push_result_dtype(lua_State *L) {
    const char *outputs = peek_text(L, "out_params"), *arguments = peek_text(L, "arguments");
    Signature *signature = lua_newuserdatauv(L, sizeof *signature, 0);
    memset(signature, 0, sizeof *signature);
    RecordNames records = bind_record_names(L);
    if (outputs || arguments)
        bind_check(L, signature_add_parameters(signature, outputs ? outputs : arguments,
                                               outputs != NULL, &records));
    int first = 0;
    while (first < signature->parameter_count && !outputs &&
           !signature->parameters[first].is_pointer)
        first++;
    const Dtype *unbound[MAX_PLACEHOLDERS] = {0}, *dtype = NULL;
    if (first == signature->parameter_count ||
        signature_resolve(signature, signature->parameters[first].type, unbound, &dtype) !=
            STATUS_OK)
        bind_raise(L, "a table as neutral needs a struct as reduce_type, or as the output's type");
    lua_pop(L, 1);
    bind_push_dtype(L, dtype);
}

static void push_accumulator_dtype(lua_State *L) {
    for (const char *const *key = KEYS("reduce_type", "dtype", "dtype_out"); *key; key++) {
        if (lua_getfield(L, 1, *key) != LUA_TNIL)
            return;
        lua_pop(L, 1);
    }
    push_result_dtype(L);
}

/* Replaces the value on top of the stack by its text. A table holds the accumulator's fields. */
static void write_neutral(lua_State *L) {
    int at = lua_gettop(L);
    if (lua_isinteger(L, at)) {
        lua_tostring(L, at);
        return;
    }
    if (lua_istable(L, at))
        push_accumulator_dtype(L);
    bind_call(L, SLOT_MODULE, "c_constant", lua_gettop(L) - at + 1, 1);
}

/* The definition keeps the string alive. A dtype or a scalar may stand for its own text. */
static const char *read_text(lua_State *L, const char *key) {
    const char *text = NULL;
    if (lua_getfield(L, 1, key) != LUA_TNIL) {
        int at = lua_gettop(L);
        bool names_type = strstr(key, "type") != NULL;
        if (names_type && lua_isuserdata(L, at)) {
            const Dtype *dtype = bind_check_dtype(L, at);
            lua_pushstring(L, dtype->kind == KIND_RECORD ? bind_ctype(L, dtype) : dtype->name);
            lua_replace(L, at);
        } else if (strcmp(key, "neutral") == 0 && lua_type(L, at) != LUA_TSTRING) {
            write_neutral(L);
        }
        text = bind_check_text(L, at, key);
        lua_pushvalue(L, at);
        lua_setfield(L, 1, key);
    }
    lua_pop(L, 1);
    bool may_be_empty = strstr(key, "_params") || strcmp(key, "operation") == 0;
    return text && (text[0] || may_be_empty) ? text : NULL;
}

static bool read_boolean(lua_State *L, const char *key, bool fallback) {
    lua_getfield(L, 1, key);
    bool value = bind_opt_boolean(L, lua_gettop(L), key, fallback);
    lua_pop(L, 1);
    return value;
}

static void read_definition(lua_State *L, const Builder *builder, UserText *text) {
    for (size_t k = 0; k < sizeof text_fields / sizeof *text_fields; k++)
        *(const char **)((char *)text + text_fields[k].offset) = read_text(L, text_fields[k].key);
    for (const char *const *key = builder->required; *key; key++)
        if (!read_text(L, *key))
            bind_raise(L, "%s is required", *key);
    if (!text->scan_expr && (text->arguments ? text->in_params || text->out_params
                                             : !text->in_params || !text->out_params))
        bind_raise(L, "give either in_params and out_params, or arguments");
    if (text->dtype_out && !text->arguments)
        bind_raise(
            L, "dtype_out goes with arguments; out_params has the types of a value-style kernel");
    if (!text->name)
        text->name = builder->default_name;
    text->keep = read_boolean(L, "keep", false);
    if (text->keep)
        bind_check_files_allowed(L);
    text->unfused = !read_boolean(L, "fuse", true);
    read_boolean(L, "reduce_dims", true); /* CuPy's; the text always sees every axis */
    text->pure = read_boolean(L, "pure", false);
    lua_getfield(L, 1, "options");
    text->option_count = bind_check_flags(L, lua_gettop(L), text->options);
    lua_setfield(L, 1, "options");
}

const Variant *bind_add_variant(lua_State *L, const ArgumentType *arguments, Ranks ranks) {
    Variant *variant = lua_newuserdatauv(L, sizeof *variant, 1);
    RecordNames records = bind_record_names(L);
    bind_check(L,
               user_kernel_add_variant(lua_touserdata(L, 1), arguments, ranks, &records, variant));
    lua_getiuservalue(L, 1, LAST_VARIANT);
    lua_setiuservalue(L, -2, 1);
    lua_setiuservalue(L, 1, LAST_VARIANT);
    return variant;
}

static int call_kernel(lua_State *L) {
    return bind_call_kernel(L, lua_touserdata(L, 1));
}

/* Each kernel is called through a closure of its own, whose name every error then carries. */
static int call_through_closure(lua_State *L) {
    luaL_checkudata(L, 1, KERNEL);
    lua_getiuservalue(L, 1, CLOSURE);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* With only the definition on the stack, pushes a kernel that has its text and nothing else. */
static UserKernel *push_kernel(lua_State *L, const Builder *builder) {
    UserKernel *kernel = lua_newuserdatauv(L, sizeof *kernel, CLOSURE);
    memset(kernel, 0, sizeof *kernel);
    luaL_setmetatable(L, KERNEL);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, 2, DEFINITION);
    read_definition(L, builder, &kernel->text);
    bind_push_function(L, lua_pushfstring(L, "kernel \"%s\"", kernel->text.name), call_kernel, 0);
    lua_setiuservalue(L, 2, CLOSURE);
    lua_settop(L, 2);
    return kernel;
}

static void warn_of_unnamed_outputs(lua_State *L, const UserKernel *kernel) {
    for (int k = kernel->input_count; k < kernel->signature.parameter_count; k++)
        if (!user_kernel_may_set(kernel, k))
            bind_warn_of_slip(L,
                              "the text never names the output \"%s\", so nothing is written to it",
                              kernel->signature.parameters[k].name);
}

static int build(lua_State *L, const Builder *builder) {
    bool is_trusted = lua_toboolean(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE));
    if (!is_trusted)
        bind_check_text_allowed(L);
    gather_definition(L, builder);
    RecordNames records = bind_record_names(L);
    UserKernel *kernel = push_kernel(L, builder);
    kernel->text.trusted = is_trusted;
    bind_check(L, user_kernel_init(kernel, &records));
    warn_of_unnamed_outputs(L, kernel);
    return 1;
}

UserKernel *bind_push_kernel(lua_State *L, bool reduces) {
    bind_check_text_allowed(L);
    return push_kernel(L, reduces ? &reduction : &elementwise);
}

UserKernel *bind_check_kernel(lua_State *L, int index) {
    UserKernel *kernel = luaL_testudata(L, index, KERNEL);
    if (!kernel)
        bind_raise(L, "expected a kernel, got %s", bind_describe(L, index));
    return kernel;
}

void bind_push_definition(lua_State *L, int kernel) {
    lua_getiuservalue(L, kernel, DEFINITION);
}

/* (definition), which may have any field of UserText. Its text comes from another kernel's. */
static int derive_kernel(lua_State *L) {
    lua_settop(L, 1);
    RecordNames records = bind_record_names(L);
    bind_check(L, user_kernel_init(push_kernel(L, &elementwise), &records));
    return 1;
}

static int resolve_kernel_call(lua_State *L) {
    return bind_resolve_kernel_call(L, bind_check_kernel(L, 1));
}

static int build_elementwise(lua_State *L) {
    return build(L, &elementwise);
}

static int build_reduction(lua_State *L) {
    return build(L, &reduction);
}

static int build_scan(lua_State *L) {
    return build(L, &scan);
}

static int describe_kernel(lua_State *L) {
    const UserKernel *kernel = luaL_checkudata(L, 1, KERNEL);
    lua_pushfstring(L, "%sKernel \"%s\"",
                    kernel->text.scan_expr     ? "Scan"
                    : kernel->text.reduce_expr ? "Reduction"
                                               : "Elementwise",
                    kernel->text.name);
    return 1;
}

/* Its upvalue is the table of methods, which the Lua library fills. */
static int index_kernel(lua_State *L) {
    const UserKernel *kernel = luaL_checkudata(L, 1, KERNEL);
    if (lua_type(L, 2) == LUA_TSTRING && strcmp(lua_tostring(L, 2), "name") == 0)
        lua_pushstring(L, kernel->text.name);
    else
        lua_gettable(L, lua_upvalueindex(1));
    return 1;
}

void bind_open_kernels(lua_State *L, const BindTables *tables) {
    static const luaL_Reg builders[] = {{"ElementwiseKernel", build_elementwise},
                                        {"ReductionKernel", build_reduction},
                                        {"ScanKernel", build_scan},
                                        {NULL, NULL}};
    static const luaL_Reg metamethods[] = {{"__call", call_through_closure},
                                           {"__tostring", describe_kernel},

                                           {NULL, NULL}};
    bind_set_functions(L, tables->module, builders);
    /* The library's own builders have an upvalue that marks their kernels as trusted. */
    for (const luaL_Reg *builder = builders; builder->name; builder++) {
        lua_pushboolean(L, true);
        bind_push_function(L, builder->name, builder->func, 1);
        lua_setfield(L, tables->core, builder->name);
    }
    bind_set_functions(L, tables->core,
                       (const luaL_Reg[]){{"derive_kernel", derive_kernel},
                                          {"resolve_kernel_call", resolve_kernel_call},
                                          {0}});
    lua_pushinteger(L, MAX_TEXT_BYTES);
    lua_setfield(L, tables->core, "max_text_bytes");
    luaL_newmetatable(L, KERNEL);
    luaL_setfuncs(L, metamethods, 0);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, tables->core, "kernel_methods");
    lua_pushcclosure(L, index_kernel, 1);
    lua_setfield(L, -2, "__index");
    lua_pushstring(L, KERNEL);
    lua_setfield(L, -2, "__metatable");
    lua_pop(L, 1);
}
