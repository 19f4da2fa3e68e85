/* Warnings, which go through Lua's own, and so show only where the host has turned those on. */
#ifndef GPUOPS_BIND_WARNINGS_H
#define GPUOPS_BIND_WARNINGS_H

#include <lua.h>

/* The first piece of each, by which the command tells them from a script's. */
#define WARNING_PREFIX "gpuops: "

/* Warns with the same origin as bind_raise would give. The format is that of lua_pushfstring. */
void bind_warn(lua_State *L, const char *format, ...);

/* For a slip in the call that is running: warns once for each line of a script and `subject`, which
 * fills the %s of the format. The library's own calls are never warned of. */
void bind_warn_of_slip(lua_State *L, const char *format, const char *subject);

/* Warns of the Lua boolean at `index`, in a place where it most likely came from == or ~=. */
void bind_warn_of_boolean(lua_State *L, int index);

/* Lets every line be warned again. It is for the prompt, where each entry starts at line 1. */
void bind_forget_warnings(void);

#endif
