/* The optional library behind gpuops.comm: MPI's and NCCL's calls, on addresses that are Lua
 * integers. lua/gpuops/ranks builds the public functions from them, and checks every argument. */
#ifndef GPUOPS_COMM_MODULE_H
#define GPUOPS_COMM_MODULE_H

#include <assert.h>
#include <lauxlib.h>
#include <limits.h>
#include <lua.h>
#include <stdint.h>

/* Each function's first upvalue is the library's `raise`. */
extern const luaL_Reg comm_mpi_functions[], comm_nccl_functions[];

/* Raises "script.lua:3: allreduce: <action>: <cause>". */
void comm_raise(lua_State *L, const char *action, const char *cause);

static inline void *comm_address(lua_State *L, int index) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the Lua side adds offsets to addresses */
    return (void *)(uintptr_t)lua_tointeger(L, index);
}

static inline int comm_int(lua_State *L, int index) {
    lua_Integer value = luaL_checkinteger(L, index);
    assert(value >= 0 && value <= INT_MAX); /* the caller cuts up what is larger */
    return (int)value;
}

/* Positions among the dtypes and the operations that both libraries reduce by themselves. */
int comm_check_dtype(lua_State *L, int index);
int comm_check_operation(lua_State *L, int index);

#endif
