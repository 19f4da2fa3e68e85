/* Dtype objects, and the functions that ask about dtypes. */
#include "bind/records.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    ScalarDtype id;
} synonyms[] = {{"half", DTYPE_FLOAT16}, {"single", DTYPE_FLOAT32}, {"double", DTYPE_FLOAT64}};

/* NumPy's other spellings: "f", "f4", "<f4" and the synonyms. Its "float" and "int" are left
 * out, because in kernel text they are other types. */
static const Dtype *dtype_coded(const char *code) {
    for (size_t k = 0; k < sizeof synonyms / sizeof *synonyms; k++)
        if (strcmp(code, synonyms[k].name) == 0)
            return dtype_of(synonyms[k].id);
    code += code[0] && strchr("<=|", code[0]);
    for (const Dtype *dtype = scalar_dtypes; dtype < scalar_dtypes + SCALAR_DTYPES; dtype++) {
        char sized[NUMBER_MAX_BYTES];
        snprintf(sized, sizeof sized, "%c%d", dtype->name[0], (int)dtype->itemsize);
        if ((code[0] == dtype->code && !code[1]) ||
            (dtype->id != DTYPE_BFLOAT16 && strcmp(code, sized) == 0))
            return dtype;
    }
    return NULL;
}

const Dtype *bind_test_dtype(lua_State *L, int index) {
    if (lua_type(L, index) == LUA_TSTRING) {
        const char *name = lua_tostring(L, index);
        const Dtype *dtype = dtype_named(name);
        dtype = dtype ? dtype : bind_record_named(L, name);
        return dtype ? dtype : dtype_coded(name);
    }
    const Dtype **object = bind_test_object(L, index, CLASS_DTYPE);
    return object ? *object : NULL;
}

const Dtype *bind_check_dtype(lua_State *L, int index) {
    const Dtype *dtype = bind_test_dtype(L, index);
    if (dtype)
        return dtype;
    if (lua_type(L, index) != LUA_TSTRING)
        bind_raise(L, "expected a dtype or its name, got %s%s", bind_describe(L, index),
                   lua_isinteger(L, index) ? " (a shape is one list, as {2, 3})" : "");
    const char *name = lua_tostring(L, index);
    lua_pushstring(L, scalar_dtypes[0].name);
    for (int id = 1; id < SCALAR_DTYPES; id++) {
        lua_pushfstring(L, ", %s", scalar_dtypes[id].name);
        lua_concat(L, 2);
    }
    bind_raise(L, "unknown dtype '%s'; the dtypes are %s", name, lua_tostring(L, -1));
}

const Dtype *bind_opt_dtype(lua_State *L, int index, const Dtype *fallback) {
    return lua_isnoneornil(L, index) ? fallback : bind_check_dtype(L, index);
}

void bind_push_dtype(lua_State *L, const Dtype *dtype) {
    bind_push_slot(L, SLOT_DTYPES);
    if (lua_rawgetp(L, -1, dtype) == LUA_TNIL) {
        lua_pop(L, 1);
        bind_learn_struct(L, dtype); /* first, so that running out of memory cannot skip it */
        *(const Dtype **)bind_new_object(L, CLASS_DTYPE, sizeof(const Dtype *)) = dtype;
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, dtype);
    }
    lua_remove(L, -2);
}

const Dtype *bind_promote(lua_State *L, const Dtype *so_far, const Dtype *next) {
    if (!so_far)
        return next;
    const Dtype *promoted = dtype_promote(so_far, next);
    if (!promoted)
        bind_raise(L, "%s and %s have no common dtype", so_far->name, next->name);
    return promoted;
}

Casting bind_opt_casting(lua_State *L, int index, Casting fallback) {
    static const struct {
        const char *name;
        Casting casting;
    } rules[] = {{"no", CASTING_NO},
                 {"equiv", CASTING_NO},
                 {"safe", CASTING_SAFE},
                 {"same_kind", CASTING_SAME_KIND},
                 {"unsafe", CASTING_UNSAFE}};
    if (lua_isnoneornil(L, index))
        return fallback;
    const char *name = bind_check_string(L, index, "casting");
    for (size_t rule = 0; rule < sizeof rules / sizeof *rules; rule++)
        if (strcmp(rules[rule].name, name) == 0)
            return rules[rule].casting;
    bind_raise(L, "casting must be no, equiv, safe, same_kind or unsafe, not '%s'", name);
}

static int dtype_attribute(lua_State *L) {
    const Dtype *dtype = bind_check_dtype(L, 1);
    const char *key = bind_check_string(L, 2, "the name of a dtype's attribute");
    if (strcmp(key, "name") == 0)
        lua_pushstring(L, dtype->name);
    else if (strcmp(key, "itemsize") == 0)
        lua_pushinteger(L, (lua_Integer)dtype->itemsize);
    else if (strcmp(key, "alignment") == 0)
        lua_pushinteger(L, (lua_Integer)dtype->alignment);
    else if (strcmp(key, "kind") == 0)
        lua_pushfstring(L, "%c", (int)dtype->kind);
    else if (strcmp(key, "char") == 0)
        lua_pushfstring(L, "%c", (int)dtype->code);
    else
        bind_push_record_attribute(L, dtype, key);
    return 1;
}

