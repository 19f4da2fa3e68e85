#include "bind/resources.h"

#include "bind/pacing.h"

#include <assert.h>
#include <stdlib.h>
#include <utlist.h>

typedef struct Resource {
    struct Resource *prev, *next;
    Disposer *dispose;
    max_align_t contents[];
} Resource;

Handle *bind_push_resource(lua_State *L, Class object_class, size_t bytes, Disposer *dispose) {
    bind_context(L);
    /* A handle is finalized twice, so it lengthens two pauses. */
    bind_pace_collector(L, bind_binding(L), sizeof(Handle));
    bind_pace_collector(L, bind_binding(L), sizeof(Handle) + bytes);
    Handle *handle = bind_new_object(L, object_class, sizeof *handle);
    *handle = (Handle){.resource = calloc(1, sizeof(Resource) + bytes)};
    if (!handle->resource)
        bind_raise(L, "out of host memory");
    handle->resource->dispose = dispose;
    handle->contents = handle->resource->contents;
    DL_APPEND(bind_binding(L)->resources, handle->resource);
    return handle;
}

static void dispose_of(Binding *binding, Resource *resource) {
    assert(binding->resources && resource->dispose);
    DL_DELETE(binding->resources, resource);
    resource->dispose(&binding->context, resource->contents);
    free(resource);
}

/* The first time, this only turns later calls away, and asks to be run again. That happens once the
 * handle is unreachable anew, and so after any call that was using it. */
static int finalize(lua_State *L) {
    Handle *handle = lua_touserdata(L, 1);
    if (handle->contents) {
        handle->contents = NULL;
        lua_getmetatable(L, 1);
        lua_setmetatable(L, 1);
    } else if (handle->resource && !bind_binding(L)->closed) {
        dispose_of(bind_binding(L), handle->resource);
        handle->resource = NULL;
    }
    return 0;
}

void bind_define_resource(lua_State *L, Class object_class) {
    bind_set_metamethods(L, object_class, (const Metamethod[]){{"__gc", "free", finalize}, {0}});
}

void bind_dispose_of_resources(Binding *binding) {
    while (binding->resources)
        dispose_of(binding, binding->resources);
}
