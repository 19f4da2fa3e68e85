#include "user/scoped_preamble.h"

#include "user/outline.h"

#include <string.h>

/* Leaves *rest after the next directive of that name, or returns false. */
static bool find_directive(const char **rest, const char *name) {
    while (**rest) {
        if (!token_is(token_next(rest), "#"))
            continue;
        if (token_is(token_next(rest), name))
            return true;
    }
    return false;
}

static void print_for_each_macro(const char *preamble, const char *pragma, bool undefines,
                                 Text *out) {
    for (const char *rest = preamble; find_directive(&rest, "define");) {
        Token name = token_next(&rest);
        if (undefines)
            text_printf(out, "#undef %.*s\n", (int)name.length, name.start);
        text_printf(out, "#pragma %s(\"%.*s\")\n", pragma, (int)name.length, name.start);
    }
}

static void print_for_each_function(const char *preamble, const char *before, const char *after,
                                    Text *out) {
    Outline outline = {.cursor = preamble};
    for (Declaration found; outline_next(&outline, &found);)
        if (found.kind == DECLARES_DEVICE_FUNCTION && !strchr(found.name, ':') &&
            !string_starts_with(found.name, "operator"))
            text_printf(out, "#ifndef %s\n%s%s%s\n#endif\n", found.name, before, found.name, after);
}

void scoped_preamble_declare(const char *preamble, Text *out) {
    for (const char *rest = preamble; find_directive(&rest, "include");) {
        int length = (int)strcspn(rest, ">\n") + 1;
        text_printf(out, "#if __has_include(%.*s)\n#include%.*s\n#endif\n", length, rest, length,
                    rest);
    }
    /* A using-declaration needs some function of the name to exist. */
    print_for_each_function(preamble, "__device__ void ", "(struct _NoArgument *);", out);
}

void scoped_preamble_open(const char *preamble, Text *out) {
    print_for_each_function(preamble, "using ::", ";", out);
    print_for_each_macro(preamble, "push_macro", false, out);
}

void scoped_preamble_close(const char *preamble, Text *out) {
    /* NVRTC does not undefine a macro that had no definition to restore. */
    print_for_each_macro(preamble, "pop_macro", true, out);
}
