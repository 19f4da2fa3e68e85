/* One record on the host, to and from a Lua table. */
#include "bind/records.h"
#include "user/struct.h"

#include <string.h>

enum { STACK_PER_RECORD = 8 };

/* Its address is the key under which a record's metatable holds the dtype. */
static const char dtype_key = 0;

const Dtype *bind_record_dtype(lua_State *L, int index) {
    if (!lua_istable(L, index) || !lua_getmetatable(L, index))
        return NULL;
    lua_rawgetp(L, -1, &dtype_key);
    const Dtype **dtype = bind_test_object(L, lua_gettop(L), CLASS_DTYPE);
    lua_pop(L, 2);
    return dtype ? *dtype : NULL;
}

static const Field *field_at_key(lua_State *L, int key, const Dtype *dtype) {
    return dtype && lua_type(L, key) == LUA_TSTRING ? dtype_field(dtype, lua_tostring(L, key))
                                                    : NULL;
}

/* Replaces the key in (vector, key) by the name that the component is stored under. */
static void resolve_component(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    const Field *field = field_at_key(L, 2, bind_record_dtype(L, 1));
    if (field) {
        lua_pushstring(L, field->name);
        lua_replace(L, 2);
    }
}

static int read_component(lua_State *L) {
    lua_settop(L, 2);
    resolve_component(L);
    lua_rawget(L, 1);
    return 1;
}

static int write_component(lua_State *L) {
    lua_settop(L, 3);
    resolve_component(L);
    lua_rawset(L, 1);
    return 0;
}

static int record_tostring(lua_State *L) {
    lua_settop(L, 1);
    bind_call(L, SLOT_CORE, "format_record", 1, 1);
    return 1;
}

static void push_metatable(lua_State *L, const Dtype *dtype) {
    static const luaL_Reg of_all[] = {{"__tostring", record_tostring}, {NULL, NULL}};
    static const luaL_Reg of_vectors[] = {
        {"__index", read_component}, {"__newindex", write_component}, {NULL, NULL}};
    bind_push_slot(L, SLOT_DTYPES);
    if (lua_rawgetp(L, -1, dtype->fields) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        bind_push_dtype(L, dtype);
        lua_rawsetp(L, -2, &dtype_key);
        bind_set_functions(L, -1, of_all);
        if (dtype_is_vector(dtype))
            bind_set_functions(L, -1, of_vectors);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, dtype->fields);
    }
    lua_remove(L, -2);
}

