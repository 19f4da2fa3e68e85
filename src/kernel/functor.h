/* Prints `struct _Kernel`, which tells a skeleton what to load, compute and store for its lanes. */
#ifndef GPUOPS_KERNEL_FUNCTOR_H
#define GPUOPS_KERNEL_FUNCTOR_H

#include "kernel/plan.h"

void functor_print(const Program *program, const PlanForm *form, Text *out);

/* The functor finds a step's text in namespace _opN, where N is the first step with that op. */
int functor_namespace(const Program *program, int step);

#endif
