/* The parts of Jansson that are used, which is opened on first use. They are declared here, so that
 * building needs no header. */
#ifndef GPUOPS_IO_JSON_H
#define GPUOPS_IO_JSON_H

#include "backend/library.h"

#include <stddef.h>

typedef struct Json {
    enum { JSON_OBJECT, JSON_ARRAY, JSON_STRING, JSON_INTEGER, JSON_NULL = 7 } type;
    size_t references;
} Json;

typedef struct {
    int line, column, position;
    char source[80], text[160];
} JsonError;

enum { JSON_REJECT_DUPLICATES = 0x1, JSON_ALLOW_NUL = 0x10, JSON_COMPACT = 0x20 };

/* clang-format off */
#define JANSSON(X, result, name, ...) X(result, name, json_##name, (__VA_ARGS__))

#define JANSSON_FUNCTIONS(X) \
    JANSSON(X, Json *, loadb, const char *, size_t, size_t, JsonError *) \
    JANSSON(X, char *, dumps, const Json *, size_t) \
    JANSSON(X, Json *, pack, const char *, ...) \
    JANSSON(X, void, delete, Json *) \
    JANSSON(X, size_t, object_size, const Json *) \
    JANSSON(X, Json *, object_get, const Json *, const char *) \
    JANSSON(X, int, object_set_new, Json *, const char *, Json *) \
    JANSSON(X, void *, object_iter, Json *) \
    JANSSON(X, void *, object_iter_next, Json *, void *) \
    JANSSON(X, const char *, object_iter_key, void *) \
    JANSSON(X, Json *, object_iter_value, void *) \
    JANSSON(X, size_t, array_size, const Json *) \
    JANSSON(X, Json *, array_get, const Json *, size_t) \
    JANSSON(X, int, array_append_new, Json *, Json *) \
    JANSSON(X, const char *, string_value, const Json *) \
    JANSSON(X, size_t, string_length, const Json *) \
    JANSSON(X, long long, integer_value, const Json *)
/* clang-format on */

typedef struct {
    JANSSON_FUNCTIONS(LIBRARY_MEMBER)
} Jansson;

/* Usable once jansson_open has succeeded. */
extern Jansson jansson;

Status jansson_open(void);

#endif