static void push_field(lua_State *L, const Field *field, const char *record) {
    const char *element = record + field->offset;
    if (!field->count) {
        bind_push_element(L, field->dtype, element);
        return;
    }
    lua_createtable(L, (int)field->count, 0);
    for (size_t k = 0; k < field->count; k++) {
        bind_push_element(L, field->dtype, element + k * field->dtype->itemsize);
        lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
}

void bind_push_record(lua_State *L, const Dtype *dtype, const char *element) {
    luaL_checkstack(L, STACK_PER_RECORD, NULL);
    lua_createtable(L, 0, dtype->field_count);
    for (int k = 0; k < dtype->field_count; k++) {
        push_field(L, &dtype->fields[k], element);
        lua_setfield(L, -2, dtype->fields[k].name);
    }
    push_metatable(L, dtype);
    lua_setmetatable(L, -2);
}

bool bind_push_scalar_field(lua_State *L) {
    const Dtype *dtype = NULL;
    const char *element = bind_test_scalar(L, 1, &dtype);
    const Field *field = field_at_key(L, 2, dtype);
    if (field)
        push_field(L, field, element);
    return field != NULL;
}

static bool has_named_keys(lua_State *L, int table) {
    lua_pushnil(L);
    if (!lua_next(L, table))
        return false;
    lua_pop(L, 2);
    return lua_rawlen(L, table) == 0;
}

bool bind_is_record(lua_State *L, int index, const Dtype *dtype) {
    if (!lua_istable(L, index))
        return false;
    if (!dtype || dtype->kind != KIND_RECORD)
        return bind_record_dtype(L, index) != NULL;
    /* A list is a record if it has a number where a list of records would have a record. */
    bool has_number = false;
    for (int k = 1; k <= dtype->field_count && !has_number; k++) {
        lua_rawgeti(L, index, k);
        Number number;
        const Dtype *own = NULL;
        has_number = bind_test_number(L, lua_gettop(L), &number) ||
                     (bind_test_scalar(L, lua_gettop(L), &own) && own->kind != KIND_RECORD);
        lua_pop(L, 1);
    }
    return has_number || has_named_keys(L, index);
}

/* Reading a record from Lua ------------------------------------------------------------------- */

typedef struct {
    lua_State *L;
    bool as_assignment;
    const Dtype *record;
    const Field *field;
} Reader;

#define RAISE_IN_FIELD(reader, format, ...)                                                        \
    bind_raise((reader)->L, "field '%s' of %s" format, (reader)->field->name,                      \
               bind_ctype((reader)->L, (reader)->record), __VA_ARGS__)

static void read_item(const Reader *reader, int index, char *element) {
    lua_State *L = reader->L;
    const Dtype *dtype = reader->field->dtype, *own = NULL;
    Number number;
    bool is_weak = bind_test_number(L, index, &number);
    if (dtype->kind == KIND_RECORD)
        bind_check_record(L, index, dtype, reader->as_assignment, element);
    else if (!is_weak && !bind_test_scalar(L, index, &own))
        RAISE_IN_FIELD(reader, " must be a number, not %s", bind_describe(L, index));
    else if (is_weak && !(reader->as_assignment && number.kind == KIND_FLOAT) &&
             !(reader->as_assignment && dtype->kind == KIND_BOOL) &&
             number_check_fit(number, dtype) != STATUS_OK)
        RAISE_IN_FIELD(reader, ": %s", status_message());
    else if (reader->as_assignment)
        bind_cast_element(L, index, dtype, element);
    else
        bind_check_element(L, index, dtype, element);
}

static void read_field(const Reader *reader, int index, char *record) {
    lua_State *L = reader->L;
    const Field *field = reader->field;
    bool is_list = field->count && lua_istable(L, index);
    if (is_list && lua_rawlen(L, index) != field->count)
        RAISE_IN_FIELD(reader, " must be a list of %zu, not of %llu", field->count,
                       lua_rawlen(L, index));
    if (field->count && !is_list && !reader->as_assignment)
        RAISE_IN_FIELD(reader, " must be a list of %zu, not %s", field->count,
                       bind_describe(L, index));
    for (size_t k = 0; k < field_elements(field); k++) {
        if (is_list)
            lua_rawgeti(L, index, (lua_Integer)k + 1);
        else
            lua_pushvalue(L, index);
        read_item(reader, lua_gettop(L), record + field->offset + k * field->dtype->itemsize);
        lua_pop(L, 1);
    }
}

void bind_raise_no_field(lua_State *L, const Dtype *dtype, const char *name) {
    luaL_Buffer names;
    luaL_buffinit(L, &names);
    for (int k = 0; k < dtype->field_count; k++) {
        luaL_addstring(&names, k ? ", " : "");
        luaL_addstring(&names, dtype->fields[k].name);
    }
    luaL_pushresult(&names);
    bind_raise(L, "%s has no field '%s'; its fields are %s", bind_ctype(L, dtype), name,
               lua_tostring(L, -1));
}

static const Field *check_field_key(lua_State *L, int key, const Dtype *dtype) {
    lua_Integer position = lua_isinteger(L, key) ? lua_tointeger(L, key) : 0;
    if (position > dtype->field_count)
        bind_raise(L, "%s has %d fields, but more values are given", bind_ctype(L, dtype),
                   dtype->field_count);
    if (position > 0)
        return &dtype->fields[position - 1];
    const Field *field = field_at_key(L, key, dtype);
    if (!field)
        bind_raise_no_field(L, dtype, bind_describe_key(L, key));
    return field;
}

/* A vector's missing components are left as they are. */
static void read_table(Reader *reader, int table, char *element) {
    lua_State *L = reader->L;
    const Dtype *dtype = reader->record;
    bool given[MAX_FIELDS];
    memset(given, 0, (size_t)dtype->field_count);
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        reader->field = check_field_key(L, lua_gettop(L) - 1, dtype);
        if (given[reader->field - dtype->fields])
            RAISE_IN_FIELD(reader, " is given %s", "twice");
        given[reader->field - dtype->fields] = true;
        read_field(reader, lua_gettop(L), element);
    }
    for (int k = 0; k < dtype->field_count && !dtype_is_vector(dtype); k++) {
        reader->field = &dtype->fields[k];
        if (!given[k])
            RAISE_IN_FIELD(reader, " is %s", "missing");
    }
}

void bind_check_record(lua_State *L, int index, const Dtype *dtype, bool as_assignment,
                       char *element) {
    luaL_checkstack(L, STACK_PER_RECORD, NULL);
    Reader reader = {.L = L, .as_assignment = as_assignment, .record = dtype};
    const Dtype *own = NULL;
    const void *scalar = bind_test_scalar(L, index, &own);
    Number number;
    bool is_number = bind_test_number(L, index, &number) || (scalar && own->kind != KIND_RECORD);
    memset(element, 0, dtype->itemsize);
    if (scalar && own == dtype)
        memcpy(element, scalar, dtype->itemsize);
    else if (lua_istable(L, index))
        read_table(&reader, index, element);
    else if (is_number && as_assignment)
        for (int k = 0; k < dtype->field_count; k++) {
            reader.field = &dtype->fields[k];
            read_field(&reader, index, element);
        }
    else
        bind_raise(L, "expected a %s or a table of its fields, got %s%s", bind_ctype(L, dtype),
                   scalar ? "a scalar of dtype " : "",
                   scalar ? bind_ctype(L, own) : bind_describe(L, index));
}

int bind_make_record(lua_State *L, int first, const Dtype *dtype) {
    int count = lua_gettop(L) - first + 1;
    if (count > 1 || (dtype_is_vector(dtype) && lua_type(L, first) == LUA_TNUMBER)) {
        lua_createtable(L, count, 0);
        lua_insert(L, first);
        for (; count > 0; count--)
            lua_rawseti(L, first, count);
    } else if (count == 0) {
        lua_pushinteger(L, 0);
    }
    char *element = bind_push_scratch(L, dtype->itemsize);
    bind_check_record(L, first, dtype, true, element);
    bind_push_scalar(L, dtype, element);
    return 1;
}
