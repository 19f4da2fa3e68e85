#include "user/records.h"

#include "user/struct.h"
#include "user/tokens.h"

#include <stdio.h>

bool records_next_mention(const RecordNames *records, const char **text, NamedDtype *found) {
    while (records && *text && **text) {
        Token token = token_next(text);
        char name[NAME_BYTES];
        if (!token_is_name(token) || token.length >= sizeof name)
            continue;
        (void)snprintf(name, sizeof name, "%.*s", (int)token.length, token.start);
        *found = records->find(records->script, name);
        if (found->dtype)
            return true;
    }
    return false;
}

static bool is_registered(NamedDtype type) {
    return type.ctype != type.dtype->ctype;
}

/* A qualified name or a template's instance can only be the text's own. */
bool records_may_declare(const char *own_text, const char *ctype) {
    return own_text && (text_mentions(own_text, ctype) || text_mentions(own_text, "include") ||
                        !struct_name_is_free(ctype));
}

const char *records_ctype_in(const RecordNames *records, const Dtype *dtype, const char *own_text) {
    if (dtype->kind != KIND_RECORD || !records)
        return dtype->ctype;
    NamedDtype mention;
    for (const char *rest = own_text; records_next_mention(records, &rest, &mention);)
        if (mention.dtype == dtype)
            return mention.ctype;
    const char *ctype = records->ctype(records->script, dtype);
    return records_may_declare(own_text, ctype) ? ctype : dtype->ctype;
}

void records_print_registered(NamedDtype type, const char *own_text, Text *out) {
    if (!type.dtype || !is_registered(type))
        return;
    if (records_may_declare(own_text, type.ctype))
        struct_print_checks(type.dtype, type.ctype, out);
    else
        text_printf(out, "typedef %s %s;\n", type.dtype->ctype, type.ctype);
}
