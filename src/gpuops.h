/* gpuops from C: GPU arrays and runtime-compiled kernels for a Lua 5.4 state. */
#ifndef GPUOPS_H
#define GPUOPS_H

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

#define GPUOPS_VERSION "0.1.0"
#define GPUOPS_API __attribute__((visibility("default")))

/* Opens the module in a host's own state, as with luaL_requiref. Starts no driver. */
GPUOPS_API int luaopen_gpuops(lua_State *L);

/* A state with the standard libraries and the global `gpuops`, or NULL when memory runs out.
 * lua_close ends it. */
GPUOPS_API lua_State *gpuops_newstate(void);

#ifdef __cplusplus
}
#endif

#endif
