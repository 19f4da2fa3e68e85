/* Element types, and NumPy 2's rules for combining them. */
#ifndef GPUOPS_ARRAY_DTYPE_H
#define GPUOPS_ARRAY_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order that NumPy tries an operation's loops: nothing casts safely to an earlier one. */
typedef enum {
    DTYPE_BOOL,
    DTYPE_INT8,
    DTYPE_UINT8,
    DTYPE_INT16,
    DTYPE_UINT16,
    DTYPE_INT32,
    DTYPE_UINT32,
    DTYPE_INT64,
    DTYPE_UINT64,
    DTYPE_FLOAT16,
    DTYPE_BFLOAT16,
    DTYPE_FLOAT32,
    DTYPE_FLOAT64,
    DTYPE_COMPLEX64,
    DTYPE_COMPLEX128,
    SCALAR_DTYPES
} ScalarDtype;

/* NumPy's letters. bfloat16 is a KIND_FLOAT; structs and vectors are KIND_RECORD. */
typedef enum {
    KIND_BOOL = 'b',
    KIND_SIGNED = 'i',
    KIND_UNSIGNED = 'u',
    KIND_FLOAT = 'f',
    KIND_COMPLEX = 'c',
    KIND_RECORD = 'V',
} Kind;

typedef struct Dtype Dtype;

typedef struct {
    const char *name;
    const Dtype *dtype;
    size_t offset;
    size_t count; /* 0 for a single element, else the length of a C array */
} Field;

/* Interned for the life of the process, so dtypes compare by address. */
struct Dtype {
    uint32_t id; /* a ScalarDtype, or a larger number unique in this process */
    Kind kind;
    char code; /* NumPy's dtype.char; 'E' for bfloat16 */
    const char *name;
    const char *ctype; /* its name in kernel text */
    size_t itemsize, alignment;
    const Field *fields;
    int field_count;
    /* What a kernel needs, after the declarations of the fields' dtypes, to use `ctype`; NULL when
     * the prelude has the type. */
    const char *declaration;
    bool anonymous; /* a struct that is named after its layout */
};

extern const Dtype scalar_dtypes[SCALAR_DTYPES];

static inline const Dtype *dtype_of(ScalarDtype id) {
    return &scalar_dtypes[id];
}

static inline bool dtype_is_integer(const Dtype *dtype) {
    return dtype->kind == KIND_SIGNED || dtype->kind == KIND_UNSIGNED;
}

static inline bool dtype_is_inexact(const Dtype *dtype) {
    return dtype->kind == KIND_FLOAT || dtype->kind == KIND_COMPLEX;
}

/* By dtype name ("float32"), or NULL. */
const Dtype *dtype_named(const char *name);

/* By a name in C or CUDA ("float", "unsigned int", "size_t", "pycuda::complex<float>"), with words
 * one space apart and no other spaces; or NULL. */
const Dtype *dtype_of_ctype(const char *ctype);

/* In order: each allows what those before it allow. */
typedef enum { CASTING_NO, CASTING_SAFE, CASTING_SAME_KIND, CASTING_UNSAFE } Casting;

bool dtype_can_cast(const Dtype *from, const Dtype *to, Casting casting);

/* NULL when there is none, which only records cause. */
const Dtype *dtype_promote(const Dtype *a, const Dtype *b);

/* The result of combining `strong` with a Lua value of that kind. With a NULL `strong`, the
 * value's own dtype. NULL for a record. */
const Dtype *dtype_promote_weak(const Dtype *strong, Kind weak);

/* These agree with real_t, complex_t and sum_t in kernel text. NULL for a record, except that
 * dtype_real and dtype_sum give it back. */
const Dtype *dtype_real(const Dtype *dtype); /* the part of a complex dtype; others as they are */
const Dtype *dtype_complex(const Dtype *dtype); /* promoted with complex64 */
const Dtype *dtype_sum(const Dtype *dtype); /* int64 or uint64 for integers, float32 for 16 bits */

#endif
