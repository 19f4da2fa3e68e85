#include "comm/module.h"

#include "gpuops.h"

void comm_raise(lua_State *L, const char *action, const char *cause) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushliteral(L, "%s: %s");
    lua_pushstring(L, action);
    lua_pushstring(L, cause);
    lua_call(L, 3, 0);
}

int comm_check_dtype(lua_State *L, int index) {
    static const char *const names[] = {"int32",   "uint32",  "int64", "uint64",
                                        "float32", "float64", NULL};
    return luaL_checkoption(L, index, NULL, names);
}

int comm_check_operation(lua_State *L, int index) {
    static const char *const names[] = {"sum", "prod", "max", "min", NULL};
    return luaL_checkoption(L, index, NULL, names);
}

static void push_functions(lua_State *L, const luaL_Reg *functions) {
    lua_newtable(L);
    lua_pushvalue(L, 1);
    luaL_setfuncs(L, functions, 1);
}

/* (raise) gives the tables of MPI's and of NCCL's functions. */
GPUOPS_API int gpuops_open_transports(lua_State *L) {
    push_functions(L, comm_mpi_functions);
    push_functions(L, comm_nccl_functions);
    return 2;
}
