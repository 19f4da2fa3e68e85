#include "kernel/cheaper_ops.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_HALVES = 8 };

/* NaN for a complex number or a boolean. */
static double real_value(Number number) {
    if (number.kind == KIND_SIGNED)
        return (double)number.integer;
    if (number.kind == KIND_UNSIGNED)
        return (double)(uint64_t)number.integer;
    return number.kind == KIND_FLOAT ? number.re : NAN;
}

static Status unary_op(const char *name, const Dtype *working, Op **op) {
    OperandType operand = {working, working->kind};
    return operator_resolve(operator_named(name), &operand, working, op);
}

static Status power_by_halves(int halves, const Dtype *working, Op **op) {
    static _Atomic(Op *) known[2 * MOST_HALVES + 1][SCALAR_DTYPES];
    _Atomic(Op *) *slot = &known[halves + MOST_HALVES][working->id];
    if ((*op = *slot))
        return STATUS_OK;
    char text[48];
    snprintf(text, sizeof text, "gpuops::op::power_by_halves<%d>", halves);
    OpDefinition definition = {.form = OP_EXPRESSION,
                               .text = text,
                               .label = "power",
                               .ports = {port_of(working), port_of(working)},
                               .input_count = 1,
                               .output_count = 1,
                               .extra_work = DIVISION_WORK * ((halves < 0) + (halves % 2 != 0))};
    TRY(op_intern(&definition, op));
    *slot = *op;
    return STATUS_OK;
}

static Status cheaper_power(const Dtype *working, double exponent, Op **op) {
    if (dtype_is_integer(working) && exponent < 0)
        return FAIL("an integer cannot be raised to the negative integer power %.0f: use a float "
                    "exponent",
                    exponent);
    if (exponent == 2)
        return unary_op("square", working, op);
    if (!dtype_is_inexact(working))
        return STATUS_OK;
    if (exponent == 1 || exponent == -1)
        return unary_op(exponent == 1 ? "positive" : "reciprocal", working, op);
    if (working->kind == KIND_COMPLEX)
        return exponent == 0.5 ? unary_op("sqrt", working, op) : STATUS_OK;
    double halves = 2 * exponent;
    if (fabs(halves) <= MOST_HALVES && halves == floor(halves))
        return power_by_halves((int)halves, working, op);
    return STATUS_OK;
}

Status cheaper_op(const Operator *subject, const Op *general, int constant, Number number,
                  Op **op) {
    const Dtype *working = op_output(general, 0)->dtype;
    *op = NULL;
    if (subject->flags & OPERATOR_IS_POWER)
        return constant == 1 ? cheaper_power(working, real_value(number), op) : STATUS_OK;
    /* 1 / x has the bits of the reciprocal, which a GPU finds sooner. */
    if (constant == 0 && working->kind == KIND_FLOAT && real_value(number) == 1)
        return unary_op("reciprocal", working, op);
    return STATUS_OK;
}
