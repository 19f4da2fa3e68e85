/* gpu.struct, gpu.register_dtype, gpu.vec, a:field, and the attributes of record dtypes. */
#include "bind/records.h"

#include "bind/host_options.h"
#include "kernel/source.h"
#include "user/struct.h"

#include <string.h>

static int64_t check_positive(lua_State *L, int index, const char *what) {
    int64_t value = bind_check_integer(L, index, what);
    if (value < 1)
        bind_raise(L, "%s must be at least 1, not %lld", what, (long long)value);
    return value;
}

/* Reads the table on top of the stack, and leaves the field's name in its place. */
static Field check_field(lua_State *L, int position) {
    int table = lua_gettop(L);
    if (!lua_istable(L, table) || lua_rawlen(L, table) < 2 || lua_rawlen(L, table) > 3)
        bind_raise(L, "field %d must be {name, dtype} or {name, dtype, count}", position);
    for (int part = 1; part <= 3; part++)
        lua_rawgeti(L, table, part);
    Field field = {.name = bind_check_string(L, table + 1, "a field's name"),
                   .dtype = bind_check_dtype(L, table + 2)};
    if (!lua_isnil(L, table + 3))
        field.count = (size_t)check_positive(L, table + 3, "a field's count");
    lua_settop(L, table + 1);
    lua_remove(L, table);
    return field;
}

static void check_fields(lua_State *L, int list, StructDescription *description) {
    if (!lua_istable(L, list))
        bind_raise(L, "expected a list of fields, got %s", bind_describe(L, list));
    lua_Unsigned count = lua_rawlen(L, list);
    if (count < 1 || count > MAX_FIELDS)
        bind_raise(L, "expected a list of 1 to %d fields, each {name, dtype[, count]}", MAX_FIELDS);
    luaL_checkstack(L, (int)count + LUA_MINSTACK, NULL);
    description->field_count = (int)count;
    description->fields = bind_push_scratch(L, count * sizeof(Field));
    for (int k = 0; k < (int)count; k++) {
        lua_rawgeti(L, list, k + 1);
        description->fields[k] = check_field(L, k + 1);
    }
}

static int define_struct(lua_State *L) {
    bind_check_text_allowed(L);
    int fields = lua_type(L, 1) == LUA_TSTRING ? 2 : 1;
    bind_options(L, fields, 0, (const char *const[]){"align_bytes", "aligned_prime_to", NULL});
    int64_t prime_to[MAX_DIMS];
    StructDescription description = {.prime_to = prime_to};
    if (fields == 2)
        description.name = bind_check_string(L, 1, "the name");
    if (!lua_isnil(L, fields + 1))
        description.align_bytes = (size_t)check_positive(L, fields + 1, "align_bytes");
    if (lua_istable(L, fields + 2) && lua_rawlen(L, fields + 2) > MAX_DIMS)
        bind_raise(L, "aligned_prime_to has over %d numbers", MAX_DIMS);
    if (!lua_isnil(L, fields + 2))
        description.prime_to_count =
            bind_check_integers(L, fields + 2, "each of aligned_prime_to", prime_to);
    for (int k = 0; k < description.prime_to_count; k++)
        if (prime_to[k] < 1)
            bind_raise(L, "each of aligned_prime_to must be at least 1");
    check_fields(L, fields, &description);
    const Dtype *dtype = NULL;
    bind_check(L, struct_define(&description, &dtype));
    bind_check_name(L, dtype, dtype->name);
    bind_push_dtype(L, dtype);
    return 1;
}

static int register_dtype(lua_State *L) {
    bind_check_text_allowed(L);
    bind_options(L, 2, 1, (const char *const[]){"alias_ok", NULL});
    const Dtype *dtype = bind_check_dtype(L, 1);
    bind_register_name(L, dtype, bind_check_string(L, 2, "the C name"),
                       bind_opt_boolean(L, 3, "alias_ok", false));
    bind_push_dtype(L, dtype);
    return 1;
}

