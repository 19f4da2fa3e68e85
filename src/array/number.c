#include "array/number.h"

#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an integer's low bytes come first");

/* A 16-bit float has a sign, 15 - fraction_bits of exponent, and the fraction. */
static int fraction_bits(const Dtype *dtype) {
    assert(dtype->kind == KIND_FLOAT && dtype->itemsize == 2);
    return dtype->id == DTYPE_FLOAT16 ? 10 : 7;
}

static double widen_16_bits(uint16_t bits, int fraction) {
    int bias = (1 << (14 - fraction)) - 1;
    int exponent = (bits & 0x7fff) >> fraction;
    int steps = bits & ((1 << fraction) - 1);
    double magnitude;
    if (exponent == 2 * bias + 1)
        magnitude = steps ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexp(steps, 1 - bias - fraction);
    else
        magnitude = ldexp(steps + (1 << fraction), exponent - bias - fraction);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static uint16_t narrow_to_16_bits(double value, int fraction) {
    int bias = (1 << (14 - fraction)) - 1;
    int sign = signbit(value) ? 0x8000 : 0;
    int infinity = (2 * bias + 1) << fraction;
    if (isnan(value))
        return (uint16_t)(sign | infinity | 1 << (fraction - 1));
    int exponent = ilogb(fmax(fabs(value), ldexp(1, 1 - bias)));
    if (exponent > bias)
        return (uint16_t)(sign | infinity);
    /* The implicit bit, and any carry from rounding, add into the exponent field. */
    int steps = (int)nearbyint(ldexp(fabs(value), fraction - exponent));
    return (uint16_t)(sign | (((exponent + bias - 1) << fraction) + steps));
}

static bool is_exact(Number number) {
    return number.kind != KIND_FLOAT && number.kind != KIND_COMPLEX;
}

static bool is_negative_integer(Number number) {
    return number.kind == KIND_SIGNED && number.integer < 0;
}

/* Folds the bits that a double cannot hold into a sticky one, so that rounding the result to a
 * narrower float is the same as rounding the integer once. */
static double integer_to_sticky_double(Number number) {
    bool negative = is_negative_integer(number);
    uint64_t magnitude = negative ? -(uint64_t)number.integer : (uint64_t)number.integer;
    const uint64_t low_bits = (UINT64_C(1) << (64 - DBL_MANT_DIG)) - 1;
    if (magnitude >> DBL_MANT_DIG && magnitude & low_bits)
        magnitude = (magnitude & ~low_bits) | (low_bits + 1);
    return negative ? -(double)magnitude : (double)magnitude;
}

static double real_part(Number number, const Dtype *dtype) {
    if (!is_exact(number))
        return number.re;
    if (dtype->id != DTYPE_FLOAT64)
        return integer_to_sticky_double(number);
    return number.kind == KIND_UNSIGNED ? (double)(uint64_t)number.integer : (double)number.integer;
}

static double load_float(const Dtype *dtype, const void *element) {
    if (dtype->id == DTYPE_FLOAT64) {
        double value;
        memcpy(&value, element, sizeof value);
        return value;
    }
    if (dtype->id == DTYPE_FLOAT32) {
        float value;
        memcpy(&value, element, sizeof value);
        return value;
    }
    uint16_t bits;
    memcpy(&bits, element, sizeof bits);
    return widen_16_bits(bits, fraction_bits(dtype));
}

static void store_float(double value, const Dtype *dtype, void *element) {
    if (dtype->id == DTYPE_FLOAT64) {
        memcpy(element, &value, sizeof value);
    } else if (dtype->id == DTYPE_FLOAT32) {
        float narrow = (float)value;
        memcpy(element, &narrow, sizeof narrow);
    } else {
        uint16_t bits = narrow_to_16_bits(value, fraction_bits(dtype));
        memcpy(element, &bits, sizeof bits);
    }
}

static uint64_t integer_max(const Dtype *dtype) {
    assert(!dtype_is_inexact(dtype) && dtype->kind != KIND_RECORD);
    if (dtype->kind == KIND_BOOL)
        return 1;
    return UINT64_MAX >> (64 - 8 * dtype->itemsize + (dtype->kind == KIND_SIGNED));
}

static int64_t integer_min(const Dtype *dtype) {
    return dtype->kind == KIND_SIGNED ? -(int64_t)integer_max(dtype) - 1 : 0;
}

/* The power of two just above the range. Where the maximum itself rounds up, it is that already. */
static double integer_limit(const Dtype *dtype) {
    return (double)integer_max(dtype) + 1;
}

static int64_t load_integer(const Dtype *dtype, const void *element) {
    uint64_t bits = 0;
    memcpy(&bits, element, dtype->itemsize);
    if (dtype->kind == KIND_BOOL)
        return bits != 0;
    return (int64_t)(bits > integer_max(dtype) ? bits | ~integer_max(dtype) : bits);
}

static uint64_t saturate(double value, const Dtype *dtype) {
    if (isnan(value))
        return 0;
    if (value >= integer_limit(dtype))
        return integer_max(dtype);
    if (value <= (double)integer_min(dtype))
        return (uint64_t)integer_min(dtype);
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static double imaginary_part(Number number) {
    return number.kind == KIND_COMPLEX ? number.im : 0;
}

Number number_load(const Dtype *dtype, const void *element) {
    assert(dtype->id < SCALAR_DTYPES);
    Number number = {.kind = dtype->kind};
    if (dtype->kind == KIND_FLOAT) {
        number.re = load_float(dtype, element);
    } else if (dtype->kind == KIND_COMPLEX) {
        const Dtype *part = dtype_real(dtype);
        number.re = load_float(part, element);
        number.im = load_float(part, (const char *)element + part->itemsize);
    } else {
        number.integer = load_integer(dtype, element);
    }
    return number;
}

void number_store(Number number, const Dtype *dtype, void *element) {
    assert(dtype->id < SCALAR_DTYPES);
    if (dtype->kind == KIND_FLOAT) {
        store_float(real_part(number, dtype), dtype, element);
    } else if (dtype->kind == KIND_COMPLEX) {
        const Dtype *part = dtype_real(dtype);
        store_float(real_part(number, part), part, element);
        store_float(imaginary_part(number), part, (char *)element + part->itemsize);
    } else if (dtype->kind == KIND_BOOL) {
        *(unsigned char *)element =
            is_exact(number) ? number.integer != 0 : number.re != 0 || imaginary_part(number) != 0;
    } else {
        uint64_t bits = is_exact(number) ? (uint64_t)number.integer : saturate(number.re, dtype);
        memcpy(element, &bits, dtype->itemsize);
    }
}

static bool fits(Number number, const Dtype *dtype) {
    if (dtype->kind == KIND_COMPLEX)
        return true;
    if (dtype->kind == KIND_RECORD || imaginary_part(number) != 0)
        return false;
    if (dtype->kind == KIND_FLOAT)
        return true;
    if (!is_exact(number))
        return number.re == trunc(number.re) && number.re >= (double)integer_min(dtype) &&
               number.re < integer_limit(dtype);
    return is_negative_integer(number) ? number.integer >= integer_min(dtype)
                                       : (uint64_t)number.integer <= integer_max(dtype);
}

Status number_check_fit(Number number, const Dtype *dtype) {
    if (fits(number, dtype))
        return STATUS_OK;
    char text[64];
    if (number.kind == KIND_COMPLEX)
        (void)snprintf(text, sizeof text, "%.14g%+.14gi", number.re, number.im);
    else if (number.kind == KIND_FLOAT)
        (void)snprintf(text, sizeof text, "%.14g", number.re);
    else if (number.kind == KIND_UNSIGNED)
        (void)snprintf(text, sizeof text, "%" PRIu64, (uint64_t)number.integer);
    else
        (void)snprintf(text, sizeof text, "%" PRId64, number.integer);
    return FAIL("%s does not fit in %s", text, dtype->name);
}
