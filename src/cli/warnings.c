#include "cli/warnings.h"

#include "bind/warnings.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    enum { SHOW_OWN, SHOW_ALL, SHOW_NONE } shown;
    bool is_within_message, is_printing;
} Warnings;

/* Returns the text to print for the first piece of a message, after any heading. */
static const char *begin_message(Warnings *warnings, const char *piece, bool continues) {
    bool is_own = continues && strcmp(piece, WARNING_PREFIX) == 0;
    bool is_control = !continues && piece[0] == '@';
    if (is_control && strcmp(piece, "@on") == 0)
        warnings->shown = SHOW_ALL;
    else if (is_control && strcmp(piece, "@off") == 0)
        warnings->shown = SHOW_NONE;
    warnings->is_printing =
        !is_control && (is_own ? warnings->shown != SHOW_NONE : warnings->shown == SHOW_ALL);
    if (is_own)
        fflush(stdout);
    if (warnings->is_printing)
        fputs(is_own ? WARNING_PREFIX : "Lua warning: ", stderr);
    return is_own ? "warning: " : piece;
}

static void print_piece(void *state, const char *piece, int continues) {
    Warnings *warnings = state;
    if (!warnings->is_within_message)
        piece = begin_message(warnings, piece, continues);
    warnings->is_within_message = continues;
    if (warnings->is_printing)
        fprintf(stderr, "%s%s", piece, continues ? "" : "\n");
}

void warnings_install(lua_State *L) {
    static Warnings warnings;
    lua_setwarnf(L, print_piece, &warnings);
}
