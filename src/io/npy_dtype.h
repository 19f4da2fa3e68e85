/* The `descr` of a .npy header, and how a file's elements become those of a dtype. */
#ifndef GPUOPS_IO_NPY_DTYPE_H
#define GPUOPS_IO_NPY_DTYPE_H

#include "io/literal.h"
#include "user/signature.h"

/* How an element lies in a file. Start from {0}. */
typedef struct {
    size_t itemsize;
    bool repacked; /* its fields or its size are not the dtype's */
    Text runs;
    const char *description; /* within the text that was parsed */
    size_t description_length;
} NpyStored;

/* A structured dtype gives an anonymous struct. */
Status npy_dtype_parse(Cursor *cursor, const Dtype **dtype, NpyStored *stored);

/* For elements that lie in a file as they do in memory. */
Status npy_stored_native(const Dtype *dtype, NpyStored *stored);

/* Replaces such a struct by the first of a script's own with the same fields at the same offsets,
 * as it is stored or once repacked. The parsed text must still be there. */
Status npy_dtype_recognize(const RecordNames *names, const Dtype **dtype, NpyStored *stored);

/* `to` is aligned for the dtype, and is `from` unless the elements are repacked. */
void npy_stored_convert(const NpyStored *stored, const Dtype *dtype, const char *from, char *to,
                        size_t count);

void npy_stored_free(NpyStored *stored);

/* As NumPy writes it. */
void npy_dtype_format(const Dtype *dtype, Text *text);

#endif
