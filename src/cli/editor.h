/* Reads the lines of the interactive loop: on a terminal, with editing, history and completion. */
#ifndef GPUOPS_CLI_EDITOR_H
#define GPUOPS_CLI_EDITOR_H

#include <lua.h>

typedef enum { LINE_READ, LINE_CANCELLED, LINE_END } LineOutcome;

/* Called once, with the state whose names are completed and which takes the lines. */
void editor_open(lua_State *L);

/* With LINE_READ, pushes the line without its newline. Ctrl-C gives LINE_CANCELLED. */
LineOutcome editor_read(const char *prompt);

/* Adds an entry, of any number of lines, to what Up recalls. */
void editor_remember(const char *entry);

#endif
