/* What the Lua library needs to connect a transformation: a kernel's parts, and a new kernel with
 * other parameters and the same types. */
#include "bind/kernels.h"
#include "bind/records.h"

#include <stdio.h>

static void set_boolean(lua_State *L, const char *key, bool value) {
    lua_pushboolean(L, value);
    lua_setfield(L, -2, key);
}

static void push_parameter(lua_State *L, const Parameter *parameter, int position) {
    lua_newtable(L);
    lua_pushinteger(L, position);
    lua_setfield(L, -2, "position");
    lua_pushstring(L, parameter->name);
    lua_setfield(L, -2, "name");
    lua_pushstring(L, parameter_variable(parameter));
    lua_setfield(L, -2, "variable");
    set_boolean(L, "is_output", parameter->is_output);
    set_boolean(L, "is_scalar", parameter->is_scalar);
    set_boolean(L, "is_written", parameter_is_written(parameter));
    set_boolean(L, "is_whole", parameter_is_whole(parameter));
}

/* Returns the kernel's own definition, which must not be changed, and a list of its parameters. */
static int inspect_kernel(lua_State *L) {
    const Signature *signature = &bind_check_kernel(L, 1)->signature;
    bind_push_definition(L, 1);
    lua_newtable(L);
    for (int k = 0; k < signature->parameter_count; k++) {
        push_parameter(L, &signature->parameters[k], k + 1);
        lua_rawseti(L, -2, k + 1);
    }
    return 2;
}

/* Each of these reads a key of the table on top of the stack. */
static bool get_boolean(lua_State *L, const char *key) {
    lua_getfield(L, -1, key);
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

static void get_name(lua_State *L, const char *key, char name[NAME_BYTES]) {
    lua_getfield(L, -1, key);
    const char *text = bind_check_string(L, lua_gettop(L), key);
    if (snprintf(name, NAME_BYTES, "%s", text) >= NAME_BYTES)
        bind_raise(L, "the name '%s' is too long", text);
    lua_pop(L, 1);
}

static const Dtype *get_dtype(lua_State *L) {
    lua_getfield(L, -1, "dtype");
    const Dtype *dtype = bind_check_dtype(L, lua_gettop(L));
    lua_pop(L, 1);
    return dtype;
}

/* NULL for a parameter that the model does not have. */
static const Parameter *get_original(lua_State *L, const Signature *model) {
    lua_getfield(L, -1, "position");
    lua_Integer position = lua_tointeger(L, -1);
    lua_pop(L, 1);
    return position > 0 && position <= model->parameter_count ? &model->parameters[position - 1]
                                                              : NULL;
}

static Parameter get_parameter(lua_State *L, const Signature *model, Signature *signature) {
    const Parameter *original = get_original(L, model);
    if (original)
        return *original;
    Parameter parameter = {.is_output = get_boolean(L, "is_output"),
                           .is_scalar = get_boolean(L, "is_scalar")};
    get_name(L, "name", parameter.name);
    get_name(L, "variable", parameter.variable);
    const Dtype *dtype = get_dtype(L);
    RecordNames records = bind_record_names(L);
    NamedDtype type = {dtype, records.ctype(records.script, dtype)};
    if (signature_add_fixed_type(signature, type, &parameter.type) != STATUS_OK)
        bind_raise(L, "%s, and each port that a transformation leaves open adds one",
                   status_message());
    return parameter;
}

static void require_dtype(lua_State *L, const Signature *model, Signature *signature) {
    const Parameter *connected = get_original(L, model);
    luaL_argcheck(L, connected != NULL, 4, "not one of the kernel's parameters");
    signature->types[connected->type].required = get_dtype(L);
    const Dtype *placeholders[MAX_PLACEHOLDERS] = {0};
    signature_bind_required(signature, placeholders);
    signature_bind_required(model, placeholders);
    if (signature_check_required(signature, placeholders, false) != STATUS_OK)
        bind_raise(L, "\"%s\": %s", connected->name, status_message());
}

/* Takes a model kernel, the new definition, the new parameters with the inputs first, and the
 * parameter that they replace. That one and each new one have a `dtype`. */
static int rewire_kernel(lua_State *L) {
    const UserKernel *model = bind_check_kernel(L, 1);
    lua_Unsigned count = lua_rawlen(L, 3);
    if (count > MAX_PARAMETERS)
        bind_raise(L, "there would be over %d parameters", MAX_PARAMETERS);
    lua_settop(L, 4);
    Signature signature = model->signature;
    require_dtype(L, &model->signature, &signature);
    signature.parameter_count = (int)count;
    int input_count = 0, accumulator_type = model->accumulator_type;
    for (int k = 0; k < (int)count; k++) {
        lua_rawgeti(L, 3, k + 1);
        signature.parameters[k] = get_parameter(L, &model->signature, &signature);
        input_count += !signature.parameters[k].is_output;
        lua_pop(L, 1);
    }
    bool reduces = model->text.reduce_expr != NULL;
    lua_copy(L, 2, 1);
    lua_settop(L, 1);
    UserKernel *kernel = bind_push_kernel(L, reduces);
    kernel->signature = signature;
    kernel->input_count = input_count;
    kernel->accumulator_type = accumulator_type;
    user_kernel_study(kernel);
    return 1;
}

void bind_open_connect(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"inspect_kernel", inspect_kernel}, {"rewire_kernel", rewire_kernel}, {NULL, NULL}};
    bind_set_functions(L, tables->core, functions);
}
