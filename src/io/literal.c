#include "io/literal.h"

#include <string.h>

void literal_skip_blanks(Cursor *cursor) {
    while (cursor->at < cursor->end && *cursor->at && strchr(" \t\r\n", *cursor->at))
        cursor->at++;
}

bool literal_accept(Cursor *cursor, const char *token) {
    literal_skip_blanks(cursor);
    if (!bytes_start_with(cursor->at, (size_t)(cursor->end - cursor->at), token))
        return false;
    cursor->at += strlen(token);
    return true;
}

Status literal_expect(Cursor *cursor, const char *token) {
    return literal_accept(cursor, token) ? STATUS_OK : FAIL("damaged header: expected '%s'", token);
}

Status literal_string(Cursor *cursor, Word *word) {
    if (!literal_accept(cursor, "'") && !literal_accept(cursor, "\""))
        return FAIL("damaged header: expected a string");
    unsigned char quote = cursor->at[-1];
    *word = (Word){""};
    for (size_t length = 0; cursor->at < cursor->end; length++) {
        if (length >= WORD_BYTES - 2)
            return FAIL("a string in its header is over %d bytes long", WORD_BYTES - 3);
        unsigned char character = *cursor->at++;
        if (character == quote)
            return STATUS_OK;
        if (character == '\\' && cursor->at < cursor->end && strchr("\\'\"", *cursor->at))
            character = *cursor->at++;
        if (character < ' ')
            break;
        if (character >= 0x80 && cursor->latin1) {
            word->text[length++] = (char)(0xc0 | character >> 6);
            character &= 0xbf;
        }
        word->text[length] = (char)character;
    }
    return FAIL("damaged header: a string does not end");
}

static Status parse_extent(Cursor *cursor, int64_t *extent) {
    literal_skip_blanks(cursor);
    const char *first = cursor->at;
    for (*extent = 0; cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9';)
        if (__builtin_mul_overflow(*extent, 10, extent) ||
            __builtin_add_overflow(*extent, *cursor->at++ - '0', extent))
            return FAIL("damaged header: the shape is too large");
    if (cursor->at == first)
        return FAIL("damaged header: the shape must hold whole numbers from 0 up");
    (void)literal_accept(cursor, "L"); /* as Python 2 wrote them */
    return STATUS_OK;
}

Status literal_shape(Cursor *cursor, Shape *shape) {
    TRY(literal_expect(cursor, "("));
    for (shape->ndim = 0; !literal_accept(cursor, ")");) {
        if (shape->ndim == MAX_DIMS)
            return FAIL("its array has more than %d axes", MAX_DIMS);
        TRY(parse_extent(cursor, &shape->extent[shape->ndim++]));
        if (!literal_accept(cursor, ","))
            return literal_expect(cursor, ")");
    }
    return STATUS_OK;
}

void literal_format_string(const char *string, Text *text) {
    text_append(text, "'");
    for (; *string; string++)
        text_printf(text, "%s%c", strchr("\\'", *string) ? "\\" : "", *string);
    text_append(text, "'");
}
