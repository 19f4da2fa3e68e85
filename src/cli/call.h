/* Calls to the user's code. */
#ifndef GPUOPS_CLI_CALL_H
#define GPUOPS_CLI_CALL_H

#include <lua.h>

/* As lua_pcall, but an error comes back with a traceback, and Ctrl-C raises one. */
int call_interruptibly(lua_State *L, int argument_count, int result_count);

/* Pops an error message and prints it on stderr, after `program` unless that is NULL. */
void call_report_error(lua_State *L, const char *program);

#endif
