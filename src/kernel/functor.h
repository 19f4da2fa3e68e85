/* Prints a struct for each of a program's passes, which tells a skeleton what to load, compute and
 * store for its lanes: _PassN for those that reduce, _Kernel for the last, and _Finish. */
#ifndef GPUOPS_KERNEL_FUNCTOR_H
#define GPUOPS_KERNEL_FUNCTOR_H

#include "kernel/plan.h"

void functor_print(const Program *program, const PlanForm *form, Text *out);

#endif
