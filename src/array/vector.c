#include "array/vector.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define NAMESPACE "vec::"

enum { WIDTHS = 6, WIDEST = 16, WIDEST_IN_CUDA = 4, MOST_ALIGNED = 16 };

static const char *const lettered[WIDEST_IN_CUDA] = {"x", "y", "z", "w"};
static const char *const numbered[WIDEST] = {"s0", "s1", "s2",  "s3",  "s4",  "s5",  "s6",  "s7",
                                             "s8", "s9", "s10", "s11", "s12", "s13", "s14", "s15"};

typedef struct {
    Dtype dtype;
    Field fields[WIDEST];
    char full_name[32];
} Vector;

static Vector vectors[VECTOR_DTYPES];

static void describe(int number, const char *stem, const Dtype *component, int width) {
    Vector *vector = &vectors[number];
    bool in_cuda = width <= WIDEST_IN_CUDA;
    for (int k = 0; k < width; k++)
        vector->fields[k] = (Field){.name = in_cuda ? lettered[k] : numbered[k],
                                    .dtype = component,
                                    .offset = (size_t)k * component->itemsize};
    (void)snprintf(vector->full_name, sizeof vector->full_name, NAMESPACE "%s%d", stem, width);
    const char *name = vector->full_name + (in_cuda ? strlen(NAMESPACE) : 0);
    size_t bytes = (size_t)width * component->itemsize;
    size_t whole = bytes < MOST_ALIGNED ? bytes : MOST_ALIGNED;
    vector->dtype = (Dtype){.id = (uint32_t)(SCALAR_DTYPES + number),
                            .kind = KIND_RECORD,
                            .code = KIND_RECORD,
                            .name = name,
                            .ctype = name,
                            .itemsize = bytes,
                            .alignment = width == 3 ? component->alignment : whole,
                            .fields = vector->fields,
                            .field_count = width};
}

static void describe_all(void) {
    static const char *const stems[] = {"char", "uchar", "short", "ushort", "int",
                                        "uint", "long",  "ulong", "float",  "double"};
    static const int widths[WIDTHS] = {1, 2, 3, 4, 8, 16};
    for (int number = 0; number < VECTOR_DTYPES; number++) {
        const char *stem = stems[number / WIDTHS];
        describe(number, stem, dtype_of_ctype(stem), widths[number % WIDTHS]);
    }
}

const Dtype *vector_dtype(int number) {
    assert(number >= 0 && number < VECTOR_DTYPES);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_all);
    return &vectors[number].dtype;
}

const Dtype *vector_named(const char *name) {
    for (int number = 0; number < VECTOR_DTYPES; number++)
        if (strcmp(vector_dtype(number)->name, name) == 0 ||
            strcmp(vectors[number].full_name, name) == 0)
            return vector_dtype(number);
    return NULL;
}

const char *vector_short_name(const Dtype *vector) {
    assert(dtype_is_vector(vector));
    return vectors[vector->id - SCALAR_DTYPES].full_name + strlen(NAMESPACE);
}

static bool is_component_name(int component, const char *name) {
    return strcmp(numbered[component], name) == 0 ||
           (component < WIDEST_IN_CUDA && strcmp(lettered[component], name) == 0);
}

const Field *dtype_field(const Dtype *dtype, const char *name) {
    for (int k = 0; k < dtype->field_count; k++)
        if (dtype_is_vector(dtype) ? is_component_name(k, name)
                                   : strcmp(dtype->fields[k].name, name) == 0)
            return &dtype->fields[k];
    return NULL;
}
