/* Prints `struct _Kernel`, which tells a skeleton what to load, compute and store for its lanes.
 * Each row reduction in the program gets such a struct too: _PassN, for step N. */
#ifndef GPUOPS_KERNEL_FUNCTOR_H
#define GPUOPS_KERNEL_FUNCTOR_H

#include "kernel/plan.h"

void functor_print(const Program *program, const PlanForm *form, Text *out);

#endif
