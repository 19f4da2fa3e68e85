#include "kernel/operators.h"

#include <stdio.h>
#include <string.h>

#define DTYPE_RANGE(first, last) ((2U << (last)) - (1U << (first)))

enum {
    BOOL = 1U << DTYPE_BOOL,
    INTEGERS = DTYPE_RANGE(DTYPE_INT8, DTYPE_UINT64),
    FLOATS = DTYPE_RANGE(DTYPE_FLOAT16, DTYPE_FLOAT64),
    WIDE_FLOATS = DTYPE_RANGE(DTYPE_FLOAT32, DTYPE_FLOAT64),
    INEXACT = DTYPE_RANGE(DTYPE_FLOAT16, DTYPE_COMPLEX128),
    REALS = INTEGERS | FLOATS,
    NUMBERS = INTEGERS | INEXACT,
    ALL = BOOL | NUMBERS,
};

const Operator operators[] = {
    {"add", 2, ALL, RESULT_SAME, 0},
    {"subtract", 2, NUMBERS, RESULT_SAME, OPERATOR_REFUSES_BOOL},
    {"multiply", 2, ALL, RESULT_SAME, 0},
    {"multiply_or_zero", 2, INEXACT, RESULT_SAME, OPERATOR_IS_INTERNAL},
    {"divide", 2, INEXACT, RESULT_SAME,
     OPERATOR_DIVIDES | OPERATOR_SIMT_LANEWISE | OPERATOR_HAS_CHEAPER_FORMS | OPERATOR_SLOW},
    {"floor_divide", 2, REALS, RESULT_SAME, OPERATOR_SLOW | OPERATOR_INT64_LANEWISE},
    {"remainder", 2, REALS, RESULT_SAME, OPERATOR_SLOW | OPERATOR_INT64_LANEWISE},
    {"fmod", 2, REALS, RESULT_SAME, OPERATOR_SLOW},
    {"power", 2, NUMBERS, RESULT_SAME,
     OPERATOR_LANEWISE | OPERATOR_HAS_CHEAPER_FORMS | OPERATOR_IS_POWER},
    {"negative", 1, NUMBERS, RESULT_SAME, OPERATOR_REFUSES_BOOL},
    {"positive", 1, NUMBERS, RESULT_SAME, OPERATOR_REFUSES_BOOL},
    {"sign", 1, NUMBERS, RESULT_SAME, OPERATOR_REFUSES_BOOL},
    {"square", 1, NUMBERS, RESULT_SAME, 0},
    {"reciprocal", 1, NUMBERS, RESULT_SAME, OPERATOR_SIMT_LANEWISE | OPERATOR_SLOW},
    {"conjugate", 1, NUMBERS, RESULT_SAME, 0},
    {"absolute", 1, ALL, RESULT_REAL, 0},
    {"real", 1, ALL, RESULT_REAL, 0},
    {"imag", 1, ALL, RESULT_REAL, 0},
    {"angle", 1, INEXACT, RESULT_REAL, OPERATOR_SLOW},
    {"make_complex", 2, WIDE_FLOATS, RESULT_COMPLEX, 0},
    {"polar", 2, WIDE_FLOATS, RESULT_COMPLEX, OPERATOR_SLOW},

    {"bitwise_and", 2, BOOL | INTEGERS, RESULT_SAME, 0},
    {"bitwise_or", 2, BOOL | INTEGERS, RESULT_SAME, 0},
    {"bitwise_xor", 2, BOOL | INTEGERS, RESULT_SAME, 0},
    {"invert", 1, BOOL | INTEGERS, RESULT_SAME, 0},
    {"left_shift", 2, INTEGERS, RESULT_SAME, 0},
    {"right_shift", 2, INTEGERS, RESULT_SAME, 0},
    {"gcd", 2, INTEGERS, RESULT_SAME, OPERATOR_REFUSES_BOOL | OPERATOR_SLOW},
    {"lcm", 2, INTEGERS, RESULT_SAME, OPERATOR_REFUSES_BOOL | OPERATOR_SLOW},

    {"minimum", 2, ALL, RESULT_SAME, 0},
    {"maximum", 2, ALL, RESULT_SAME, 0},
    {"fmin", 2, ALL, RESULT_SAME, 0},
    {"fmax", 2, ALL, RESULT_SAME, 0},
    {"clip", 3, ALL, RESULT_SAME, 0},
    {"where", 3, ALL, RESULT_SAME, OPERATOR_SELECTS},

    {"fabs", 1, FLOATS, RESULT_SAME, 0},
    {"copysign", 2, FLOATS, RESULT_SAME, 0},
    {"nextafter", 2, FLOATS, RESULT_SAME, 0},
    {"spacing", 1, FLOATS, RESULT_SAME, 0},
    {"heaviside", 2, FLOATS, RESULT_SAME, 0},
    {"ldexp", 2, FLOATS, RESULT_SAME, OPERATOR_TAKES_EXPONENT},
    {"floor", 1, BOOL | REALS, RESULT_SAME, 0},
    {"ceil", 1, BOOL | REALS, RESULT_SAME, 0},
    {"trunc", 1, BOOL | REALS, RESULT_SAME, 0},
    {"rint", 1, INEXACT, RESULT_SAME, 0},

    {"sqrt", 1, INEXACT, RESULT_SAME, OPERATOR_SLOW},
    {"cbrt", 1, FLOATS, RESULT_SAME, OPERATOR_LANEWISE},
    {"exp", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"exp2", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"expm1", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"log", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"log2", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"log10", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"log1p", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"logaddexp", 2, FLOATS, RESULT_SAME, OPERATOR_SLOW},
    {"logaddexp2", 2, FLOATS, RESULT_SAME, OPERATOR_SLOW},
    {"sin", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE | OPERATOR_SIMT_TRIGONOMETRY},
    {"cos", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE | OPERATOR_SIMT_TRIGONOMETRY},
    {"tan", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"arcsin", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"arccos", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"arctan", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"arctan2", 2, FLOATS, RESULT_SAME, OPERATOR_LANEWISE},
    {"hypot", 2, FLOATS, RESULT_SAME, OPERATOR_LANEWISE},
    {"sinh", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"cosh", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"tanh", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"arcsinh", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"arccosh", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"arctanh", 1, INEXACT, RESULT_SAME, OPERATOR_LANEWISE},
    {"deg2rad", 1, FLOATS, RESULT_SAME, 0},
    {"rad2deg", 1, FLOATS, RESULT_SAME, 0},
    {"erf", 1, FLOATS, RESULT_SAME, OPERATOR_LANEWISE},
    {"erfc", 1, FLOATS, RESULT_SAME, OPERATOR_LANEWISE},
    {"lgamma", 1, FLOATS, RESULT_SAME, OPERATOR_SLOW},

    {"equal", 2, ALL, RESULT_BOOL, OPERATOR_COMPARES},
    {"not_equal", 2, ALL, RESULT_BOOL, OPERATOR_COMPARES},
    {"less", 2, ALL, RESULT_BOOL, OPERATOR_COMPARES},
    {"less_equal", 2, ALL, RESULT_BOOL, OPERATOR_COMPARES},
    {"greater", 2, ALL, RESULT_BOOL, OPERATOR_COMPARES},
    {"greater_equal", 2, ALL, RESULT_BOOL, OPERATOR_COMPARES},
    {"logical_and", 2, BOOL, RESULT_BOOL, OPERATOR_LOGICAL},
    {"logical_or", 2, BOOL, RESULT_BOOL, OPERATOR_LOGICAL},
    {"logical_xor", 2, BOOL, RESULT_BOOL, OPERATOR_LOGICAL},
    {"logical_not", 1, BOOL, RESULT_BOOL, OPERATOR_LOGICAL},
    {"isnan", 1, ALL, RESULT_BOOL, 0},
    {"isinf", 1, ALL, RESULT_BOOL, 0},
    {"isfinite", 1, ALL, RESULT_BOOL, 0},
    {"signbit", 1, FLOATS, RESULT_BOOL, 0},
    {NULL, 0, 0, RESULT_SAME, 0},
};

