#include "bind/traces.h"

#include "bind/arrays.h"
#include "graph/graph.h"

/* Finding the rule ----------------------------------------------------------------------------- */

typedef enum { HOLDS_NOTHING, HOLDS_CONSTANT, HOLDS_DEPENDENT } Holding;

/* Tables may hold each other. A search that gives up is safe: see graph/traces.h. */
enum { MOST_TABLES_SEARCHED = 1 << 20 };

static Holding search(lua_State *L, int index, int depth, int *tables_left) {
    const Array *array = bind_test_array(L, index);
    const Buffer *buffer = array ? array->buffer : NULL;
    if (buffer && trace_is_visible(&buffer->context->traces, buffer->trace))
        return buffer->trace.is_constant ? HOLDS_CONSTANT : HOLDS_DEPENDENT;
    Holding most = HOLDS_NOTHING;
    if (!lua_istable(L, index) || depth > MAX_DIMS || --*tables_left < 0)
        return most;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        Holding found = search(L, lua_gettop(L), depth + 1, tables_left);
        most = found > most ? found : most;
    }
    return most;
}

static Holding search_arguments(lua_State *L, int count) {
    luaL_checkstack(L, 2 * MAX_DIMS + LUA_MINSTACK, NULL);
    Holding most = HOLDS_NOTHING;
    for (int index = 1, tables_left = MOST_TABLES_SEARCHED; index <= count; index++) {
        Holding found = search(L, index, 0, &tables_left);
        most = found > most ? found : most;
    }
    return most;
}

/* Each kernel's function has a name of its own, and all have one rule. */
static bool push_rule(lua_State *L, Slot rules) {
    bind_push_slot(L, rules);
    const char *name = lua_tostring(L, lua_upvalueindex(2));
    if (name[0] == 'k' && string_starts_with(name, "kernel \""))
        lua_pushliteral(L, "kernel");
    else
        lua_pushvalue(L, lua_upvalueindex(2));
    bool has_rule = lua_rawget(L, -2) != LUA_TNIL;
    lua_remove(L, -2);
    return has_rule;
}

bool bind_follow_rule(lua_State *L) {
    int count = lua_gettop(L);
    Holding holding = push_rule(L, SLOT_RULES) ? search_arguments(L, count) : HOLDS_NOTHING;
    if (holding == HOLDS_NOTHING ||
        (holding == HOLDS_CONSTANT && (lua_pop(L, 1), !push_rule(L, SLOT_CONSTANT_RULES)))) {
        lua_settop(L, count);
        return false;
    }
    lua_Debug frame;
    lua_getstack(L, 0, &frame);
    lua_getinfo(L, "f", &frame);
    lua_rotate(L, 1, 2);
    lua_call(L, count + 1, LUA_MULTRET);
    return true;
}

/* Traces --------------------------------------------------------------------------------------- */

/* (depth) opens the trace of that depth, in place of any that was there or deeper. */
static int open_trace(lua_State *L) {
    Traces *traces = &bind_context(L)->traces;
    lua_Integer depth = luaL_checkinteger(L, 1);
    if (depth < 1 || depth > MOST_TRACES)
        bind_raise(L, "gradients nest at most %d deep", MOST_TRACES);
    if (traces->visible_count < traces->count)
        bind_raise(L, "a gradient cannot be taken in the middle of a differentiated operation");
    traces->numbers[depth - 1] = ++traces->opened;
    traces->visible_count = traces->count = (int)depth;
    return 0;
}

/* (depth) closes it, and any that is deeper. */
static int close_trace(lua_State *L) {
    Traces *traces = &bind_binding(L)->context.traces;
    lua_Integer depth = luaL_checkinteger(L, 1);
    if (depth >= 1 && depth <= traces->count)
        traces->visible_count = traces->count = (int)depth - 1;
    return 0;
}

/* (fn, ...) calls it with the traces hidden. */
static int call_untraced(lua_State *L) {
    Traces *traces = &bind_context(L)->traces;
    int visible_count = traces->visible_count;
    traces->visible_count = 0;
    int outcome = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    traces->visible_count = visible_count;
    return outcome == LUA_OK ? lua_gettop(L) : lua_error(L);
}

