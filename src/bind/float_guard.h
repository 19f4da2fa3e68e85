/* Runs every function of the binding in the default floating-point mode, whatever the caller's, and
 * leaves the caller's as it was found. Threads that start meanwhile inherit the default too. */
#ifndef GPUOPS_BIND_FLOAT_GUARD_H
#define GPUOPS_BIND_FLOAT_GUARD_H

#include <lua.h>

enum { GUARDED_FUNCTION_UPVALUE = 3 };

/* The function of each of the binding's closures. It calls the C function in that upvalue directly,
 * so that one sees the same arguments and upvalues. */
int bind_call_guarded(lua_State *L);

#endif
