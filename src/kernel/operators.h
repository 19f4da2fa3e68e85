/* The table of built-in elementwise operators, and NumPy's rules for their dtypes. */
#ifndef GPUOPS_KERNEL_OPERATORS_H
#define GPUOPS_KERNEL_OPERATORS_H

#include "kernel/op.h"

enum { MAX_ARITY = 3 };

typedef enum {
    RESULT_SAME,
    RESULT_BOOL,
    RESULT_REAL,
    RESULT_COMPLEX,
} ResultRule;

typedef enum {
    OPERATOR_LANEWISE = 1,             /* a host's vector library has it */
    OPERATOR_REFUSES_BOOL = 2,         /* instead of working in int8 */
    OPERATOR_DIVIDES = 4,              /* integers work in float64 */
    OPERATOR_COMPARES = 8,             /* integers of any range are compared exactly */
    OPERATOR_LOGICAL = 16,             /* every operand counts as a truth value */
    OPERATOR_SELECTS = 32,             /* the first operand does */
    OPERATOR_TAKES_EXPONENT = 64,      /* the last operand is an integer of its own type */
    OPERATOR_SIMT_LANEWISE = 128,      /* for float32, device/operators/division.cuh has it */
    OPERATOR_INT64_LANEWISE = 256,     /* and so it has for int64 */
    OPERATOR_HAS_CHEAPER_FORMS = 512,  /* for some numbers as operands: see cheaper_ops.h */
    OPERATOR_SLOW = 1024,              /* it takes as long as a division, or longer */
    OPERATOR_SIMT_TRIGONOMETRY = 2048, /* for float64, device/operators/trigonometry.cuh has it */
    OPERATOR_IS_INTERNAL = 4096,       /* only the Lua library has it */
    OPERATOR_IS_POWER = 8192,          /* so its cheaper forms are those for some exponents */
} OperatorFlag;

typedef struct {
    const char *name; /* NumPy's, and that of its function in device/operators.cuh */
    int arity;
    unsigned dtypes; /* that it works in: bit k is ScalarDtype k */
    ResultRule result;
    unsigned flags;
} Operator;

/* Ends with a NULL name. */
extern const Operator operators[];

const Operator *operator_named(const char *name);

typedef struct {
    const Dtype *dtype; /* NULL for a Lua value, which has only a kind */
    Kind kind;
} OperandType;

/* The op for those operands, whose ports say what each is converted to. `requested` is the dtype to
 * work in, or NULL. */
Status operator_resolve(const Operator *subject, const OperandType *operands,
                        const Dtype *requested, Op **op);

#endif
