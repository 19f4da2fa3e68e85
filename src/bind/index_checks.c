/* What lua/gpuops/arrays/indices.lua needs to check indices, and to remember that it has. */
#include "bind/arrays.h"
#include "graph/bad_indices.h"
#include "ops/indices.h"

/* (indices, extent) */
static int core_note_valid_indices(lua_State *L) {
    const Array *indices = bind_check_array(L, 1, NULL);
    array_note_valid_indices(bind_context(L), indices, bind_check_integer(L, 2, "the extent"),
                             lua_toboolean(L, 3));
    return 0;
}

/* (indices, extent) */
static int core_has_valid_indices(lua_State *L) {
    const Array *indices = bind_check_array(L, 1, NULL);
    int64_t extent = bind_check_integer(L, 2, "the extent");
    lua_pushboolean(L,
                    array_has_valid_indices(bind_context(L), indices, extent, lua_toboolean(L, 3)));
    return 1;
}

/* (indices, index, extent, are_bins) */
static int core_raise_bad_index(lua_State *L) {
    bool is_unsigned = bind_check_array(L, 1, NULL)->dtype->kind == KIND_UNSIGNED;
    int64_t index = luaL_checkinteger(L, 2), extent = luaL_checkinteger(L, 3);
    bind_check(L, bad_index_fail(index, is_unsigned, extent, lua_toboolean(L, 4)));
    return 0;
}

/* (indices, are_bins) gives the record of their device, and the origin of a check of them. */
static int core_begin_index_check(lua_State *L) {
    const Array *indices = bind_check_array(L, 1, NULL);
    Context *context = bind_context(L);
    Array *array = bind_new_array(L);
    Buffer *record = NULL;
    DeviceState *state = NULL;
    if (!context->call.is_open)
        bind_raise(L, "only a compiled call can check indices without waiting");
    bind_check(L, context_state(context, indices->device, &state));
    BIND_RUN(L, bad_index_begin_check(context, state, &record));
    *array = array_of_index_record(record, RECORD_ELEMENTS);
    record->refs++;
    uint32_t function = site_names_add(&context->names, bind_public_name(L));
    lua_pushinteger(L,
                    bad_index_origin(context->find_site(context), function,
                                     indices->dtype->kind == KIND_UNSIGNED, lua_toboolean(L, 2)));
    return 2;
}

/* (target) gives a 0-d array that is not 0 if a write to the target must do nothing; or nil. */
static int core_write_guard(lua_State *L) {
    const Array *target = bind_check_array(L, 1, NULL);
    if (!bad_index_protects(target->buffer))
        return 0;
    Array *array = bind_new_array(L);
    bind_check(L, array_check(target));
    Buffer *record = bad_index_guard(target->buffer);
    if (!record) {
        BIND_RUN(L, bad_index_await(bind_context(L)));
        return 0;
    }
    *array = array_of_index_record(record, 0);
    record->refs++;
    return 1;
}

void bind_open_index_checks(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"note_valid_indices", core_note_valid_indices},
        {"has_valid_indices", core_has_valid_indices},
        {"raise_bad_index", core_raise_bad_index},
        {"begin_index_check", core_begin_index_check},
        {"write_guard", core_write_guard},
        {NULL, NULL},
    };
    bind_set_functions(L, tables->core, functions);
}
