/* General kernels, which stand in for those that have not been built. One serves its program at any
 * size and in any layout, with the same bits, but more slowly.
 *
 * A program of one operation is first rewritten, so that one kernel also serves whichever of its
 * inputs are scalars, and whichever of its results are wanted. */
#ifndef GPUOPS_KERNEL_GENERAL_H
#define GPUOPS_KERNEL_GENERAL_H

#include "kernel/plan.h"

/* The bytes of memory that the rewritten program needs, to read in place of scalars and to write in
 * place of unwanted results. 0 if the program cannot be rewritten. */
size_t general_spare_bytes(const Program *single);

/* `offsets` is given, for each byte of the single program's scalars that starts one, where that has
 * gone. The two programs share their strides. */
Status general_rewrite(const Program *single, intptr_t spare_address, Program *general,
                       uint16_t offsets[MAX_SCALAR_BYTES]);

/* Changes a general plan's form to number `variant`, from 0, of those that other sizes may give.
 * False if there is no such. */
bool general_vary_form(const Program *program, const Limits *limits, int variant, PlanForm *form);

#endif
