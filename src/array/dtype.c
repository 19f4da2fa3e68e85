#include "array/dtype.h"

#include <assert.h>
#include <string.h>

#define SCALAR(ID, KIND, CODE, NAME, CTYPE, BYTES)                                                 \
    [ID] = {.id = (ID),                                                                            \
            .kind = (KIND),                                                                        \
            .code = (CODE),                                                                        \
            .name = (NAME),                                                                        \
            .ctype = (CTYPE),                                                                      \
            .itemsize = (BYTES),                                                                   \
            .alignment = (BYTES)}

const Dtype scalar_dtypes[SCALAR_DTYPES] = {
    SCALAR(DTYPE_BOOL, KIND_BOOL, '?', "bool", "bool", 1),
    SCALAR(DTYPE_INT8, KIND_SIGNED, 'b', "int8", "signed char", 1),
    SCALAR(DTYPE_UINT8, KIND_UNSIGNED, 'B', "uint8", "unsigned char", 1),
    SCALAR(DTYPE_INT16, KIND_SIGNED, 'h', "int16", "short", 2),
    SCALAR(DTYPE_UINT16, KIND_UNSIGNED, 'H', "uint16", "unsigned short", 2),
    SCALAR(DTYPE_INT32, KIND_SIGNED, 'i', "int32", "int", 4),
    SCALAR(DTYPE_UINT32, KIND_UNSIGNED, 'I', "uint32", "unsigned int", 4),
    SCALAR(DTYPE_INT64, KIND_SIGNED, 'l', "int64", "long long", 8),
    SCALAR(DTYPE_UINT64, KIND_UNSIGNED, 'L', "uint64", "unsigned long long", 8),
    SCALAR(DTYPE_FLOAT16, KIND_FLOAT, 'e', "float16", "half", 2),
    SCALAR(DTYPE_BFLOAT16, KIND_FLOAT, 'E', "bfloat16", "bfloat16", 2),
    SCALAR(DTYPE_FLOAT32, KIND_FLOAT, 'f', "float32", "float", 4),
    SCALAR(DTYPE_FLOAT64, KIND_FLOAT, 'd', "float64", "double", 8),
    SCALAR(DTYPE_COMPLEX64, KIND_COMPLEX, 'F', "complex64", "complex<float>", 8),
    SCALAR(DTYPE_COMPLEX128, KIND_COMPLEX, 'D', "complex128", "complex<double>", 16),
};

/* The dtypes by kind and bytes, so that the table below fits the page. */
enum { B1, I1, U1, I2, U2, I4, U4, I8, U8, F2, BF, F4, F8, C8, C16 };
_Static_assert((int)C16 == (int)DTYPE_COMPLEX128, "the short names follow ScalarDtype");

static const uint8_t promotions[SCALAR_DTYPES][SCALAR_DTYPES] = {
    [B1] = {B1, I1, U1, I2, U2, I4, U4, I8, U8, F2, BF, F4, F8, C8, C16},
    [I1] = {I1, I1, I2, I2, I4, I4, I8, I8, F8, F2, BF, F4, F8, C8, C16},
    [U1] = {U1, I2, U1, I2, U2, I4, U4, I8, U8, F2, BF, F4, F8, C8, C16},
    [I2] = {I2, I2, I2, I2, I4, I4, I8, I8, F8, F4, F4, F4, F8, C8, C16},
    [U2] = {U2, I4, U2, I4, U2, I4, U4, I8, U8, F4, F4, F4, F8, C8, C16},
    [I4] = {I4, I4, I4, I4, I4, I4, I8, I8, F8, F8, F8, F8, F8, C16, C16},
    [U4] = {U4, I8, U4, I8, U4, I8, U4, I8, U8, F8, F8, F8, F8, C16, C16},
    [I8] = {I8, I8, I8, I8, I8, I8, I8, I8, F8, F8, F8, F8, F8, C16, C16},
    [U8] = {U8, F8, U8, F8, U8, F8, U8, F8, U8, F8, F8, F8, F8, C16, C16},
    [F2] = {F2, F2, F2, F4, F4, F8, F8, F8, F8, F2, F4, F4, F8, C8, C16},
    [BF] = {BF, BF, BF, F4, F4, F8, F8, F8, F8, F4, BF, F4, F8, C8, C16},
    [F4] = {F4, F4, F4, F4, F4, F8, F8, F8, F8, F4, F4, F4, F8, C8, C16},
    [F8] = {F8, F8, F8, F8, F8, F8, F8, F8, F8, F8, F8, F8, F8, C16, C16},
    [C8] = {C8, C8, C8, C8, C8, C16, C16, C16, C16, C8, C8, C8, C16, C8, C16},
    [C16] = {C16, C16, C16, C16, C16, C16, C16, C16, C16, C16, C16, C16, C16, C16, C16},
};

