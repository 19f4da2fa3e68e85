/* What lua/gpuops/compile.lua needs to make a call a compiled one, and the threads that such calls
 * belong to. */
#include "bind/compile.h"

#include "bind/arrays.h"
#include "bind/resources.h"
#include "graph/bad_indices.h"
#include "graph/compiled.h"
#include "runtime/profile.h"

#include <stddef.h>

/* Sites ---------------------------------------------------------------------------------------- */

/* The number of a script's name is kept by the address of its source. If another script comes to
 * have that address, and runs the same line next, a message names the wrong file. */
static uint32_t find_script(Binding *binding, const lua_Debug *frame) {
    KnownLine *known = &binding->known_lines[(unsigned)frame->currentline % KNOWN_LINES];
    if (known->source != frame->source || known->line != frame->currentline)
        *known = (KnownLine){frame->source, frame->currentline,
                             site_names_add(&binding->context.names, frame->short_src)};
    return known->script;
}

/* The innermost Lua function that is not the library's. Lua is slow to find a frame's line, so only
 * that one's is asked for. This does not raise. */
static Site find_site(Context *context) {
    Binding *binding = (Binding *)((char *)context - offsetof(Binding, context));
    lua_State *L = binding->thread;
    lua_Debug frame;
    for (int level = 1; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "S", &frame);
        if (frame.what[0] == 'C' || bind_is_library(&frame))
            continue;
        lua_getinfo(L, "l", &frame);
        if (frame.currentline > 0)
            return (Site){find_script(binding, &frame), (uint32_t)frame.currentline};
    }
    return (Site){0};
}

/* Threads -------------------------------------------------------------------------------------- */

/* The open call's thread is kept alive, so that no other can come to have its address. */
static void take_call(lua_State *L, Binding *binding, lua_Integer function) {
    binding->thread = L;
    binding->watches_threads = true;
    binding->function = function;
    lua_pushthread(L);
    lua_setiuservalue(L, lua_upvalueindex(1), SLOT_CALLER);
}

static void leave_call(lua_State *L, Binding *binding) {
    binding->watches_threads = profile_enabled || binding->suspended_calls > 0;
    lua_pushnil(L);
    lua_setiuservalue(L, lua_upvalueindex(1), SLOT_CALLER);
}

void bind_suspend_call(lua_State *L) {
    Binding *binding = bind_binding(L);
    if (!binding->context.call.is_open)
        return;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    int top = lua_gettop(L);
    bind_push_slot(L, SLOT_SUSPENDED);
    if (lua_getiuservalue(L, lua_upvalueindex(1), SLOT_CALLER) == LUA_TTHREAD) {
        lua_pushinteger(L, binding->function);
        lua_rawset(L, -3);
        binding->suspended_calls++;
        leave_call(L, binding);
    }
    lua_settop(L, top);
    BIND_RUN(L, compiled_suspend(bind_context(L)));
}

void bind_resume_call(lua_State *L) {
    Binding *binding = bind_binding(L);
    if (binding->suspended_calls == 0 || binding->context.call.is_open)
        return;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    bind_push_slot(L, SLOT_SUSPENDED);
    lua_pushthread(L);
    if (lua_rawget(L, -2) == LUA_TNUMBER) {
        lua_Integer function = lua_tointeger(L, -1);
        lua_pushthread(L);
        lua_pushnil(L);
        lua_rawset(L, -4);
        binding->suspended_calls--;
        /* What follows a pause is a sequence of its own. */
        compiled_open(&binding->context, ~(uint64_t)function);
        take_call(L, binding, function);
    }
    lua_pop(L, 2);
}

/* A capture takes the work of every thread, since none of it may run. */
void bind_switch_thread(lua_State *L, Binding *binding) {
    binding->thread = L;
    if (binding->closed || binding->context.capture)
        return;
    bind_suspend_call(L);
    binding->thread = L; /* a finalizer may have resumed a coroutine */
    bind_resume_call(L);
}

/* Calls ---------------------------------------------------------------------------------------- */

/* Marks the arrays in the value on top of the stack. Tables that are yet to be searched are listed
 * in the one at `tables`, which also has each as a key. */
static void note_result(lua_State *L, int tables, lua_Integer *table_count) {
    const Array *array = bind_test_array(L, -1);
    if (array && array->buffer && buffer_is_made_in_call(array->buffer))
        array->buffer->is_result = true;
    if (!lua_istable(L, -1))
        return;
    if (lua_isnil(L, tables)) {
        lua_newtable(L);
        lua_replace(L, tables);
    }
    lua_pushvalue(L, -1);
    bool is_new = lua_rawget(L, tables) == LUA_TNIL;
    lua_pop(L, 1);
    if (!is_new)
        return;
    lua_pushvalue(L, -1);
    lua_pushboolean(L, true);
    lua_rawset(L, tables);
    lua_pushvalue(L, -1);
    lua_rawseti(L, tables, ++*table_count);
}

