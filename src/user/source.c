#include "user/source.h"

#include "array/dtype.h"
#include "kernel/source.h"
#include "user/outline.h"

#include <string.h>

void user_source_print(const char *label, const char *text, const char *closer, Text *out) {
    int length = (int)strlen(text);
    bool is_expression = closer[0] == ')';
    while (length > 0 && strchr(is_expression ? "; \t\r\n" : " \t\r\n", text[length - 1]))
        length--;
    int lines = 1;
    for (int at = 0; at < length; at++)
        lines += text[at] == '\n';
    text_printf(out, "\n#line 1 \"%s\"\n%.*s\n", label, length, text);
    /* Numbered as the last line, which then takes the blame for an unfinished statement. */
    if (closer[0])
        text_printf(out, "#line %d \"%s\"\n%s\n", lines, label, closer);
    text_append(out, SOURCE_GENERATED_LINE);
}

/* Such as float16, which after `using namespace vec` is a vector. */
static bool may_mean_vector(const char *name, const char *file_scope) {
    return strchr("68", name[strlen(name) - 1]) && text_mentions(file_scope, "using") &&
           text_mentions(file_scope, "vec");
}

void user_source_name_dtypes(const char *text, const char *file_scope, Text *out) {
    for (int id = 0; id < SCALAR_DTYPES; id++) {
        const Dtype *dtype = dtype_of((ScalarDtype)id);
        if (strcmp(dtype->name, dtype->ctype) != 0 && text_mentions(text, dtype->name) &&
            !outline_defines_type(file_scope ? file_scope : "", dtype->name) &&
            !may_mean_vector(dtype->name, file_scope))
            text_printf(out, "typedef %s %s;\n", dtype->ctype, dtype->name);
    }
}

static const char *after(const char *text, const char *prefix) {
    return string_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

int user_source_defines(const char *const *options, int count, const char **rest, Text *out) {
    int kept = 0;
    for (int k = 0; k < count; k++) {
        const char *macro = after(options[k], "-D");
        if (!macro)
            macro = after(options[k], "--define-macro");
        if (macro && !*macro)
            macro = k + 1 < count ? options[++k] : NULL;
        if (!macro) {
            rest[kept++] = options[k];
            continue;
        }
        macro += strspn(macro, "= ");
        int name_length = (int)strcspn(macro, "=");
        text_printf(out, "#define %.*s %s\n", name_length, macro,
                    macro[name_length] ? macro + name_length + 1 : "1");
    }
    return kept;
}