static int dtype_tostring(lua_State *L) {
    lua_pushstring(L, bind_check_dtype(L, 1)->name);
    return 1;
}

/* As in NumPy, a list or an array gives an array. */
static int dtype_call(lua_State *L) {
    const Dtype *dtype = bind_check_dtype(L, 1);
    bool is_list = lua_istable(L, 2) && !bind_is_record(L, 2, dtype);
    if (dtype->kind == KIND_RECORD && (lua_gettop(L) > 2 || !(is_list || bind_test_array(L, 2))))
        return bind_make_record(L, 2, dtype);
    if (lua_gettop(L) > 2)
        bind_raise(L, "%s takes one value, got %d", dtype->name, lua_gettop(L) - 1);
    if (lua_gettop(L) == 1)
        lua_pushinteger(L, 0);
    char element[NUMBER_MAX_BYTES];
    if (bind_cast_element(L, 2, dtype, element)) {
        bind_push_scalar(L, dtype, element);
        return 1;
    }
    const Array *array = bind_check_array_as(L, 2, NULL, dtype);
    if (array->dtype != dtype)
        bind_push_copy(L, array, array->device, dtype, false);
    return 1;
}

static int find_dtype(lua_State *L) {
    bind_options(L, 1, 0, bind_no_options);
    bind_push_dtype(L, bind_check_dtype(L, 1));
    return 1;
}

static int dtype_to_ctype(lua_State *L) {
    bind_options(L, 1, 0, bind_no_options);
    lua_pushstring(L, bind_ctype(L, bind_check_dtype(L, 1)));
    return 1;
}

static int detect_type(lua_State *L) {
    bind_options(L, 1, 0, bind_no_options);
    bind_push_dtype(L, bind_detect_dtype(L, 1));
    return 1;
}

/* A dtype, or a value's. */
static const Dtype *check_dtype_or_value(lua_State *L, int index) {
    if (lua_type(L, index) == LUA_TSTRING || bind_class_of(L, index) == CLASS_DTYPE)
        return bind_check_dtype(L, index);
    return bind_detect_dtype(L, index);
}

static int result_type(lua_State *L) {
    int count = lua_gettop(L);
    if (count == 0)
        bind_raise(L, "expected at least one dtype, array or scalar");
    const Dtype *result = NULL;
    Kind kind;
    for (int index = 1; index <= count; index++)
        if (!bind_test_weak(L, index, &kind))
            result = bind_promote(L, result, check_dtype_or_value(L, index));
    for (int index = 1; index <= count; index++)
        if (bind_test_weak(L, index, &kind) && !(result = dtype_promote_weak(result, kind)))
            bind_raise(L, "a record and a number have no common dtype");
    bind_push_dtype(L, result);
    return 1;
}

static int can_cast(lua_State *L) {
    bind_options(L, 2, 1, (const char *const[]){"casting", NULL});
    Number number;
    if (bind_test_number(L, 1, &number))
        bind_raise(L, "a Lua number has no dtype to cast from; give a dtype or a typed scalar");
    const Dtype *from = check_dtype_or_value(L, 1);
    const Dtype *to = bind_check_dtype(L, 2);
    lua_pushboolean(L, dtype_can_cast(from, to, bind_opt_casting(L, 3, CASTING_SAFE)));
    return 1;
}

void bind_open_dtypes(lua_State *L, const BindTables *tables) {
    static const Metamethod metamethods[] = {
        {"__index", "dtype", dtype_attribute},
        {"__call", "cast", dtype_call},
        {"__tostring", "tostring", dtype_tostring},
        {"__concat", "concatenation", bind_concatenate},
        {NULL, NULL, NULL},
    };
    static const luaL_Reg functions[] = {
        {"dtype", find_dtype},        {"dtype_to_ctype", dtype_to_ctype},
        {"detect_type", detect_type}, {"result_type", result_type},
        {"can_cast", can_cast},       {NULL, NULL},
    };
    bind_set_metamethods(L, CLASS_DTYPE, metamethods);
    bind_set_functions(L, tables->module, functions);
    for (int id = 0; id < SCALAR_DTYPES; id++) {
        bind_push_dtype(L, dtype_of(id));
        lua_setfield(L, tables->module, dtype_of(id)->name);
    }
    for (size_t k = 0; k < sizeof synonyms / sizeof *synonyms; k++) {
        bind_push_dtype(L, dtype_of(synonyms[k].id));
        lua_setfield(L, tables->module, synonyms[k].name);
    }
}
