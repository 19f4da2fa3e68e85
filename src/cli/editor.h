/* Reads the lines of the interactive loop: on a terminal, with editing, history and completion. */
#ifndef GPUOPS_CLI_EDITOR_H
#define GPUOPS_CLI_EDITOR_H

#include <lua.h>

typedef struct Editor Editor;

typedef enum { LINE_READ, LINE_CANCELLED, LINE_END } LineOutcome;

/* Pushes a userdata that holds the editor, and ends it when collected. */
Editor *editor_push(lua_State *L);

/* With LINE_READ, pushes the line without its newline. Ctrl-C gives LINE_CANCELLED. */
LineOutcome editor_read(Editor *editor, const char *prompt);

#endif