/* (fn, ...) calls it, and refuses a yield, which would let another coroutine interleave traces. */
static int call_without_yield(lua_State *L) {
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* Arrays --------------------------------------------------------------------------------------- */

/* (value) gives nothing unless it is an array. Then it gives the depth of its buffer's trace, or
 * false; the buffer's number and its bytes; whether the array is all of the buffer, in order; and
 * its dtype. One call answers all of these because every differentiated operation asks. */
static int inspect_buffer(lua_State *L) {
    const Array *array = bind_test_array(L, 1);
    if (!array || !array->buffer)
        return 0;
    const Buffer *buffer = array->buffer;
    if (trace_is_visible(&buffer->context->traces, buffer->trace))
        lua_pushinteger(L, buffer->trace.depth);
    else
        lua_pushboolean(L, false);
    lua_pushinteger(L, buffer->number);
    lua_pushinteger(L, (lua_Integer)buffer->value->bytes);
    lua_pushboolean(L, array_bytes(array) == buffer->value->bytes && array_is_contiguous(array));
    bind_push_dtype(L, array->dtype);
    return 5;
}

/* (array, shape [, dtype, device]) says whether the array has them, and makes no table to do so. */
static int has_form(lua_State *L) {
    const Array *array = bind_check_array(L, 1, NULL);
    const Shape *shape = &array->layout.shape;
    luaL_checktype(L, 2, LUA_TTABLE);
    bool is_same = lua_rawlen(L, 2) == (size_t)shape->ndim;
    if (is_same && lua_gettop(L) > 2) {
        bind_push_dtype(L, array->dtype);
        is_same =
            lua_rawequal(L, 3, -1) && strcmp(luaL_checkstring(L, 4), array->device->name) == 0;
    }
    for (int axis = 0; is_same && axis < shape->ndim; axis++) {
        lua_rawgeti(L, 2, axis + 1);
        is_same = lua_tointeger(L, -1) == shape->extent[axis];
        lua_pop(L, 1);
    }
    lua_pushboolean(L, is_same);
    return 1;
}

/* (array, depth, is_constant) tags its buffer, and gives the buffer's number. The depth 0 takes the
 * tag away. */
static int tag(lua_State *L) {
    Buffer *buffer = bind_check_array(L, 1, NULL)->buffer;
    const Traces *traces = &buffer->context->traces;
    lua_Integer depth = luaL_checkinteger(L, 2);
    luaL_argcheck(L, depth >= 0 && depth <= traces->count, 2, "no such trace");
    buffer->trace =
        (TraceTag){depth ? traces->numbers[depth - 1] : 0, (uint8_t)depth, lua_toboolean(L, 3)};
    lua_pushinteger(L, buffer->number);
    return 1;
}

/* (array) gives a read-only array of the elements as they are now, with no tag; or nothing, if the
 * host might change them. */
static int freeze(lua_State *L) {
    const Array *array = bind_check_array(L, 1, NULL);
    if (value_is_shared(array->buffer->value))
        return 0;
    Array *frozen = bind_new_array(L);
    BIND_RUN(L, array_freeze(bind_context(L), array, frozen));
    return 1;
}

static int is_dependent(lua_State *L) {
    lua_pushboolean(L, bind_context(L)->traces.visible_count > 0 &&
                           search_arguments(L, lua_gettop(L)) == HOLDS_DEPENDENT);
    return 1;
}

/* Whether the host or a replay may write the array, unseen by any rule. */
static int is_pinned(lua_State *L) {
    lua_pushboolean(L,
                    value_is_pinned(bind_context(L), bind_check_array(L, 1, NULL)->buffer->value));
    return 1;
}

static int is_readonly(lua_State *L) {
    lua_pushboolean(L, bind_check_array(L, 1, NULL)->readonly);
    return 1;
}

static int is_weak(lua_State *L) {
    const Array *array = bind_test_array(L, 1);
    lua_pushboolean(L, array && array->is_weak);
    return 1;
}

/* (array with no axes) makes it weak, and returns it. */
static int weaken(lua_State *L) {
    lua_settop(L, 1);
    Array *array = bind_check_array(L, 1, NULL);
    array->is_weak = array->layout.shape.ndim == 0 && dtype_is_inexact(array->dtype);
    return 1;
}

void bind_open_traces(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"open_trace", open_trace},
        {"close_trace", close_trace},
        {"untraced", call_untraced},
        {"without_yield", call_without_yield},
        {"inspect_buffer", inspect_buffer},
        {"has_form", has_form},
        {"tag", tag},
        {"freeze", freeze},
        {"is_dependent", is_dependent},
        {"is_pinned", is_pinned},
        {"is_readonly", is_readonly},
        {"is_weak_array", is_weak},
        {"weaken", weaken},
        {NULL, NULL},
    };
    bind_set_functions(L, tables->core, functions);
    bind_push_slot(L, SLOT_RULES);
    lua_setfield(L, tables->core, "rules");
    bind_push_slot(L, SLOT_CONSTANT_RULES);
    lua_setfield(L, tables->core, "constant_rules");
}
