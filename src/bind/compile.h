/* A compiled call belongs to the thread that began it. When another thread calls gpuops, the call
 * is suspended: what it has recorded runs, and it opens again when its own thread goes on. */
#ifndef GPUOPS_BIND_COMPILE_H
#define GPUOPS_BIND_COMPILE_H

#include "backend/workers.h"
#include "bind/state.h"

void bind_switch_thread(lua_State *L, Binding *binding);

/* For the start of every function of the binding. */
static inline void bind_note_thread(lua_State *L, Binding *binding) {
    workers_deadline = binding->deadline;
    if (binding->watches_threads && binding->thread != L)
        bind_switch_thread(L, binding);
}

/* Suspends the open call, if there is one. */
void bind_suspend_call(lua_State *L);

/* Opens the running thread's suspended call, if it has one. An error may have kept a switch from
 * it. */
void bind_resume_call(lua_State *L);

#endif
