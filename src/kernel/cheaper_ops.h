/* Ops of one input that stand for an operator with a particular number as its other operand. */
#ifndef GPUOPS_KERNEL_CHEAPER_OPS_H
#define GPUOPS_KERNEL_CHEAPER_OPS_H

#include "array/number.h"
#include "kernel/operators.h"

/* `general` is the operator's op for the call, and operand `constant` is `number`. Gives NULL where
 * there is nothing cheaper. Fails if the operator is not defined for that number. */
Status cheaper_op(const Operator *subject, const Op *general, int constant, Number number, Op **op);

#endif
