/* The interactive loop. */
#ifndef GPUOPS_CLI_REPL_H
#define GPUOPS_CLI_REPL_H

#include <lua.h>

/* Runs statements from stdin and prints the values of expressions, until the input ends. */
void repl_run(lua_State *L);

#endif
