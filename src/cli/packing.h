/* The command's --pack and --target. Each function raises an error if it fails. */
#ifndef GPUOPS_CLI_PACKING_H
#define GPUOPS_CLI_PACKING_H

#include "cli/options.h"

#include <lua.h>

/* Before gpuops is opened. */
void packing_start(lua_State *L, const CommandLine *line);

/* Before any script runs. */
void packing_prepare_state(lua_State *L, const CommandLine *line);

/* After the script has succeeded. */
void packing_finish(lua_State *L);

#endif