/* Spellings other than each dtype's own `ctype`, each between two bars. */
static const char *const ctype_aliases[SCALAR_DTYPES] = {
    [I1] = "|char|int8_t|",
    [U1] = "|uchar|uint8_t|",
    [I2] = "|short int|signed short|signed short int|int16_t|",
    [U2] = "|ushort|unsigned short int|uint16_t|",
    [I4] = "|signed|signed int|int32_t|",
    [U4] = "|uint|unsigned|uint32_t|",
    [I8] = ("|long|long int|signed long|long long int|signed long long|int64_t|ptrdiff_t|ssize_t"
            "|intptr_t|"),
    [U8] = ("|ulong|unsigned long|unsigned long int|unsigned long long int|uint64_t|size_t"
            "|uintptr_t|cudaTextureObject_t|"),
    [F2] = "|__half|",
    [BF] = "|__nv_bfloat16|nv_bfloat16|",
    [C8] = "|pycuda::complex<float>|thrust::complex<float>|",
    [C16] = "|pycuda::complex<double>|thrust::complex<double>|",
};

const Dtype *dtype_named(const char *name) {
    for (int id = 0; id < SCALAR_DTYPES; id++)
        if (strcmp(scalar_dtypes[id].name, name) == 0)
            return &scalar_dtypes[id];
    return NULL;
}

static bool lists_alias(const char *aliases, const char *ctype) {
    size_t length = strlen(ctype);
    for (const char *bar = aliases; bar && bar[1]; bar = strchr(bar + 1, '|'))
        if (strcspn(bar + 1, "|") == length && strncmp(bar + 1, ctype, length) == 0)
            return true;
    return false;
}

const Dtype *dtype_of_ctype(const char *ctype) {
    for (int id = 0; id < SCALAR_DTYPES; id++)
        if (strcmp(scalar_dtypes[id].ctype, ctype) == 0 || lists_alias(ctype_aliases[id], ctype))
            return &scalar_dtypes[id];
    return NULL;
}

const Dtype *dtype_promote(const Dtype *a, const Dtype *b) {
    if (a == b)
        return a;
    if (a->id >= SCALAR_DTYPES || b->id >= SCALAR_DTYPES)
        return NULL;
    return &scalar_dtypes[promotions[a->id][b->id]];
}

static int kind_rank(Kind kind) {
    assert(kind != KIND_RECORD);
    static const uint8_t ranks[] = {
        [KIND_BOOL] = 0,  [KIND_UNSIGNED] = 1, [KIND_SIGNED] = 2,
        [KIND_FLOAT] = 3, [KIND_COMPLEX] = 4,
    };
    return ranks[kind];
}

bool dtype_can_cast(const Dtype *from, const Dtype *to, Casting casting) {
    if (from == to)
        return true;
    if (casting == CASTING_NO || from->kind == KIND_RECORD || to->kind == KIND_RECORD)
        return false;
    if (casting == CASTING_SAFE)
        return promotions[from->id][to->id] == to->id;
    return casting == CASTING_UNSAFE || kind_rank(from->kind) <= kind_rank(to->kind);
}

const Dtype *dtype_promote_weak(const Dtype *strong, Kind weak) {
    if (!strong)
        strong = dtype_of(DTYPE_BOOL);
    if (strong->kind == KIND_RECORD)
        return NULL;
    switch (weak) {
    case KIND_BOOL:
        return strong;
    case KIND_FLOAT:
        return dtype_is_inexact(strong) ? strong : dtype_of(DTYPE_FLOAT64);
    case KIND_COMPLEX:
        return dtype_is_inexact(strong) ? dtype_complex(strong) : dtype_of(DTYPE_COMPLEX128);
    default:
        return strong->kind == KIND_BOOL ? dtype_of(DTYPE_INT64) : strong;
    }
}

const Dtype *dtype_real(const Dtype *dtype) {
    if (dtype->kind != KIND_COMPLEX)
        return dtype;
    return dtype_of(dtype->id == DTYPE_COMPLEX64 ? DTYPE_FLOAT32 : DTYPE_FLOAT64);
}

const Dtype *dtype_complex(const Dtype *dtype) {
    return dtype_promote(dtype, dtype_of(DTYPE_COMPLEX64));
}

const Dtype *dtype_sum(const Dtype *dtype) {
    if (dtype->kind == KIND_BOOL || dtype->kind == KIND_SIGNED)
        return dtype_of(DTYPE_INT64);
    if (dtype->kind == KIND_UNSIGNED)
        return dtype_of(DTYPE_UINT64);
    return dtype->kind == KIND_FLOAT && dtype->itemsize == 2 ? dtype_of(DTYPE_FLOAT32) : dtype;
}
