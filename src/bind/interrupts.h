/* gpuops_interrupt, which another thread calls to stop a running script.
 *
 * Lua code is stopped by a hook that raises an error at every instruction, so that no pcall can
 * hold it, until control is back with the host. A hook belongs to one coroutine, so the functions
 * that enter coroutines are replaced by ones that note which are running. Kernels on the CPU are
 * stopped by a deadline that the workers look at. */
#ifndef GPUOPS_BIND_INTERRUPTS_H
#define GPUOPS_BIND_INTERRUPTS_H

#include "bind/state.h"

/* For a state that is closing. */
void bind_close_interrupts(Binding *binding);

/* These go around the lua_pcall of gpuops_call, at whose end an interruption is over. They need one
 * free slot, and do not raise. */
void interrupts_enter_call(lua_State *L);
void interrupts_leave_call(lua_State *L);

#endif
