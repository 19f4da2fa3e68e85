/* Memory outside Lua's heap that a Lua value stands for, and whatever that memory holds.
 *
 * A finalizer alone cannot be trusted with it. Lua runs none for a value made while the state
 * closes, skips one that it lacks the memory to call, and may run one during a call on the value,
 * if another finalizer has brought that back. So the binding owns each resource, and disposes of
 * those that are left when it closes. */
#ifndef GPUOPS_BIND_RESOURCES_H
#define GPUOPS_BIND_RESOURCES_H

#include "bind/state.h"

/* Must cope with contents that are still zero. */
typedef void Disposer(Context *context, void *contents);

/* The memory of the userdata. */
typedef struct {
    struct Resource *resource;
    void *contents; /* NULL once it has been finalized */
} Handle;

/* Pushes a handle to that many zero bytes. A call that has found its contents may use them for as
 * long as it keeps the handle reachable. */
Handle *bind_push_resource(lua_State *L, Class object_class, size_t bytes, Disposer *dispose);

/* NULL once the handle has been finalized, or the state has closed. */
static inline void *bind_contents(lua_State *L, const Handle *handle) {
    return bind_binding(L)->closed ? NULL : handle->contents;
}

/* Lets the class's values be handles. */
void bind_define_resource(lua_State *L, Class object_class);

void bind_dispose_of_resources(Binding *binding);

#endif
