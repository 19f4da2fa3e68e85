/* The checks of what a host has forbidden. Each raises an error. */
#ifndef GPUOPS_BIND_HOST_OPTIONS_H
#define GPUOPS_BIND_HOST_OPTIONS_H

#include "bind/state.h"

/* To be called before a script's text, or a name that it chose, can go into a kernel's source. */
void bind_check_text_allowed(lua_State *L);

/* To be called before a script's path is used, or a file is made for it. */
void bind_check_files_allowed(lua_State *L);

#endif
