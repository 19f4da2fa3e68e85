/* Users' kernels as Lua values. */
#ifndef GPUOPS_BIND_KERNELS_H
#define GPUOPS_BIND_KERNELS_H

#include "bind/bind.h"
#include "kernel/user.h"

/* Calls the kernel with the arguments from stack index 2 on, and returns the number of results. */
int bind_call_kernel(lua_State *L, UserKernel *kernel);

/* Reads compiler flags, given as a list or as one string, and replaces them on the stack by a list
 * that keeps the strings alive. Returns their number. */
int bind_check_flags(lua_State *L, int index, const char *flags[MAX_OPTIONS]);

#endif