const Operator *operator_named(const char *name) {
    for (const Operator *candidate = operators; candidate->name; candidate++)
        if (strcmp(candidate->name, name) == 0)
            return candidate;
    return NULL;
}

static const char *type_name(const OperandType *operand) {
    return (operand->dtype ? operand->dtype : dtype_promote_weak(NULL, operand->kind))->name;
}

static Status fail_on_types(const Operator *subject, const OperandType *operands) {
    bool two = subject->arity > 1, three = subject->arity > 2;
    bool on_bool = subject->flags & OPERATOR_REFUSES_BOOL && operands[0].kind == KIND_BOOL;
    return FAIL("not defined for %s%s%s%s%s%s", type_name(&operands[0]),
                three ? ", "
                : two ? " and "
                      : "",
                two ? type_name(&operands[1]) : "", three ? " and " : "",
                three ? type_name(&operands[2]) : "",
                on_bool ? ": use ~ or a logical_ function, or convert with :astype" : "");
}

/* NULL if there is none. */
static const Dtype *common_dtype(const OperandType *operands, int count) {
    const Dtype *common = NULL;
    for (int k = 0; k < count; k++)
        if (operands[k].dtype) {
            common = common ? dtype_promote(common, operands[k].dtype) : operands[k].dtype;
            if (!common)
                return NULL;
        }
    for (int k = 0; k < count; k++)
        if (!operands[k].dtype) {
            common = dtype_promote_weak(common, operands[k].kind);
            if (!common)
                return NULL;
        }
    return common;
}

