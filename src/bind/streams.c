/* Streams, events and captures. */
#include "graph/streams.h"
#include "bind/compile.h"
#include "bind/pacing.h"
#include "bind/resources.h"
#include "graph/bad_indices.h"
#include "graph/capture.h"
#include "graph/deferral.h"

typedef struct {
    Device *device; /* NULL until there is a handle */
    EventHandle handle;
} Event;

static void *check_object(lua_State *L, int index, Class object_class, const char *expected) {
    void *object = bind_test_object(L, index, object_class);
    if (!object)
        bind_raise(L, "expected %s, got %s", expected, bind_describe(L, index));
    return object;
}

static bool is_callable(lua_State *L, int index) {
    if (lua_isfunction(L, index))
        return true;
    if (lua_isnone(L, index) || luaL_getmetafield(L, index, "__call") == LUA_TNIL)
        return false;
    lua_pop(L, 1);
    return true;
}

static int core_is_callable(lua_State *L) {
    lua_pushboolean(L, is_callable(L, 1));
    return 1;
}

/* Another finalizer can bring an object back after its own has run. */
static void *check_uncollected(lua_State *L, void *resource) {
    if (!resource)
        bind_raise(L, "the object has been collected");
    return resource;
}

static void *check_resource(lua_State *L, int index, Class object_class, const char *expected) {
    return check_uncollected(L, bind_contents(L, check_object(L, index, object_class, expected)));
}

/* Streams -------------------------------------------------------------------------------------- */

/* A write belongs to the stream that was current when the script made it. */
static void launch_writes(lua_State *L) {
    if (!bind_context(L)->capture)
        BIND_RUN(L, defer_launch_writes(bind_context(L)));
}

static Stream *check_stream(lua_State *L) {
    return *(Stream **)check_resource(L, 1, CLASS_STREAM, "a stream");
}

static void dispose_of_stream(Context *context, void *contents) {
    if (*(Stream **)contents)
        streams_remove(context, *(Stream **)contents);
}

static int new_stream(lua_State *L) {
    bind_options(L, 0, 0, bind_no_options);
    Handle *handle = bind_push_resource(L, CLASS_STREAM, sizeof(Stream *), dispose_of_stream);
    bind_check(L, streams_add(bind_context(L), bind_current_device(L), handle->contents));
    return 1;
}

static int call_and_evaluate(lua_State *L) {
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    int results = bind_eval(L);
    launch_writes(L);
    return results;
}

/* A protected call with no continuation is what refuses a yield. */
static int run_on_stream(lua_State *L) {
    if (!is_callable(L, 2))
        bind_raise(L, "expected a function, got %s", bind_describe(L, 2));
    bind_push_function(L, "run", call_and_evaluate, 0);
    lua_insert(L, 2);
    launch_writes(L);
    Context *context = bind_context(L);
    Stream *former = streams_enter(context, check_stream(L));
    int outcome = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
    Status status = streams_leave(context, former);
    if (outcome != LUA_OK)
        return lua_error(L);
    bind_check(L, status);
    return lua_gettop(L) - 1;
}

static void check_not_capturing(lua_State *L, const Device *device) {
    bind_check(L, stream_check_live(bind_context(L)->states[device->index].stream));
}

static int synchronize_stream(lua_State *L) {
    launch_writes(L);
    const Stream *stream = check_stream(L);
    check_not_capturing(L, stream->device);
    bind_check(L, stream_synchronize(stream));
    BIND_RUN(L, bad_index_await(bind_context(L)));
    return 0;
}

/* Events --------------------------------------------------------------------------------------- */

static const Event *check_event(lua_State *L, int index) {
    return check_resource(L, index, CLASS_EVENT, "an event");
}

static void dispose_of_event(Context *context, void *contents) {
    (void)context;
    const Event *event = contents;
    if (event->device)
        event->device->backend->event_destroy(event->device, event->handle);
}

static int new_event(lua_State *L) {
    bind_options(L, 0, 0, bind_no_options);
    launch_writes(L);
    Event *event = bind_push_resource(L, CLASS_EVENT, sizeof *event, dispose_of_event)->contents;
    Device *device = bind_current_device(L);
    DeviceState *state = NULL;
    bind_check(L, context_state(bind_context(L), device, &state));
    bind_check(L, device->backend->event_create(device, &event->handle));
    event->device = device;
    if (!state->stream->recording)
        bind_check(L, device->backend->event_record(device, event->handle, state->stream->handle));
    return 1;
}

static Status await_event(const Event *event) {
    return event->device->backend->event_synchronize(event->device, event->handle);
}

static int synchronize_event(lua_State *L) {
    const Event *event = check_event(L, 1);
    check_not_capturing(L, event->device);
    bind_check(L, await_event(event));
    BIND_RUN(L, bad_index_await(bind_context(L)));
    return 0;
}

static int is_event_done(lua_State *L) {
    const Event *event = check_event(L, 1);
    bool is_done = false;
    check_not_capturing(L, event->device);
    bind_check(L, event->device->backend->event_query(event->device, event->handle, &is_done));
    lua_pushboolean(L, is_done);
    return 1;
}

