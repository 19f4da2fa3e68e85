/* One scalar on the host, in a form that holds any scalar dtype's value exactly. */
#ifndef GPUOPS_ARRAY_NUMBER_H
#define GPUOPS_ARRAY_NUMBER_H

#include "array/dtype.h"
#include "base/status.h"

enum { NUMBER_MAX_BYTES = 16 };

typedef struct {
    Kind kind;
    int64_t integer; /* for bool and integer kinds; a KIND_UNSIGNED's bits */
    double re, im;   /* for the others */
} Number;

/* `element` need not be aligned, here or below. */
Number number_load(const Dtype *dtype, const void *element);

/* Casts as kernels do: integers wrap; floats truncate, saturate and turn NaN into 0. */
void number_store(Number number, const Dtype *dtype, void *element);

/* Fails, naming the value and the dtype, unless the dtype can hold the number. Rounding to a float
 * dtype is holding; losing a fraction, an imaginary part or an integer's range is not. */
Status number_check_fit(Number number, const Dtype *dtype);

#endif
