#include "base/text.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool text_reserve(Text *text, size_t extra) {
    assert(text->data ? text->length < text->capacity : text->length == 0);
    if (text->failed)
        return false;
    size_t needed = text->length + extra + 1;
    if (text->data && needed <= text->capacity)
        return true;
    size_t capacity = needed > 2 * text->capacity ? needed + 128 : 2 * text->capacity;
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void text_append_bytes(Text *text, const void *bytes, size_t length) {
    if (!text_reserve(text, length))
        return;
    if (length > 0)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_append(Text *text, const char *string) {
    text_append_bytes(text, string, strlen(string));
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        text->failed = true;
    if (!text_reserve(text, (size_t)length))
        return;
    va_start(arguments, format);
    vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

const char *text_string(const Text *text) {
    return text->data ? text->data : "";
}

Status text_status(const Text *text) {
    return text->failed ? FAIL_HOST_MEMORY() : STATUS_OK;
}

void text_free(Text *text) {
    free(text->data);
    *text = (Text){0};
}
