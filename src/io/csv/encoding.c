#include "io/csv/encoding.h"

#include "base/lock.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>

/* Opening and closing a converter take a lock of the C library's. */
static iconv_t open_converter(const char *encoding) {
    fork_defer();
    iconv_t converter = iconv_open("UTF-8", encoding);
    fork_allow();
    return converter;
}

/* Returns how many bytes are left after the last valid character. `text` may be NULL. */
static size_t convert(iconv_t converter, const char *bytes, size_t count, Text *text) {
    char *in = (char *)bytes;
    for (bool has_more = count > 0; has_more;) {
        char block[8192], *out = block;
        size_t room = sizeof block;
        has_more = iconv(converter, &in, &count, &out, &room) == (size_t)-1 && errno == E2BIG;
        if (text)
            text_append_bytes(text, block, sizeof block - room);
    }
    fork_defer();
    iconv_close(converter);
    fork_allow();
    return count;
}

Status csv_decode(const char *bytes, size_t count, const char *encoding, Text *text) {
    iconv_t converter = open_converter(encoding);
    if ((intptr_t)converter == -1)
        return FAIL("cannot convert from the encoding '%s'; `iconv --list` gives the names",
                    encoding);
    size_t left = convert(converter, bytes, count, text);
    if (left > 0)
        return FAIL("the file is not valid %s, at byte %zu", encoding, count - left + 1);
    return text_status(text);
}

bool csv_is_utf8(const char *bytes, size_t count) {
    iconv_t converter = open_converter("UTF-8");
    return (intptr_t)converter == -1 || convert(converter, bytes, count, NULL) == 0;
}