static bool works_in(const Operator *subject, const Dtype *dtype) {
    return dtype->kind == KIND_RECORD ? subject->flags & OPERATOR_SELECTS
                                      : subject->dtypes >> dtype->id & 1;
}

static bool all_cast(const OperandType *operands, int count, const Dtype *weak_as, const Dtype *to,
                     Casting casting) {
    for (int k = 0; k < count; k++) {
        const Dtype *from = operands[k].dtype ? operands[k].dtype : weak_as;
        from = from ? from : dtype_promote_weak(to, operands[k].kind);
        if (!from || !dtype_can_cast(from, to, casting))
            return false;
    }
    return true;
}

/* The dtype that the operator works in, or NULL. */
static const Dtype *working_dtype(const Operator *subject, const OperandType *operands, int count,
                                  const Dtype *requested) {
    const Dtype *common = common_dtype(operands, count);
    if (!common || (common->kind == KIND_RECORD && !works_in(subject, common)))
        return NULL;
    if (subject->flags & OPERATOR_LOGICAL)
        return dtype_of(DTYPE_BOOL);
    if (requested && subject->result == RESULT_SAME)
        return works_in(subject, requested) &&
                       all_cast(operands, count, NULL, requested, CASTING_SAME_KIND)
                   ? requested
                   : NULL;
    if (works_in(subject, common))
        return common;
    if (common->kind == KIND_BOOL && subject->flags & OPERATOR_REFUSES_BOOL)
        return NULL;
    if (subject->flags & OPERATOR_DIVIDES)
        return dtype_of(DTYPE_FLOAT64);
    for (const Dtype *dtype = scalar_dtypes; dtype < scalar_dtypes + SCALAR_DTYPES; dtype++)
        if (works_in(subject, dtype) && all_cast(operands, count, common, dtype, CASTING_SAFE))
            return dtype;
    return NULL;
}

static const Dtype *result_dtype(const Operator *subject, const Dtype *working) {
    switch (subject->result) {
    case RESULT_BOOL:
        return dtype_of(DTYPE_BOOL);
    case RESULT_REAL:
        return dtype_real(working);
    case RESULT_COMPLEX:
        return dtype_complex(working);
    default:
        return working;
    }
}