static int wait_on_stream(lua_State *L) {
    const Stream *stream = check_stream(L);
    const Event *event = check_event(L, 2);
    const Backend *backend = stream->device->backend;
    bind_check(L, backend == event->device->backend
                      ? backend->stream_wait(stream->device, stream->handle, event->handle)
                      : await_event(event));
    return 0;
}

/* Captures ------------------------------------------------------------------------------------- */

static void release_capture(lua_State *L, Capture **capture) {
    if (*capture && !bind_binding(L)->closed)
        capture_release(bind_context(L), *capture);
    *capture = NULL;
}

static int collect_capture(lua_State *L) {
    release_capture(L, check_object(L, 1, CLASS_CAPTURE, "a capture"));
    return 0;
}

static int replay(lua_State *L) {
    if (lua_gettop(L) > 0)
        bind_raise(L, "expected no arguments; write new inputs into the arrays that it reads");
    Capture **capture = lua_touserdata(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE));
    /* Checked at each try, since a collection may finalize it. */
    BIND_RUN(L, capture_replay(bind_context(L), check_uncollected(L, *capture)));
    return 0;
}

static int call_and_finish_capture(lua_State *L) {
    lua_call(L, 0, 0);
    BIND_RUN(L, capture_finish(bind_context(L)));
    return 0;
}

static Status begin_capture(Binding *binding, lua_State *L, Capture **capture) {
    TRY(capture_begin(&binding->context, capture));
    binding->thread = L;
    binding->watches_threads = true;
    return STATUS_OK;
}

static int record_capture(lua_State *L) {
    Context *context = bind_context(L);
    if (context->pending_nodes)
        lua_gc(L, LUA_GCCOLLECT); /* or dead temporaries would be computed too */
    bind_pace_collector(L, bind_binding(L), sizeof(Capture *));
    Capture **capture = bind_new_object(L, CLASS_CAPTURE, sizeof(Capture *));
    *capture = NULL;
    bind_push_function(L, "replay", replay, 1);
    bind_push_function(L, "capture", call_and_finish_capture, 0);
    lua_pushvalue(L, 1);
    BIND_RUN(L, begin_capture(bind_binding(L), L, capture));
    if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
        release_capture(L, capture);
        return lua_error(L);
    }
    return 1;
}

/* (fn) gives its replay. A compiled call that this is made in stands still meanwhile. */
static int core_capture(lua_State *L) {
    if (bind_context(L)->capture)
        bind_raise(L, "a capture cannot begin inside another; make it first, and replay it here");
    if (bind_context(L)->traces.count > 0)
        bind_raise(L, "a replay has no derivative: capture the function that takes the gradient");
    lua_settop(L, 1);
    bind_push_function(L, "capture", record_capture, 0);
    lua_insert(L, 1);
    bind_suspend_call(L);
    int outcome = lua_pcall(L, 1, 1, 0);
    bind_resume_call(L);
    return outcome == LUA_OK ? 1 : lua_error(L);
}

/* (shape, dtype, device) gives zeros that outlast the capture being recorded, as an older array
 * would. A replay does not clear them again. */
static int core_lasting_zeros(lua_State *L) {
    Shape shape;
    bind_check_shape(L, 1, &shape);
    const Dtype *dtype = bind_check_dtype(L, 2);
    Device *device = bind_check_device(L, 3);
    bind_check(L, shape_check(&shape, dtype->itemsize));
    Array *array = bind_new_array(L);
    DeviceState *state = NULL;
    *array = (Array){.device = device, .dtype = dtype};
    layout_contiguous(&array->layout, &shape, dtype->itemsize);
    bind_check(L, context_state(bind_context(L), device, &state));
    BIND_RUN(L, buffer_create_lasting(bind_context(L), state, array_bytes(array), &array->buffer));
    return 1;
}

static int is_capturing(lua_State *L) {
    lua_pushboolean(L, bind_context(L)->capture != NULL);
    return 1;
}

static void define_class(lua_State *L, Class object_class, const luaL_Reg *methods) {
    bind_define_resource(L, object_class);
    bind_push_metatable(L, object_class);
    lua_newtable(L);
    bind_set_functions(L, -1, methods);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
}

void bind_open_streams(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {{"stream", new_stream}, {"event", new_event}, {0}};
    static const luaL_Reg stream_methods[] = {
        {"run", run_on_stream}, {"synchronize", synchronize_stream}, {"wait", wait_on_stream}, {0}};
    static const luaL_Reg event_methods[] = {
        {"synchronize", synchronize_event}, {"done", is_event_done}, {0}};
    define_class(L, CLASS_STREAM, stream_methods);
    define_class(L, CLASS_EVENT, event_methods);
    bind_set_metamethods(L, CLASS_CAPTURE,
                         (const Metamethod[]){{"__gc", "free", collect_capture}, {0}});
    bind_set_functions(L, tables->module, functions);
    bind_set_functions(L, tables->core,
                       (const luaL_Reg[]){{"capture", core_capture},
                                          {"capturing", is_capturing},
                                          {"is_callable", core_is_callable},
                                          {"lasting_zeros", core_lasting_zeros},
                                          {0}});
}
