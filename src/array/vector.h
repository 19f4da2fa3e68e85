/* The vector dtypes: records of 2, 3, 4, 8 or 16 like components, laid out as in kernel text. */
#ifndef GPUOPS_ARRAY_VECTOR_H
#define GPUOPS_ARRAY_VECTOR_H

#include "array/dtype.h"

enum { VECTOR_DTYPES = 60, FIRST_STRUCT_ID = SCALAR_DTYPES + VECTOR_DTYPES };

/* `number` is below VECTOR_DTYPES. */
const Dtype *vector_dtype(int number);

/* By its name in kernel text ("float4", "vec::float4", "vec::int16"), or NULL. */
const Dtype *vector_named(const char *name);

/* Its name within the namespace `vec`. */
const char *vector_short_name(const Dtype *vector);

static inline bool dtype_is_vector(const Dtype *dtype) {
    return dtype->id >= SCALAR_DTYPES && dtype->id < FIRST_STRUCT_ID;
}

/* A record's field, or NULL. A vector's first four components have two names each. */
const Field *dtype_field(const Dtype *dtype, const char *name);

static inline size_t field_elements(const Field *field) {
    return field->count ? field->count : 1;
}

static inline size_t field_bytes(const Field *field) {
    return field_elements(field) * field->dtype->itemsize;
}

#endif
