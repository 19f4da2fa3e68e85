/* Prints Lua's warnings as `lua` does, except that those of gpuops show until "@off". */
#ifndef GPUOPS_CLI_WARNINGS_H
#define GPUOPS_CLI_WARNINGS_H

#include <lua.h>

/* For the command's one state. */
void warnings_install(lua_State *L);

#endif
