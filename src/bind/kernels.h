/* Users' kernels as Lua values. */
#ifndef GPUOPS_BIND_KERNELS_H
#define GPUOPS_BIND_KERNELS_H

#include "bind/bind.h"
#include "user/kernel.h"

/* Calls the kernel with the arguments from stack index 2 on, and returns the number of results. */
int bind_call_kernel(lua_State *L, UserKernel *kernel);

/* For the kernel at stack index 1. */
const Variant *bind_add_variant(lua_State *L, const ArgumentType *arguments, Ranks ranks);

UserKernel *bind_check_kernel(lua_State *L, int index);

/* Pushes the table of fields that the kernel at that index was built from. */
void bind_push_definition(lua_State *L, int kernel);

/* With only such a table on the stack, pushes a kernel that has its text but no parameters. */
UserKernel *bind_push_kernel(lua_State *L, bool reduces);

/* As bind_check_string, for a piece of kernel text. */
const char *bind_check_text(lua_State *L, int index, const char *what);

/* Reads compiler flags, given as a list or as one string, and replaces them on the stack by a list
 * that keeps the strings alive. Returns their number. */
int bind_check_flags(lua_State *L, int index, const char *flags[MAX_OPTIONS]);

/* Takes the same arguments, and runs nothing. Returns a table of the arguments by position and of
 * their dtypes by name; the placeholders' dtypes by name; the shape; and a reduction's options
 * axis and keepdims. */
int bind_resolve_kernel_call(lua_State *L, UserKernel *kernel);

#endif