static int view_field(lua_State *L) {
    bind_options(L, 2, 0, bind_no_options);
    const Array *base = bind_check_array(L, 1, NULL);
    const char *name = bind_check_string(L, 2, "the field's name");
    if (base->dtype->kind != KIND_RECORD)
        bind_raise(L, "an array of %s has no fields", base->dtype->name);
    const Field *field = dtype_field(base->dtype, name);
    if (!field)
        bind_raise_no_field(L, base->dtype, name);
    Layout layout = base->layout;
    layout.offset += (int64_t)field->offset;
    if (field->count) {
        if (layout.shape.ndim == MAX_DIMS)
            bind_raise(L, "an array has at most %d axes", MAX_DIMS);
        layout.strides[layout.shape.ndim] = (int64_t)field->dtype->itemsize;
        layout.shape.extent[layout.shape.ndim++] = (int64_t)field->count;
    }
    bind_push_view_as(L, base, field->dtype, &layout, false);
    return 1;
}

static void push_fields(lua_State *L, const Dtype *dtype) {
    lua_createtable(L, dtype->field_count, 0);
    for (int k = 0; k < dtype->field_count; k++) {
        const Field *field = &dtype->fields[k];
        lua_createtable(L, 0, 4);
        lua_pushstring(L, field->name);
        lua_setfield(L, -2, "name");
        bind_push_dtype(L, field->dtype);
        lua_setfield(L, -2, "dtype");
        lua_pushinteger(L, (lua_Integer)field->offset);
        lua_setfield(L, -2, "offset");
        if (field->count) {
            lua_pushinteger(L, (lua_Integer)field->count);
            lua_setfield(L, -2, "count");
        }
        lua_rawseti(L, -2, k + 1);
    }
}

/* Its arguments are a Text, which the caller frees whether or not this raises an error. */
static int push_text(lua_State *L) {
    lua_pushstring(L, text_string(lua_touserdata(L, 1)));
    return 1;
}

static int dtype_cdecl(lua_State *L) {
    bind_options(L, 1, 0, bind_no_options);
    const Dtype *dtype = bind_check_dtype(L, 1);
    Declared declared = {0};
    Text text = {0};
    source_declare(dtype, &declared, &text);
    const char *ctype = bind_ctype(L, dtype);
    if (dtype->anonymous && ctype != dtype->name)
        text_printf(&text, "typedef %s %s;\n", dtype->name, ctype);
    lua_pushcfunction(L, push_text);
    lua_pushlightuserdata(L, &text);
    Status status = lua_pcall(L, 1, 1, 0) == LUA_OK ? text_status(&text) : FAIL_HOST_MEMORY();
    text_free(&declared.ids);
    text_free(&text);
    bind_check(L, status);
    return 1;
}

static int dtype_format(lua_State *L) {
    bind_options(L, 1, 0, bind_no_options);
    bind_push_dtype(L, bind_check_dtype(L, 1));
    bind_call(L, SLOT_CORE, "pack_format", 1, 1);
    return 1;
}

void bind_push_record_attribute(lua_State *L, const Dtype *dtype, const char *key) {
    bool is_record = dtype->kind == KIND_RECORD;
    if (is_record && strcmp(key, "fields") == 0)
        push_fields(L, dtype);
    else if (is_record && strcmp(key, "cdecl") == 0)
        bind_push_function(L, key, dtype_cdecl, 0);
    else if (is_record && strcmp(key, "format") == 0)
        bind_push_function(L, key, dtype_format, 0);
    else
        lua_pushnil(L);
}

static int make_vector(lua_State *L) {
    return bind_make_record(L, 1, bind_check_dtype(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE)));
}

static void push_vectors(lua_State *L) {
    lua_createtable(L, 0, 2 * VECTOR_DTYPES);
    for (int number = 0; number < VECTOR_DTYPES; number++) {
        const Dtype *vector = vector_dtype(number);
        const char *maker = lua_pushfstring(L, "make_%s", vector_short_name(vector));
        bind_push_dtype(L, vector);
        lua_pushvalue(L, -1);
        lua_setfield(L, -4, vector_short_name(vector));
        bind_push_function(L, maker, make_vector, 1);
        lua_rawset(L, -3);
    }
}

/* Whether the value is a table that came from a record, and so knows its dtype. */
static int core_is_record(lua_State *L) {
    lua_pushboolean(L, bind_record_dtype(L, 1) != NULL);
    return 1;
}

void bind_open_records(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {{"struct", define_struct},
                                         {"register_dtype", register_dtype},
                                         {"field", view_field},
                                         {NULL, NULL}};
    bind_set_functions(L, tables->module, functions);
    bind_set_functions(L, tables->core, (const luaL_Reg[]){{"is_record", core_is_record}, {0}});
    push_vectors(L);
    lua_setfield(L, tables->module, "vec");
}
