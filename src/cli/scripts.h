/* The parts of the command that are written in Lua, which lie beside this file. */
#ifndef GPUOPS_CLI_SCRIPTS_H
#define GPUOPS_CLI_SCRIPTS_H

#include <lua.h>

/* Keeps the globals for them as they are now, whatever the user assigns later. Loads nothing. */
void scripts_open(lua_State *L);

/* Pushes the function that a module such as "cli.help" returns; its first call loads it. */
void scripts_push(lua_State *L, const char *module);

#endif
