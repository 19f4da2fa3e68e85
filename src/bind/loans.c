/* Memory that the host lends to a script, and a script's arrays that the host looks at. */
#include "array/view.h"
#include "bind/entry.h"
#include "bind/pacing.h"
#include "bind/resources.h"
#include "graph/compiled.h"
#include "graph/streams.h"
#include "ops/adopt.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(GPUOPS_MAX_DIMS == MAX_DIMS, "a view describes any array");

static void check_layout(lua_State *L, const gpuops_view *view, const Dtype *dtype,
                         Layout *layout) {
    if (view->ndim < 0 || view->ndim > MAX_DIMS)
        bind_raise(L, "ndim is %d, but must be from 0 to %d", view->ndim, MAX_DIMS);
    *layout = (Layout){.shape.ndim = view->ndim};
    memcpy(layout->shape.extent, view->shape, (size_t)view->ndim * sizeof(int64_t));
    memcpy(layout->strides, view->strides, (size_t)view->ndim * sizeof(int64_t));
    bind_check(L, view_check_reach(layout, dtype->itemsize));
    if (shape_size(&layout->shape) == 0)
        return;
    if (!view->data)
        bind_raise(L, "data is NULL, but shape %s has elements", shape_text(&layout->shape).text);
    if ((uintptr_t)view->data % dtype->alignment != 0)
        bind_raise(L, "data is at %p, but %s must be aligned to %zu bytes", view->data, dtype->name,
                   dtype->alignment);
    for (int axis = 0; axis < view->ndim; axis++) {
        long long stride = view->strides[axis];
        if (view->shape[axis] > 1 && stride % (long long)dtype->alignment != 0)
            bind_raise(
                L, "strides[%d] is %lld, but strides count bytes, and %s must be aligned to %zu",
                axis, stride, dtype->name, dtype->alignment);
        if (view->shape[axis] > 1 && !view->readonly && llabs(stride) < (long long)dtype->itemsize)
            bind_raise(L,
                       "strides[%d] is %lld bytes, so elements overlap: only a readonly view may",
                       axis, stride);
    }
}

/* The names are the host's, which may be missing. */
static int push_name(lua_State *L, const char *name, const char *field) {
    if (!name)
        bind_raise(L, "the view's %s is NULL", field);
    lua_pushstring(L, name);
    return lua_gettop(L);
}

static Status check_reachable(const ForeignMemory *memory) {
    Device *device = memory->device;
    if (!device->backend->check_address || memory->bytes == 0)
        return STATUS_OK;
    TRY(device->backend->check_address(device, memory->address));
    return device->backend->check_address(device, (char *)memory->address + memory->bytes - 1);
}

static void stop_watching(Context *context, void *contents) {
    (void)context;
    if (*(Loan **)contents)
        loan_unwatch(*(Loan **)contents);
}

/* The array that the host pushed watches its loan, since a script can free it and keep a view. */
static Array *push_watching_array(lua_State *L, Loan ***watched) {
    bind_pace_collector(L, bind_binding(L), sizeof(Array));
    Array *array = lua_newuserdatauv(L, sizeof *array, 1);
    array->buffer = NULL;
    bind_push_metatable(L, CLASS_ARRAY);
    lua_setmetatable(L, -2);
    *watched = bind_push_resource(L, CLASS_RESOURCE, sizeof(Loan *), stop_watching)->contents;
    lua_setiuservalue(L, -2, 1);
    return array;
}

void bind_push_loan(lua_State *L, const gpuops_view *view, void (*release)(void *), void *context) {
    const Dtype *dtype = bind_check_dtype(L, push_name(L, view->dtype, "dtype"));
    Device *device = bind_check_device(L, push_name(L, view->device, "device"));
    Layout layout;
    check_layout(L, view, dtype, &layout);
    Span span = strided_span(&layout.shape, layout.strides, 0, dtype->itemsize);
    layout.offset = -span.first;
    ForeignMemory memory = {device, span.first ? (char *)view->data + span.first : view->data,
                            (size_t)(span.end - span.first), release, context};
    bind_check(L, check_reachable(&memory));
    bind_check(L, streams_meet_host(bind_context(L), device));
    Loan **watched = NULL;
    Array *array = push_watching_array(L, &watched);
    BIND_RUN(L, array_adopt(bind_context(L), &memory, dtype, &layout, view->readonly, array));
    *watched = loan_of(array);
    loan_watch(*watched);
}

typedef struct {
    const gpuops_view *view;
    void (*release)(void *context);
    void *context;
} Offer;

static int push_array(lua_State *L) {
    const Offer *offer = lua_touserdata(L, 1);
    if (!offer->view)
        bind_raise(L, "the view is NULL");
    bind_push_loan(L, offer->view, offer->release, offer->context);
    return 1;
}

int gpuops_push_array(lua_State *L, const gpuops_view *view, void (*release)(void *context),
                      void *context) {
    return entry_call(L, (Entry){__func__, push_array, &(Offer){view, release, context}, NULL});
}

static const Array *check_any_array(lua_State *L) {
    const Array *array = bind_test_array(L, 2);
    if (!array)
        bind_raise(L, "expected an array at that stack index, got %s", bind_describe(L, 2));
    bind_context(L);
    return array;
}

static int revoke_loan(lua_State *L) {
    if (bind_context(L)->call.is_open)
        BIND_RUN(L, compiled_flush(bind_context(L)));
    const Array *array = check_any_array(L);
    lua_getiuservalue(L, 2, 1);
    const Handle *watcher = bind_test_object(L, -1, CLASS_RESOURCE);
    Loan **watched = watcher ? watcher->contents : NULL;
    Loan *loan = watched ? *watched : loan_of(array);
    if (!loan) {
        bind_check(L, array_check(array));
        bind_raise(L, "the array is the script's own, and not a loan or a view of one");
    }
    loan_revoke(loan);
    return 0;
}

int gpuops_revoke(lua_State *L, int index) {
    return entry_call(L, (Entry){__func__, revoke_loan, NULL, &index});
}

const Array *entry_check_array(lua_State *L) {
    const Array *array = check_any_array(L);
    bind_check(L, array_check(array));
    return array;
}

void *bind_share(lua_State *L, const Array *array, Block **block) {
    bind_check(L, streams_meet_host(bind_context(L), array->device));
    BIND_RUN(L, array_share(bind_context(L), array, block));
    return (*block)->address ? (*block)->address + array->layout.offset : NULL;
}

static int to_array(lua_State *L) {
    gpuops_view *view = lua_touserdata(L, 1);
    if (!view)
        bind_raise(L, "the view is NULL");
    const Array *array = entry_check_array(L);
    Block *block = NULL;
    *view = (gpuops_view){.data = bind_share(L, array, &block),
                          .dtype = array->dtype->name,
                          .device = array->device->name,
                          .ndim = array->layout.shape.ndim,
                          .readonly = array->readonly};
    memcpy(view->shape, array->layout.shape.extent, (size_t)view->ndim * sizeof(int64_t));
    memcpy(view->strides, array->layout.strides, (size_t)view->ndim * sizeof(int64_t));
    return 0;
}

int gpuops_to_array(lua_State *L, int index, gpuops_view *view) {
    return entry_call(L, (Entry){__func__, to_array, view, &index});
}