static void note_results(lua_State *L, int count) {
    lua_Integer table_count = 0;
    lua_pushnil(L);
    int tables = lua_gettop(L);
    for (int index = 1; index <= count; index++) {
        lua_pushvalue(L, index);
        note_result(L, tables, &table_count);
        lua_pop(L, 1);
    }
    for (lua_Integer searched = 0; searched < table_count; lua_pop(L, 1)) {
        lua_rawgeti(L, tables, ++searched);
        for (lua_pushnil(L); lua_next(L, tables + 1);) {
            note_result(L, tables, &table_count);
            lua_pop(L, 1);
            note_result(L, tables, &table_count);
        }
    }
    lua_pop(L, 1);
}

/* Only a GPU is worth not waiting for, and the emulator does as a GPU would. */
static bool has_checks_on_cpu(const Context *context) {
    for (uint32_t left = context->checks.unread_devices; left; left &= left - 1)
        if (context->states[__builtin_ctz(left)].device->limits.skeletons != SKELETONS_SIMT)
            return true;
    return false;
}

static Status close_call(lua_State *L, Binding *binding, Status (*close)(Context *)) {
    Status status = close(&binding->context);
    if (!binding->context.call.is_open)
        leave_call(L, binding);
    if (status != STATUS_OK || !has_checks_on_cpu(&binding->context))
        return status;
    return bad_index_await(&binding->context);
}

enum { GUARD = BIND_FIRST_EXTRA_UPVALUE };

/* (function's number) gives a value to be closed, or false if the call is not one of its own. */
static int begin_call(lua_State *L) {
    Binding *binding = bind_binding(L);
    Context *context = binding_context(L, binding);
    lua_Integer function = luaL_checkinteger(L, 1);
    bind_resume_call(L);
    /* Which of a traced call's arrays are kept depends on more than its operations, so it could not
     * be learned. The call is a plain one, unless an outer call holds the whole trace. */
    if (context->call.is_open || context->traces.count > 0) {
        if (context->call.is_open)
            compiled_note_operation(context, (uint64_t)function);
        lua_pushboolean(L, false);
        return 1;
    }
    BIND_RUN_IN(L, context, compiled_begin(context, (uint64_t)function));
    take_call(L, binding, function);
    lua_pushvalue(L, lua_upvalueindex(GUARD));
    return 1;
}

/* (...) returns the function's results. */
static int finish_call(lua_State *L) {
    Binding *binding = bind_binding(L);
    int count = lua_gettop(L);
    bind_resume_call(L);
    note_results(L, count);
    BIND_RUN(L, close_call(L, binding, compiled_finish));
    return count;
}

/* Closes the guard. After a return the call is over; after an error its work so far still runs. */
static int end_call(lua_State *L) {
    Binding *binding = bind_binding(L);
    if (binding->closed)
        return 0;
    bind_resume_call(L);
    if (binding->context.call.is_open)
        BIND_RUN(L, close_call(L, binding, compiled_suspend));
    return 0;
}

/* Explaining ----------------------------------------------------------------------------------- */

static void free_explanation(Context *context, void *text) {
    if (context->explanation == text)
        context->explanation = NULL;
    text_free(text);
}

/* (fn, ...) gives the lines for all that the call launches. */
static int explain_call(lua_State *L) {
    Context *context = bind_context(L);
    if (context->call.is_open)
        bind_raise(L, "inside a compiled function or a capture, a call has no schedule of its own: "
                      "explain the outermost one");
    Text *text = bind_push_resource(L, CLASS_RESOURCE, sizeof(Text), free_explanation)->contents;
    lua_insert(L, 1);
    Text *outer = context->explanation;
    context->explanation = text;
    int outcome = lua_pcall(L, lua_gettop(L) - 2, 0, 0);
    context->explanation = outer;
    if (outcome != LUA_OK)
        return lua_error(L);
    bind_check(L, text_status(text));
    lua_pushlstring(L, text_string(text), text->length);
    return 1;
}

static int is_recording(lua_State *L) {
    lua_pushboolean(L, bind_context(L)->call.is_open);
    return 1;
}

void bind_open_compile(lua_State *L, const BindTables *tables) {
    Binding *binding = bind_binding(L);
    binding->context.find_site = find_site;
    binding->watches_threads = profile_enabled;
    lua_pushnil(L);
    lua_setiuservalue(L, lua_upvalueindex(1), SLOT_CALLER);
    lua_newtable(L);
    lua_newtable(L);
    bind_push_function(L, "compile", end_call, 0);
    lua_setfield(L, -2, "__close");
    lua_setmetatable(L, -2);
    bind_push_function(L, "compile", begin_call, 1);
    lua_setfield(L, tables->core, "begin_call");
    bind_push_function(L, "compile", finish_call, 0);
    lua_setfield(L, tables->core, "finish_call");
    bind_set_functions(
        L, tables->core,
        (const luaL_Reg[]){{"explain_call", explain_call}, {"is_recording", is_recording}, {0}});
}
