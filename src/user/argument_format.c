#include "user/argument_format.h"

#include <string.h>

enum { MAX_REPEATS = 1 << 20 };

static const char codes[] = "?cbBhHiIlLqQnNefdFD";
static const ScalarDtype dtypes[sizeof codes - 1] = {
    DTYPE_BOOL,    DTYPE_INT8,    DTYPE_INT8,      DTYPE_UINT8,     DTYPE_INT16,
    DTYPE_UINT16,  DTYPE_INT32,   DTYPE_UINT32,    DTYPE_INT64,     DTYPE_UINT64,
    DTYPE_INT64,   DTYPE_UINT64,  DTYPE_INT64,     DTYPE_UINT64,    DTYPE_FLOAT16,
    DTYPE_FLOAT32, DTYPE_FLOAT64, DTYPE_COMPLEX64, DTYPE_COMPLEX128};

Status argument_format_add(ArgumentFormat *format, FormatItem item) {
    if (format->count == GPUOPS_MAX_ARGUMENTS)
        return FAIL("the format has over %d arguments", GPUOPS_MAX_ARGUMENTS);
    format->items[format->count++] = item;
    return STATUS_OK;
}

static Status add_code(ArgumentFormat *format, char code, size_t repeats) {
    if (code == 's')
        return argument_format_add(format, (FormatItem){.bytes = repeats});
    if (code == 'x')
        return STATUS_OK;
    const char *known = memchr(codes, code, sizeof codes - 1);
    if (!known && code != 'P')
        return FAIL(
            "'%c' is not a format code: they are P for a pointer, s and x for bytes, and %s",
            code >= ' ' && code <= '~' ? code : '?', codes);
    FormatItem item = {.is_pointer = !known,
                       .dtype = known ? dtype_of(dtypes[known - codes]) : NULL};
    for (; repeats > 0; repeats--)
        TRY(argument_format_add(format, item));
    return STATUS_OK;
}

Status argument_format_parse(const char *text, size_t length, ArgumentFormat *format) {
    for (size_t at = length > 0 && text[0] == '@'; at < length; at++) {
        if (text[at] == ' ' || text[at] == '\t' || text[at] == '\n')
            continue;
        size_t start = at, repeats = 0;
        for (; at < length && text[at] >= '0' && text[at] <= '9'; at++)
            if ((repeats = 10 * repeats + (size_t)(text[at] - '0')) > MAX_REPEATS)
                return FAIL("a count in the format is too large: it is over %d", MAX_REPEATS);
        if (at == length)
            return FAIL("the format ends with a count, and no code for it");
        TRY(add_code(format, text[at], at > start ? repeats : 1));
    }
    return STATUS_OK;
}
