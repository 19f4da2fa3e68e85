/* Runs the functions of gpuops.h where they may raise errors, and turns those into a status. */
#ifndef GPUOPS_BIND_ENTRY_H
#define GPUOPS_BIND_ENTRY_H

#include "bind/state.h"
#include "gpuops.h"

typedef struct {
    const char *name; /* what its errors call it */
    /* A binding's closure, called with `request` as a light userdata and then the host's value.
     * What it returns is left on the host's stack. */
    lua_CFunction function;
    void *request;
    const int *index; /* of the host's value, or NULL */
} Entry;

/* Returns 0 for success. After a failure the stack is as it was. */
int entry_call(lua_State *L, Entry call);

/* As gpuops_synchronize, but it waits only if a check of indices has not been read. */
int entry_await_index_checks(lua_State *L);

/* For such a function: pushes the array that borrows the view's memory. */
void bind_push_loan(lua_State *L, const gpuops_view *view, void (*release)(void *), void *context);

/* For such a function: the host's value, which must be a live array. */
const Array *entry_check_array(lua_State *L);

/* Computes the array and shares it. Gives its block, and the address of its first element. */
void *bind_share(lua_State *L, const Array *array, Block **block);

#endif
