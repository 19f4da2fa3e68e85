/* Struct dtypes: their layout, and the C text that declares them and checks a user's own. */
#ifndef GPUOPS_USER_STRUCT_H
#define GPUOPS_USER_STRUCT_H

#include "array/vector.h"
#include "base/text.h"

enum { MAX_FIELDS = 1024, MAX_STRUCT_BYTES = 1 << 16, MAX_STRUCT_DEPTH = 16 };

typedef struct {
    const char *name; /* NULL to be named after the layout */
    Field *fields;
    int field_count;
    size_t align_bytes; /* 0 for the fields' own alignment */
    const int64_t *prime_to;
    int prime_to_count;
    size_t least_bytes; /* trailing padding makes it at least this large */
} StructDescription;

/* Sets the offsets in `description`, and gives the one dtype that it describes. */
Status struct_define(const StructDescription *description, const Dtype **dtype);

Status struct_check_size(size_t bytes);

/* Whether kernel text can have a type or a member of its own by this name. */
bool struct_name_is_free(const char *name);

/* Prints assertions that the C type has the dtype's layout. */
void struct_print_checks(const Dtype *dtype, const char *ctype, Text *out);

#endif
