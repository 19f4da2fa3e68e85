/* A growing string. Start from {0}. Running out of memory is remembered, so that a writer
 * appends freely and asks text_status once. */
#ifndef GPUOPS_BASE_TEXT_H
#define GPUOPS_BASE_TEXT_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    char *data; /* NUL-terminated; NULL until something is appended */
    size_t length, capacity;
    bool failed;
} Text;

/* Makes room for so many more bytes. */
bool text_reserve(Text *text, size_t extra);

void text_append_bytes(Text *text, const void *bytes, size_t length);
void text_append(Text *text, const char *string);
void text_printf(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The contents, or "" when there are none. */
const char *text_string(const Text *text);
Status text_status(const Text *text);

/* Leaves the text empty and usable. */
void text_free(Text *text);

static inline bool string_starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool bytes_start_with(const char *bytes, size_t count, const char *prefix) {
    size_t length = strlen(prefix);
    return count >= length && memcmp(bytes, prefix, length) == 0;
}

#endif
