/* Memory for the command's Lua state. The collector frees arrays' handles by the hundred, far more
 * than malloc keeps at hand, so small blocks are kept here for their next use. */
#ifndef GPUOPS_CLI_ALLOCATOR_H
#define GPUOPS_CLI_ALLOCATOR_H

#include <lua.h>

/* For a state that has used malloc so far. The command has one state, on one thread. */
void allocator_install(lua_State *L);

#endif