/* `last` is the dtype of the last operand, if not `working`. */
static Status define_op(const Operator *subject, const Dtype *working, const Dtype *last, Op **op) {
    bool lanewise = subject->flags & OPERATOR_LANEWISE ||
                    (subject->flags & OPERATOR_INT64_LANEWISE && working == dtype_of(DTYPE_INT64));
    char by_element[48], by_lanes[48], on_simt[48];
    const char *simt_text = NULL;
    if (subject->flags & OPERATOR_SIMT_LANEWISE && working == dtype_of(DTYPE_FLOAT32))
        simt_text = by_lanes;
    else if (subject->flags & OPERATOR_SIMT_TRIGONOMETRY && working == dtype_of(DTYPE_FLOAT64))
        simt_text = on_simt;
    snprintf(on_simt, sizeof on_simt, "gpuops::simt::%s", subject->name);
    snprintf(by_element, sizeof by_element, "gpuops::op::%s", subject->name);
    snprintf(by_lanes, sizeof by_lanes, "gpuops::lanewise::%s", subject->name);
    OpDefinition definition = {.form = lanewise ? OP_LANEWISE : OP_EXPRESSION,
                               .text = lanewise ? by_lanes : by_element,
                               .simt_text = simt_text,
                               .label = subject->name,
                               .input_count = subject->arity,
                               .output_count = 1};
    if (lanewise || subject->flags & OPERATOR_SLOW)
        definition.extra_work = lanewise ? FUNCTION_WORK : DIVISION_WORK;
    for (int k = 0; k < subject->arity; k++)
        definition.ports[k] = port_of(last && k == subject->arity - 1 ? last : working);
    if (subject->flags & OPERATOR_SELECTS)
        definition.ports[0] = port_of(dtype_of(DTYPE_BOOL));
    definition.ports[subject->arity] = port_of(result_dtype(subject, working));
    return op_intern(&definition, op);
}

static Status find_op(const Operator *subject, const Dtype *working, const Dtype *last, Op **op) {
    static _Atomic(Op *) known[sizeof operators / sizeof *operators][SCALAR_DTYPES][2];
    if (working->kind == KIND_RECORD)
        return define_op(subject, working, last, op);
    _Atomic(Op *) *slot = &known[subject - operators][working->id][last != NULL];
    *op = *slot;
    if (!*op) {
        TRY(define_op(subject, working, last, op));
        *slot = *op;
    }
    return STATUS_OK;
}

static bool mixes_signs_at_64_bits(const OperandType *operands, int wide) {
    return operands[wide].dtype == dtype_of(DTYPE_UINT64) && operands[1 - wide].dtype &&
           operands[1 - wide].kind == KIND_SIGNED;
}

/* The common case, where there is nothing to promote: one float dtype, and real Lua numbers. */
static const Dtype *plain_dtype(const Operator *subject, const OperandType *operands) {
    const Dtype *dtype = NULL;
    for (int k = 0; k < subject->arity; k++) {
        if (operands[k].kind == KIND_COMPLEX ||
            (dtype && operands[k].dtype && operands[k].dtype != dtype))
            return NULL;
        dtype = operands[k].dtype ? operands[k].dtype : dtype;
    }
    bool is_special = subject->flags & (OPERATOR_SELECTS | OPERATOR_TAKES_EXPONENT);
    return dtype && dtype->kind == KIND_FLOAT && !is_special && works_in(subject, dtype) ? dtype
                                                                                         : NULL;
}

Status operator_resolve(const Operator *subject, const OperandType *operands,
                        const Dtype *requested, Op **op) {
    const Dtype *plain = requested ? NULL : plain_dtype(subject, operands);
    if (plain)
        return find_op(subject, plain, NULL, op);
    if (subject->flags & OPERATOR_COMPARES) {
        if (mixes_signs_at_64_bits(operands, 0))
            return find_op(subject, dtype_of(DTYPE_UINT64), dtype_of(DTYPE_INT64), op);
        if (mixes_signs_at_64_bits(operands, 1))
            return find_op(subject, dtype_of(DTYPE_INT64), dtype_of(DTYPE_UINT64), op);
    }
    bool selects = subject->flags & OPERATOR_SELECTS,
         scales = subject->flags & OPERATOR_TAKES_EXPONENT;
    const Dtype *working =
        working_dtype(subject, operands + selects, subject->arity - selects - scales, requested);
    if (!working || (selects && operands[0].kind == KIND_RECORD) ||
        (scales && !all_cast(&operands[1], 1, NULL, dtype_of(DTYPE_INT64), CASTING_SAFE))) {
        Status status = fail_on_types(subject, operands);
        return requested ? FAIL("%s with dtype %s", status_message(), requested->name) : status;
    }
    TRY(find_op(subject, working, scales ? dtype_of(DTYPE_INT64) : NULL, op));
    const Dtype *result = op_output(*op, 0)->dtype;
    if (requested && requested != result)
        return FAIL("the result is %s, and cannot be asked for as %s: use :astype", result->name,
                    requested->name);
    return STATUS_OK;
}
